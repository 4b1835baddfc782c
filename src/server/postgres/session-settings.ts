import type { Session } from '../../api/index.js';
import type { Login } from './login/start-up.js';
import type { Replies } from './wire/replies.js';

const FIXED = {
  integer_datetimes: 'on',
  IntervalStyle: 'postgres',
  is_superuser: 'off',
};

/** Clients are told of these at the start and whenever they change, in this spelling. */
const REPORTED = [
  'application_name',
  'client_encoding',
  'DateStyle',
  'default_transaction_read_only',
  'standard_conforming_strings',
  'TimeZone',
];

/** The settings that a client asked for as it connected. */
export function startingSettings({ settings }: Login): Record<string, string> {
  const entries = [...settings].flatMap(([name, value]) => {
    if (name.toLowerCase() !== 'client_encoding') return [[name, value]];
    // psql asks for SQL_ASCII in the C locale, which means no conversion. Some drivers quote the name.
    return value === 'SQL_ASCII' ? [] : [[name, value.replaceAll("'", '')]];
  });
  return Object.fromEntries(entries);
}

/** Keeps a client told of its settings. */
export class SettingReporter {
  private readonly session: Session;
  private readonly replies: Replies;
  private readonly told = new Map<string, string>();

  constructor(session: Session, replies: Replies) {
    this.session = session;
    this.replies = replies;
  }

  start({ user }: Login): void {
    for (const name of ['server_version', 'server_encoding', 'in_hot_standby'])
      this.replies.parameterStatus(name, this.session.setting(name));
    for (const [name, value] of Object.entries(FIXED)) this.replies.parameterStatus(name, value);
    this.replies.parameterStatus('session_authorization', user);
    this.reportChanges();
  }

  reportChanges(): void {
    for (const name of REPORTED) {
      const value = this.session.setting(name);
      if (this.told.get(name) === value) continue;
      this.told.set(name, value);
      this.replies.parameterStatus(name, value);
    }
  }
}
