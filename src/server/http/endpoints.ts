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

export const JSON_MEDIA_TYPE = 'application/json';
export const ARROW_TYPE = 'application/vnd.apache.arrow.stream';

/** These would be undone the moment that the request's session closed. */
const SESSION_COMMANDS = new Set(['BEGIN', 'COMMIT', 'ROLLBACK', 'SET', 'RESET']);

export async function query(exchange: Exchange, contentType: string): Promise<void> {
  const keys = ['sql', 'params', 'limit'] as const;
  const { sql, params, limit } = await exchange.json<{ sql: string; params?: unknown[]; limit?: number }>(keys);
  if (limit !== undefined) checkLimit(limit, contentType);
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
  await exchange.stream(contentType, contentType === ARROW_TYPE ? cursor.encode('arrows') : asJson(cursor, limit));
}

function checkLimit(limit: number, contentType: string): void {
  if (!Number.isSafeInteger(limit) || limit < 0)
    throw new BitloomError('invalid', 'limit must be a whole number, 0 or more');
  if (contentType === ARROW_TYPE) {
    throw new BitloomError(
      'unsupported',
      'limit is not supported for Arrow, which cannot say that it was cut; use LIMIT',
    );
  }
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

export async function advise(exchange: Exchange): Promise<object> {
  const { table } = await exchange.json<{ table: string }>(['table']);
  return { advice: await exchange.service.db.advise(table, { signal: exchange.signal }) };
}

export async function load(exchange: Exchange, table: string, parameters: URLSearchParams): Promise<object> {
  const options = { ...loadOptions(parameters), signal: exchange.signal };
  const { rows, created, notes } = await exchange.session.load(table, exchange.chunks(), options);
  return { rows, created, notes };
}

/** What `JSON.stringify` makes of a result, a chunk of rows at a time. A row past `limit` stops the query. */
async function* asJson(cursor: Cursor, limit?: number): AsyncGenerator<string> {
  yield `{"command":${JSON.stringify(cursor.command)},"columns":${JSON.stringify(cursor.columns)},"rows":[`;
  let sent = 0;
  let truncated = false;
  for await (const chunk of cursor) {
    const { rows } = chunk.toJSON();
    const kept = limit === undefined ? rows : rows.slice(0, limit - sent);
    if (kept.length > 0) yield (sent > 0 ? ',' : '') + JSON.stringify(kept).slice(1, -1);
    sent += kept.length;
    truncated = kept.length < rows.length;
    if (truncated) break;
  }
  const rowCount = truncated && cursor.command === 'SELECT' ? sent : cursor.rowCount;
  const ending = { rowCount, stats: cursor.stats, truncated: limit === undefined ? undefined : truncated };
  yield `],${JSON.stringify(ending).slice(1)}`;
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
