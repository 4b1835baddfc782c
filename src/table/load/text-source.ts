import { BitloomError, throwIfAborted } from '../../core/errors.js';
import { peek } from '../../core/memory/borrowed.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { mapInOrder } from '../../core/threads/concurrency.js';
import { UTC } from '../../core/values/time-zones.js';
import { totalLength } from '../../core/vectors/vector-ops.js';
import { BlockPool } from '../../formats/blocks.js';
import type { CsvLayout } from '../../formats/csv/csv-parser.js';
import { ColumnSums, type TotalsRow } from '../../formats/csv/totals-row.js';
import type { Input } from '../../formats/input/input.js';
import { MAX_RECORD_BYTES, recordTooLong } from '../../formats/limits.js';
import type { InputFormat } from '../../formats/read-options.js';
import type { Chunk, FieldRules, ParsedChunk } from '../../formats/records/chunk.js';
import { chunkBytesFor, Leftover, type ReadChunk, readChunks } from '../../formats/records/chunk-reader.js';
import { type Example, Reading } from '../../formats/records/evidence.js';
import { parseChunkTask } from '../../formats/tasks.js';
import { badRowError } from './rejects.js';
import { type Load, type Piece, type RowSource, taskWindow } from './row-source.js';
import { csvShape, jsonShape, type TextShape } from './text-layout.js';

/**
 * Text has a pool of its own. Blocks of rows are far more numerous, and in a shared pool each would grow to the size of
 * a chunk of text.
 */
class TextBlocks extends BlockPool {}

interface Parsed {
  readonly result: ParsedChunk;
  readonly columns: readonly number[];
  readonly output: Uint8Array;
}

/** Delimited text or JSON, cut into chunks that the workers parse side by side. */
export class TextSource implements RowSource {
  readonly input: Input;
  readonly unit = 'line';
  private readonly load: Load;
  readonly shape: TextShape;
  readonly rules: FieldRules;
  /** How many rows `shape.sample` holds. */
  sampleRows = 0;
  /** A last row that looks like totals. */
  private totals: (TotalsRow & { readonly line: number }) | undefined;

  private constructor(input: Input, format: InputFormat, shape: TextShape, load: Load) {
    const { options, destination } = load;
    this.input = input;
    this.load = load;
    this.shape = shape;
    const machineMade = shape.layout.kind === 'json' || format === 'tbl' || format === 'text';
    this.rules = {
      strict: options.strict === true && !destination.open,
      ruledOut: machineMade && !options.decimal ? Reading.comma : 0,
      keepGoing: options.rejects !== undefined,
      marks: shape.marks,
      timeZone: load.timeZone ?? UTC.name,
    };
  }

  get notes(): readonly string[] {
    const { totals, shape, input } = this;
    if (!totals) return shape.notes;
    const note = this.keepsTotals
      ? `loaded the last row, labelled ${quoteForMessage(totals.label)}, as data; --totals skip passes over it`
      : `passed over the totals in line ${totals.line}; --totals keep loads them`;
    return [...shape.notes, `${input.name}: ${note}`];
  }

  /** COPY keeps a last row that looks like totals: it may be a real row, which COPY wrote out like any other. */
  private get keepsTotals(): boolean {
    return this.load.copying === true && this.load.options.totals === undefined;
  }

  /** Also gathers the evidence of the first rows. */
  static async open(input: Input, format: InputFormat, load: Load): Promise<TextSource> {
    const json = format === 'json' || format === 'jsonl';
    const shape = await (json ? jsonShape(input, load) : csvShape(input, format, load));
    const source = new TextSource(input, format, shape, load);
    // The first look at JSON finds the keys, and the second their types.
    for (let again = !source.rules.strict; again; ) {
      const parsed = await source.parse(shape.sample, true);
      source.sampleRows = totalLength(parsed.result.batches);
      load.blocks.give(parsed.output);
      const known = load.destination.plans.length;
      source.learn(parsed, shape.start.lines);
      again = load.destination.plans.length > known;
      const [bad] = parsed.result.badRows;
      if (bad && load.destination.plans.length === 0)
        throw badRowError(source, { ...bad, line: shape.start.lines + bad.line + 1 });
    }
    return source;
  }

  async *read(chunkBytes = chunkBytesFor(this.load.destination.plans.length)): AsyncGenerator<Piece> {
    yield* this.readRows(chunkBytes);
    this.requireValuesBelowUnits();
    const { totals, input } = this;
    if (!totals || this.keepsTotals || this.load.options.totals === 'skip' || (await this.addsUp(totals, chunkBytes)))
      return;
    const { line, label } = totals;
    const message =
      `${input.name}, line ${line}: the last row, labelled ${quoteForMessage(label)}, could be totals or data; ` +
      'pass --totals skip or --totals keep';
    throw new BitloomError('data', message, { file: input.name, line });
  }

  /** The first rows suggested a row of units. Text further down shows that it could be data. */
  private requireValuesBelowUnits(): void {
    const { plans } = this.load.destination;
    const { columns = [], line } = this.shape.units ?? {};
    const text = columns
      .map((column) => plans[column])
      .find(({ evidence, type }) => type.kind === 'text' && evidence.readings === 0);
    if (!text) return;
    const file = this.input.name;
    const message =
      `${file}, line ${line}: this row could be units or data, since column ${text.name} holds other text too; ` +
      'pass --header to load it, or remove it';
    throw new BitloomError('data', message, { file, line, column: text.name });
  }

  /**
   * Whether the totals row holds the columns' sums. This reads the input again, so that loads with no such row never
   * pay for summing.
   */
  private async addsUp({ fields }: TotalsRow, chunkBytes: number): Promise<boolean> {
    const { destination, blocks, options } = this.load;
    if (!this.input.stored.repeatable) return false;
    const sums = new ColumnSums((this.shape.columns ?? []).map((column) => destination.plans[column]));
    for await (const { batches, block } of this.readRows(chunkBytes)) {
      throwIfAborted(options.signal);
      for (const batch of batches) sums.add(peek(batch));
      blocks.give(block);
    }
    const columns = (this.shape.layout as CsvLayout).fields;
    return sums.explain(fields, columns);
  }

  private async *readRows(chunkBytes: number): AsyncGenerator<Piece> {
    const { input, shape } = this;
    const { blocks, pool } = this.load;
    const texts = pool.context.local(TextBlocks);
    const reader = input.read();
    let { lines, offset } = shape.start;
    let leftover: Leftover | undefined;
    let closed = false;
    let totals: TotalsRow | undefined;
    const parseOne = async (whole: ReadChunk): Promise<[ReadChunk, Parsed]> => {
      const found = whole.last ? shape.findTotals?.(whole.block.subarray(0, whole.length)) : undefined;
      const chunk = found && !this.keepsTotals ? { ...whole, length: found.start } : whole;
      totals ??= found;
      return [chunk, await this.parse(chunk)];
    };
    try {
      await reader.fill(new Uint8Array(shape.start.offset));
      const chunks = readChunks(reader, texts, shape.findCut, chunkBytes);
      for await (let [chunk, parsed] of mapInOrder(chunks, taskWindow(pool), parseOne)) {
        if (leftover) {
          // The chunk was cut inside a record, so its parsed rows are discarded.
          const joined = leftover.add(chunk, texts);
          texts.give(chunk.block);
          blocks.give(parsed.output);
          if (!joined) continue;
          [chunk, parsed] = [joined, await this.parse(joined)];
        }
        const { result, columns, output } = parsed;
        const unfinished = chunk.block.subarray(result.consumed, chunk.length);
        leftover = unfinished.length > 0 ? new Leftover(unfinished) : undefined;
        texts.give(chunk.block);
        this.learn(parsed, lines);
        if (closed && (result.batches.length > 0 || result.closed)) throw this.badArray('goes on after its end', lines);
        closed ||= result.closed;
        const { batches, batchBytes: bytes, blankRows, outgrown } = result;
        const badRows = result.badRows.map((row) => ({ ...row, line: lines + row.line + 1 }));
        const { length, last, progress } = chunk;
        const span = { offset, length, last };
        yield { batches, columns, block: output, bytes, badRows, blankRows, outgrown, progress, span };
        offset += result.consumed;
        lines += result.lines;
        if (unfinished.length > MAX_RECORD_BYTES) throw recordTooLong(input.name, lines + 1);
      }
      this.totals = totals && { ...totals, line: lines + 1 };
      if (shape.layout.kind === 'json' && shape.layout.array && !closed) throw this.badArray('is never closed', lines);
    } finally {
      await reader.close();
    }
  }

  private async parse(chunk: Chunk, sampling = false): Promise<Parsed> {
    const { destination, blocks, pool, surveyor = pool } = this.load;
    const columns = this.shape.columns ?? destination.plans.map((_, index) => index);
    const planned = columns.map((index) => destination.plans[index]);
    const plans = sampling ? planned.map((plan) => ({ ...plan, examineAll: true })) : planned;
    const rules = sampling ? { ...this.rules, keepGoing: true } : this.rules;
    const output = blocks.take();
    const result = await (sampling ? surveyor : pool).run(parseChunkTask, {
      chunk,
      layout: this.shape.layout,
      plans,
      rules,
      output,
    });
    return { result, columns, output };
  }

  private learn({ result, columns }: Parsed, linesBefore: number): void {
    const { destination } = this.load;
    const file = this.input.name;
    const place = (example: Example): Example =>
      example.file === undefined ? { ...example, file, line: linesBefore + example.line + 1 } : example;
    for (const [position, evidence] of result.evidence) destination.learn(columns[position], evidence, place);
    if (result.newColumns.length > 0) destination.addKeys(result.newColumns, columns.length, file);
  }

  private badArray(fault: string, lines: number): BitloomError {
    const file = this.input.name;
    return new BitloomError('data', `${file}, line ${lines + 1}: the JSON array ${fault}`, { file, line: lines + 1 });
  }
}
