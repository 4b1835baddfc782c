import { BitloomError, type Cursor, OUTPUT_FORMATS, type OutputFormat } from '../../api/index.js';
import { withProgress } from './progress.js';
import { counted } from './quantities.js';
import { layOutTable } from './table.js';
import type { TableLayout, TableRow } from './table-layout.js';
import { escapeLines, note, print, writesToFile } from './terminal.js';

export type ResultFormat = 'table' | OutputFormat;
export const RESULT_FORMATS: readonly ResultFormat[] = ['table', ...OUTPUT_FORMATS];
const BINARY_FORMATS: readonly ResultFormat[] = ['arrow', 'arrows', 'parquet'];

export interface ResultOptions {
  readonly format: ResultFormat;
  /** Applies to tables only; 0 is no limit. */
  readonly maxRows?: number;
  readonly header?: boolean;
  readonly delimiter?: string;
  readonly null?: string;
  readonly keepFormulas?: boolean;
}

export const TERMINAL_ROWS = 100;
/** A table's widths are set by this many rows, so that the rest can be streamed. */
const SAMPLE_ROWS = 1000;
const NUMERIC_TYPE = /INT$|^(DECIMAL.*\)|REAL|DOUBLE)$/;

export function isBinary(format: ResultFormat): boolean {
  return BINARY_FORMATS.includes(format);
}

/** Returns whether every row was shown. */
async function printAsTable(cursor: Cursor, maxRows = process.stdout.isTTY ? TERMINAL_ROWS : 0): Promise<boolean> {
  const columns = cursor.columns.map(({ name, type }) => ({ name, numeric: NUMERIC_TYPE.test(type) }));
  let layout: TableLayout | undefined;
  let held: TableRow[] = [];
  let left = maxRows || Number.POSITIVE_INFINITY;

  async function printHeld(): Promise<void> {
    if (layout === undefined) {
      layout = await layOutTable(columns, held);
      await print(layout.heading());
    }
    await print(layout.rows(held));
    held = [];
  }

  for await (const chunk of cursor) {
    const rows = chunk.textRows();
    held = held.concat(rows.slice(0, left));
    left -= rows.length;
    if (left < 0) break;
    if (held.length >= SAMPLE_ROWS) await printHeld();
  }
  await printHeld();
  if (left < 0) note(`Only the first ${counted(maxRows, 'rows')} shown. --max-rows 0 shows all.`);
  return left >= 0;
}

export async function printEncoded(chunks: AsyncIterable<Uint8Array>): Promise<void> {
  const decoder = process.stdout.isTTY ? new TextDecoder() : undefined;
  for await (const chunk of chunks) await print(decoder ? escapeLines(decoder.decode(chunk, { stream: true })) : chunk);
}

function printWithProgress(chunks: AsyncIterable<Uint8Array>): Promise<void> {
  return withProgress('writing', 'bytes', async (report) => {
    let done = 0;
    for await (const chunk of chunks) {
      await print(chunk);
      done += chunk.length;
      report({ done });
    }
  });
}

/** Prints the results of one run of statements. */
export class ResultPrinter {
  private printed = false;

  constructor(private readonly options: ResultOptions) {}

  /** Returns whether the result was shown whole. */
  async print(cursor: Cursor): Promise<boolean> {
    for (const sentence of cursor.notes) note(sentence);
    if (cursor.columns.length === 0) return true;
    const { format, maxRows, header, delimiter, null: nullText, keepFormulas } = this.options;
    if (this.printed && isBinary(format)) {
      throw new BitloomError('invalid', `${format} output holds one result, and a second statement returned rows`);
    }
    if (this.printed && format === 'table') await print('\n');
    this.printed = true;
    if (format === 'table') return printAsTable(cursor, maxRows);
    // Notes wait until the progress bar is gone.
    const notes: string[] = [];
    const onNote = (sentence: string): unknown => notes.push(sentence);
    const chunks = cursor.encode(format, { header, delimiter, null: nullText, keepFormulas, onNote });
    await (writesToFile() ? printWithProgress(chunks) : printEncoded(chunks));
    for (const sentence of notes) note(sentence);
    return true;
  }
}
