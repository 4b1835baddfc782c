// The endpoints that run in a session. The API checks the values that they pass on.
import {
  BitloomError,
  type Cursor,
  type FacetOptions,
  type Filter,
  type LoadOptions,
  type SearchOptions,
} from '../../api/index.js';
import type { Exchange } from './exchange.js';

export const JSON_TYPE = 'application/json';
export const ARROW_TYPE = 'application/vnd.apache.arrow.stream';

/** These would be undone the moment that the request's session closed. */
const SESSION_COMMANDS = new Set(['BEGIN', 'COMMIT', 'ROLLBACK', 'SET', 'RESET']);

export async function query(exchange: Exchange, contentType: string): Promise<void> {
  const { sql, params } = await exchange.json<{ sql: string; params?: unknown[] }>(['sql', 'params']);
  if (typeof sql === 'string') exchange.service.requireAcceptable(sql);
  const statement = exchange.session.prepare(sql);
  if (SESSION_COMMANDS.has(statement.command)) {
    throw new BitloomError(
      'unsupported',
      `${statement.command} is not supported over HTTP, where each request stands alone`,
    );
  }
  const cursor = await statement.cursor(params, {
    signal: exchange.signal,
    onBusy: () => exchange.timeLimit.check(),
    copyIn: refuseCopy,
    copyOut: refuseCopy,
  });
  await exchange.stream(contentType, contentType === ARROW_TYPE ? cursor.encode('arrows') : asJson(cursor));
}

function refuseCopy(): never {
  throw new BitloomError('unsupported', 'COPY is not supported over HTTP; use /load/<table>, or a SELECT');
}

export async function count(exchange: Exchange): Promise<object> {
  const { table, filter } = await exchange.json<{ table: string; filter?: Filter }>(['table', 'filter']);
  return { count: await exchange.session.count(table, filter, { signal: exchange.signal }) };
}

export async function facets(exchange: Exchange): Promise<object> {
  const keys = ['table', 'columns', 'filter', 'limit', 'multiSelect'] as const;
  const { table, ...options } = await exchange.json<FacetOptions & { table: string }>(keys);
  return exchange.session.facets(table, { ...options, signal: exchange.signal });
}

export async function search(exchange: Exchange): Promise<object> {
  const keys = [
    'table',
    'filter',
    'columns',
    'facets',
    'multiSelect',
    'facetLimit',
    'orderBy',
    'limit',
    'offset',
  ] as const;
  const { table, ...options } = await exchange.json<SearchOptions & { table: string }>(keys);
  return exchange.session.search(table, { ...options, signal: exchange.signal });
}

export async function load(exchange: Exchange, table: string, parameters: URLSearchParams): Promise<object> {
  const options = { ...loadOptions(parameters), signal: exchange.signal };
  const { rows, created, notes } = await exchange.session.load(table, exchange.chunks(), options);
  return { rows, created, notes };
}

/** What `JSON.stringify` makes of a result, a chunk of rows at a time. */
async function* asJson(cursor: Cursor): AsyncGenerator<string> {
  yield `{"command":${JSON.stringify(cursor.command)},"columns":${JSON.stringify(cursor.columns)},"rows":[`;
  let separator = '';
  for await (const chunk of cursor) {
    yield separator + JSON.stringify(chunk.toJSON().rows).slice(1, -1);
    separator = ',';
  }
  yield `],"rowCount":${cursor.rowCount},"stats":${JSON.stringify(cursor.stats)}}`;
}

const text = (value: string): unknown => value;
const list = (value: string): unknown => value.split(',');
const flag = (value: string): unknown => (value === 'true' || value === 'false' ? value === 'true' : value);
const whole = (value: string): unknown => (/^\d+$/.test(value) ? Number(value) : value);

/** `rejects` is left out, since it names a file. */
const LOAD_OPTIONS = new Map<string, (value: string) => unknown>(
  Object.entries({
    format: text,
    delimiter: text,
    quote: text,
    escape: text,
    header: flag,
    skip: whole,
    null: text,
    trim: flag,
    keepBlankRows: flag,
    encoding: text,
    dateOrder: text,
    decimal: text,
    percent: text,
    serialDates: text,
    totals: text,
    strict: flag,
    columns: list,
    ignoreUnknown: flag,
    index: list,
    label: text,
  } satisfies Partial<Record<keyof LoadOptions, unknown>>),
);

function loadOptions(parameters: URLSearchParams): LoadOptions {
  const options: Record<string, unknown> = {};
  for (const [name, value] of parameters) {
    const read = LOAD_OPTIONS.get(name);
    if (!read) {
      const known = [...LOAD_OPTIONS.keys()].join(', ');
      throw new BitloomError('invalid', `there is no load option ${JSON.stringify(name)}; there are ${known}`);
    }
    if (name in options) throw new BitloomError('invalid', `the load option ${name} is given twice`);
    options[name] = read(value);
  }
  return options;
}
