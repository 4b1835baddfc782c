import { BitloomError } from '../core/errors.js';
import type { Borrower, Loan } from '../core/memory/loan.js';
import type { WorkerPool } from '../core/threads/worker-pool.js';
import { type TimeZone, UTC } from '../core/values/time-zones.js';
import { type Field, TEXT } from '../core/values/types.js';
import { batchOf } from '../core/vectors/vector-builder.js';
import { byteOrderMarkLength } from './input/detect-format.js';
import { encodeTextTask } from './tasks.js';
import { encodeInOrder } from './write/encode-in-order.js';
import type { EncodedText } from './write/encode-text.js';
import { formulasNote } from './write/formulas.js';
import { withShortLargeints } from './write/shorten-largeints.js';
import { JSON_ROW_SEPARATOR, textStyle } from './write/text-style.js';
import { checkWriteOptions, OUTPUT_FORMATS, type OutputFormat, type WriteOptions } from './write-options.js';

const RUN_ROWS = 1 << 16;
const TEXT_RUN_BYTES = 4 * 2 ** 20;

const OTHER_EXTENSIONS = new Map<string, OutputFormat>([
  ['ndjson', 'jsonl'],
  ['feather', 'arrow'],
  ['tab', 'tsv'],
]);

export function outputFormatOf(path: string): OutputFormat | undefined {
  const extension = /\.(\w+)$/.exec(path.replace(/\.gz$/, '').toLowerCase())?.[1] ?? '';
  return OUTPUT_FORMATS.find((format) => format === extension) ?? OTHER_EXTENSIONS.get(extension);
}

/**
 * Makes rows a file's bytes, in constant memory. With a pool, its workers do the encoding, and a chunk is then valid
 * only until the next is asked for: see `keepable`. Text formats show instants in `zone`.
 */
export function rowExporter(
  fields: readonly Field[],
  options: WriteOptions,
  pool?: WorkerPool,
  zone = UTC,
): Borrower<Uint8Array> {
  checkWriteOptions(options);
  if (fields.length === 0) throw new BitloomError('invalid', 'there are no columns to write');
  return (loan) =>
    options.format === 'arrow' || options.format === 'arrows' || options.format === 'parquet'
      ? withShortLargeints(fields, loan, (written, rows) => writeBinary(written, rows, options.format, pool))
      : writeText(fields, loan, options, pool, zone);
}

/** Chunks that are the reader's to keep. */
export async function* keepable(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) yield chunk.buffer instanceof SharedArrayBuffer ? Buffer.from(chunk) : chunk;
}

async function* writeBinary(
  fields: readonly Field[],
  loan: Loan,
  format: OutputFormat,
  pool: WorkerPool | undefined,
): AsyncGenerator<Uint8Array> {
  if (format === 'parquet') {
    const { writeParquet } = await import('./parquet/write-parquet.js');
    return yield* writeParquet(fields, loan, pool);
  }
  const { writeArrow } = await import('./arrow/write-arrow.js');
  yield* writeArrow(fields, loan, format === 'arrow' ? 'file' : 'stream', pool);
}

async function* writeText(
  fields: readonly Field[],
  loan: Loan,
  options: WriteOptions,
  pool: WorkerPool | undefined,
  zone: TimeZone,
): AsyncGenerator<Uint8Array> {
  const style = textStyle(fields, options);
  const array = options.format === 'json';
  const names = await header(fields, options);
  let { formulas } = names;
  // The opening waits for the first rows, so that a query that fails at once writes nothing.
  let opening: Uint8Array | undefined = array ? Buffer.from('[\n') : names.bytes;
  const rows = Math.min(RUN_ROWS, Math.ceil((2 * TEXT_RUN_BYTES) / style.prefixes.join('').length));
  const limits = { rows, bytes: TEXT_RUN_BYTES };
  for await (const encoded of encodeInOrder(encodeTextTask, { fields, style, zone: zone.name }, loan, limits, pool)) {
    const { bytes } = encoded;
    formulas += encoded.formulas;
    if (opening?.length) yield opening;
    // Only the format text, which has no quotes, can start with a value's U+FEFF. A reader would drop it.
    else if (opening && byteOrderMarkLength(bytes) > 0) yield Buffer.from('\\');
    yield opening && array ? bytes.subarray(JSON_ROW_SEPARATOR.length) : bytes;
    opening = undefined;
  }
  if (array) yield Buffer.from(opening ? '[]\n' : '\n]\n');
  else if (opening?.length) yield opening;
  if (formulas > 0) options.onNote?.(formulasNote(formulas));
}

async function header(fields: readonly Field[], options: WriteOptions): Promise<EncodedText> {
  const { format, header = format !== 'text' } = options;
  if (!header || format === 'json' || format === 'jsonl') return { bytes: new Uint8Array(0), formulas: 0 };
  const names = fields.map(({ name }) => ({ name, type: TEXT }));
  const batch = batchOf(
    [names.map(({ name }) => name)],
    names.map(({ type }) => type),
  );
  return encodeTextTask.run({
    fields: names,
    style: textStyle(names, options),
    zone: UTC.name,
    batch,
    output: undefined,
  });
}
