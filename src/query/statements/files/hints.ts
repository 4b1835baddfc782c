// The loader's messages name options as the command takes them. A query needs them as `read_csv` does.

import { BitloomError } from '../../../core/errors.js';

const SWITCH = '(no-)?(header|trim|keep-blank-rows)';
const SETTING = '(encoding|null|serial-dates|date-order|decimal|quote|escape|skip|delimiter|percent|totals)';
const VALUE = "\\d+|'[^']*'|mdy|dmy|fraction|number|text|skip|keep";
/** Text in double quotes is the user's, and is matched only to be passed over. */
const FLAG = new RegExp(`"(?:[^"\\\\]|\\\\.)*"|(?<= )--(?:${SWITCH}|${SETTING}(?: (${VALUE}))?)(?![\\w-])`, 'g');

export function withSqlOptions(message: string): string {
  return message.replace(FLAG, (match, negated?: string, toggle?: string, setting?: string, value?: string) => {
    const name = (toggle ?? setting)?.replaceAll('-', '_');
    if (!name) return match;
    if (toggle) return `${name} = ${!negated}`;
    if (!value) return `the option ${name}`;
    return `${name} = ${/^[a-z]/.test(value) ? `'${value}'` : value}`;
  });
}

export function errorWithSqlOptions(error: unknown): unknown {
  if (!(error instanceof BitloomError)) return error;
  const message = withSqlOptions(error.message);
  return message === error.message ? error : new BitloomError(error.code, message, error.details);
}
