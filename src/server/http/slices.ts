// A slice of a table, which is what `select` would give, as SQL or as a file.
import { BitloomError, type SelectOptions } from '../../api/index.js';
import type { Exchange } from './exchange.js';

type Slice = SelectOptions & { readonly table: string };

const SLICE_KEYS = ['table', 'columns', 'filter', 'orderBy', 'limit', 'offset'] as const;
const CONTENT_TYPES = { csv: 'text/csv; charset=utf-8', parquet: 'application/vnd.apache.parquet' };
/** In characters, of up to four bytes. File systems take 255 bytes. */
const LONGEST_NAME = 60;

export async function sliceSql(exchange: Exchange): Promise<object> {
  const { table, ...options } = await exchange.json<Slice>(SLICE_KEYS);
  return { sql: await exchange.session.toSql(table, options) };
}

/** `request` is given if it came in a form. */
export async function exportSlice(exchange: Exchange, request?: Buffer): Promise<void> {
  const body = await exchange.json<Slice & { format?: keyof typeof CONTENT_TYPES }>([...SLICE_KEYS, 'format'], request);
  const { table, format = 'csv', ...options } = body;
  if (format !== 'csv' && format !== 'parquet') throw new BitloomError('invalid', "format must be 'csv' or 'parquet'");
  const { session, signal, timeLimit } = exchange;
  const sql = await session.toSql(table, options);
  const cursor = await session.cursor(sql, [], { signal, onBusy: () => timeLimit.check() });
  await exchange.stream(CONTENT_TYPES[format], cursor.encode(format), {
    'content-disposition': attachment(table, format),
  });
}

/** Only letters, digits, `_` and `-` of the name are kept, so it can neither leave the header nor name a folder. */
function attachment(name: string, ending: string): string {
  const stem = [...name.replace(/[^\p{L}\p{M}\p{N}_-]+/gu, '_')].slice(0, LONGEST_NAME).join('');
  const ascii = stem.replace(/[^\w-]/gu, '_');
  return `attachment; filename="${ascii}.${ending}"; filename*=UTF-8''${encodeURIComponent(stem)}.${ending}`;
}
