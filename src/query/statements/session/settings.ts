import { BitloomError } from '../../../core/errors.js';
import { didYouMean } from '../../../core/suggest.js';
import { parseValue } from '../../../core/values/text-values.js';
import { findTimeZone, fixedZone, unknownZone } from '../../../core/values/time-zones.js';
import { INTERVAL } from '../../../core/values/types.js';
import type { Exact } from '../../../core/values/values.js';
import { intervalZone } from '../../functions/time-zones.js';
import type { Option } from '../../parse/ast.js';
import { DEFAULT_PLAN_SETTINGS, type PlanSettings } from '../../settings.js';
import { badOption, booleanOption, choiceOption, integerOption } from '../options.js';
import { acceptSearchPath } from './search-path.js';

interface Definition {
  readonly initial: string;
  /** Checks a new value and gives its one spelling. */
  readonly accept: (option: Option) => string;
}

const MILLISECONDS_PER_UNIT: Readonly<Record<string, number>> = { ms: 1, s: 1000, min: 60_000, h: 3_600_000 };
/** The longest delay that a timer takes. */
const MAX_DURATION = 2 ** 31 - 1;

function toggle(initial: boolean): Definition {
  return { initial: initial ? 'on' : 'off', accept: (option) => (booleanOption(option) ? 'on' : 'off') };
}

/** In milliseconds, where 0 means no limit. */
function duration(initial: number): Definition {
  const accept = (option: Option): string => {
    const [, amount, unit = 'ms'] = /^(\d+(?:\.\d+)?) ?(ms|s|min|h)?$/.exec(option.value) ?? [];
    const milliseconds = Math.ceil(Number(amount) * MILLISECONDS_PER_UNIT[unit]);
    if (milliseconds <= MAX_DURATION) return String(milliseconds);
    throw badOption(option, "a time under 24 days, such as 500 or '30s'");
  };
  return { initial: String(initial), accept };
}

function oneOf(initial: string, ...others: string[]): Definition {
  return { initial, accept: (option) => choiceOption(option, [initial, ...others]) };
}

/** A setting with a single value, which clients may set again in any of its spellings. */
function fixed(initial: string, spellings: RegExp): Definition {
  const accept = (option: Option): string => {
    if (spellings.test(option.value)) return initial;
    throw badOption(option, initial);
  };
  return { initial, accept };
}

function refuseChange({ name, position }: Option): never {
  throw new BitloomError('invalid', `the setting "${name}" cannot be changed`, { position, sqlState: '55P02' });
}

/** A setting that changes no result. */
function label(initial: string): Definition {
  return { initial, accept: ({ value }) => value };
}

/** A number of hours or an interval counts east of Greenwich, unlike an offset in a zone's name. */
function acceptTimeZone({ value }: Option): string {
  const [, interval] = /^interval '(.*)'$/i.exec(value) ?? [];
  if (interval !== undefined) return intervalZone(parseValue(interval, INTERVAL) as Exact).name;
  const zone = /^[+-]?\d+(?:\.\d+)?$/.test(value) ? fixedZone(Math.round(Number(value) * 3600)) : findTimeZone(value);
  return zone?.name ?? unknownZone(value);
}

const PLAN_SWITCHES = Object.keys(DEFAULT_PLAN_SETTINGS) as (keyof PlanSettings)[];

/** Every transaction is serializable, which meets each of the weaker levels. */
const ISOLATION = oneOf('serializable', 'repeatable read', 'read committed', 'read uncommitted');

const DEFINITIONS = new Map<string, Definition>([
  ...PLAN_SWITCHES.map((name) => [name, toggle(DEFAULT_PLAN_SETTINGS[name])] as const),
  ['statement_timeout', duration(0)],
  ['lock_timeout', duration(30_000)],
  ['default_transaction_read_only', toggle(false)],
  ['transaction_read_only', toggle(false)],
  ['required_snapshot', { initial: '', accept: ({ value }) => value }],
  // The rest are those that PostgreSQL's clients set or ask for.
  ['application_name', label('')],
  ['client_encoding', fixed('UTF8', /^(utf-?8|unicode)$/i)],
  [
    'client_min_messages',
    oneOf('notice', 'debug5', 'debug4', 'debug3', 'debug2', 'debug1', 'debug', 'log', 'info', 'warning', 'error'),
  ],
  ['datestyle', fixed('ISO, MDY', /^iso(, ?mdy)?$/i)],
  ['default_transaction_deferrable', toggle(false)],
  ['default_transaction_isolation', ISOLATION],
  ['extra_float_digits', { initial: '1', accept: (option) => String(integerOption(option)) }],
  // PostgreSQL's own compiler, which drivers turn off.
  ['jit', fixed('off', /^(off|false|0)$/i)],
  ['search_path', { initial: 'public', accept: acceptSearchPath }],
  ['in_hot_standby', { initial: 'off', accept: refuseChange }],
  ['server_encoding', fixed('UTF8', /^utf-?8$/i)],
  // The release of PostgreSQL whose SQL, protocol and catalog clients should expect.
  ['server_version', fixed('15.0', /^15\.0$/)],
  ['server_version_num', fixed('150000', /^150000$/)],
  ['standard_conforming_strings', fixed('on', /^(on|true)$/i)],
  ['timezone', { initial: 'UTC', accept: acceptTimeZone }],
  ['transaction_isolation', ISOLATION],
]);

function definitionOf({ name, position }: Pick<Option, 'name' | 'position'>): Definition {
  const definition = DEFINITIONS.get(name);
  if (definition) return definition;
  const suggestion = didYouMean(name, SETTING_NAMES);
  throw new BitloomError('not_found', `there is no setting "${name}"${suggestion}`, { position, sqlState: '42704' });
}

export const SETTING_NAMES: readonly string[] = [...DEFINITIONS.keys()].sort();

/** Whether a setting is a mode of the open transaction, which ends with it and with nothing else. */
export function isOfTransaction(name: string): boolean {
  return name.startsWith('transaction_');
}

/** One layer of settings. A statement's hints lie over its transaction's, its session's and its database's. */
export class Settings {
  private readonly parent: Settings | undefined;
  private own = new Map<string, string>();
  /** Good while this layer is unchanged and the parent still gives `inherited`. */
  private cached: { readonly inherited: PlanSettings; readonly plan: PlanSettings } | undefined;

  constructor(parent?: Settings) {
    this.parent = parent;
  }

  /** A database's defaults. Opened read-only, it follows another process's commits as PostgreSQL's standby does. */
  static ofDatabase(readOnly: boolean): Settings {
    const facts = new Settings();
    if (readOnly) facts.own.set('in_hot_standby', 'on').set('transaction_read_only', 'on');
    return new Settings(facts);
  }

  get plan(): PlanSettings {
    const inherited = this.parent?.plan ?? DEFAULT_PLAN_SETTINGS;
    if (this.own.size === 0) return inherited;
    if (this.cached?.inherited !== inherited) {
      const switches = Object.fromEntries(PLAN_SWITCHES.map((name) => [name, this.get(name) === 'on']));
      this.cached = { inherited, plan: { ...inherited, ...switches } };
    }
    return this.cached.plan;
  }

  get(name: string, position?: number): string {
    return this.own.get(name) ?? this.parent?.get(name, position) ?? definitionOf({ name, position }).initial;
  }

  /** A null value returns to the layer beneath. */
  set({ name, value, position }: Omit<Option, 'value'> & { readonly value: string | null }): void {
    const { accept } = definitionOf({ name, position });
    if (value === null) this.own.delete(name);
    else this.own.set(name, accept({ name, value, position }));
    this.cached = undefined;
  }

  reset(): void {
    for (const name of this.own.keys()) if (!isOfTransaction(name)) this.set({ name, value: null });
  }

  /** Gives a function that puts this layer back as it is now. */
  checkpoint(): () => void {
    const saved = new Map(this.own);
    return () => {
      this.own = new Map(saved);
      this.cached = undefined;
    };
  }

  withHints(hints: readonly Option[]): Settings {
    if (hints.length === 0) return this;
    const layer = new Settings(this);
    for (const hint of hints) layer.set(hint);
    return layer;
  }
}
