import { mapInOrder } from '../../core/concurrency.js';
import { BitloomError } from '../../core/errors.js';
import { endsWithTotals } from '../../formats/csv/totals-row.js';
import type { Input } from '../../formats/input/input.js';
import { MAX_RECORD_BYTES, recordTooLong } from '../../formats/limits.js';
import type { InputFormat } from '../../formats/read-options.js';
import type { Chunk, FieldRules, ParsedChunk } from '../../formats/records/chunk.js';
import { chunkBytesFor, Leftover, type ReadChunk, readChunks } from '../../formats/records/chunk-reader.js';
import { type Example, Reading } from '../../formats/records/evidence.js';
import { parseChunkTask } from '../../formats/tasks.js';
import { type Load, type Piece, type RowSource, taskWindow } from './row-source.js';
import { csvShape, jsonShape, type TextShape } from './text-layout.js';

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
  private readonly shape: TextShape;
  private readonly rules: FieldRules;
  /** Whether the last row loaded looks like one of totals. */
  private hasTotals = false;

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
    };
  }

  get notes(): readonly string[] {
    const totals = `${this.input.name}: the last row looks like totals, and was loaded as data; delete it if it is not`;
    return this.hasTotals ? [...this.shape.notes, totals] : this.shape.notes;
  }

  /** Also gathers the evidence of the first rows. */
  static async open(input: Input, format: InputFormat, load: Load): Promise<TextSource> {
    const json = format === 'json' || format === 'jsonl';
    const shape = await (json ? jsonShape(input, load) : csvShape(input, format, load));
    const source = new TextSource(input, format, shape, load);
    // The first look at JSON finds the keys, and the second their types.
    for (let again = !source.rules.strict; again; ) {
      const parsed = await source.parse(shape.sample, true);
      load.blocks.give(parsed.output);
      const known = load.destination.plans.length;
      source.learn(parsed, shape.start.lines);
      again = load.destination.plans.length > known;
    }
    return source;
  }

  async *read(chunkBytes = chunkBytesFor(this.load.destination.plans.length)): AsyncGenerator<Piece> {
    const { input, shape } = this;
    const { blocks, pool } = this.load;
    const reader = input.read();
    let { lines } = shape.start;
    let leftover: Leftover | undefined;
    let closed = false;
    try {
      await reader.fill(new Uint8Array(shape.start.offset));
      const chunks = readChunks(reader, blocks, shape.findCut, chunkBytes);
      const parseOne = async (chunk: ReadChunk): Promise<[ReadChunk, Parsed]> => [chunk, await this.parse(chunk)];
      for await (let [chunk, parsed] of mapInOrder(chunks, taskWindow(pool), parseOne)) {
        if (leftover) {
          // The chunk was cut inside a record, so what was made of it is nonsense.
          const joined = leftover.add(chunk, blocks);
          blocks.give(chunk.block);
          blocks.give(parsed.output);
          if (!joined) continue;
          [chunk, parsed] = await parseOne(joined);
        }
        const { result, columns, output } = parsed;
        const unfinished = chunk.block.subarray(result.consumed, chunk.length);
        leftover = unfinished.length > 0 ? new Leftover(unfinished) : undefined;
        this.lookForTotals(chunk, result);
        blocks.give(chunk.block);
        this.learn(parsed, lines);
        if (closed && (result.batches.length > 0 || result.closed)) throw this.badArray('goes on after its end', lines);
        closed ||= result.closed;
        const { batches, batchBytes: bytes, blankRows, outgrown } = result;
        const badRows = result.badRows.map((row) => ({ ...row, line: lines + row.line + 1 }));
        yield { batches, columns, block: output, bytes, badRows, blankRows, outgrown, progress: chunk.progress };
        lines += result.lines;
        if (unfinished.length > MAX_RECORD_BYTES) throw recordTooLong(input.name, lines + 1);
      }
      if (shape.layout.kind === 'json' && shape.layout.array && !closed) throw this.badArray('is never closed', lines);
    } finally {
      await reader.close();
    }
  }

  private async parse(chunk: Chunk, sampling = false): Promise<Parsed> {
    const { destination, blocks, pool } = this.load;
    const columns = this.shape.columns ?? destination.plans.map((_, index) => index);
    const planned = columns.map((index) => destination.plans[index]);
    const plans = sampling ? planned.map((plan) => ({ ...plan, examineAll: true })) : planned;
    const rules = sampling ? { ...this.rules, keepGoing: true } : this.rules;
    const output = blocks.take();
    const result = await pool.run(parseChunkTask, { chunk, layout: this.shape.layout, plans, rules, output });
    return { result, columns, output };
  }

  private learn({ result, columns }: Parsed, linesBefore: number): void {
    const { destination } = this.load;
    const file = this.input.name;
    const place = (example: Example): Example =>
      example.file === undefined ? { ...example, file, line: linesBefore + example.line + 1 } : example;
    for (const [position, evidence] of result.evidence) destination.learn(columns[position], evidence, place);
    const spellings = new Map(result.newColumns.toReversed().map((name) => [name.toLowerCase(), name]));
    const distinct = result.newColumns.filter((name) => spellings.get(name.toLowerCase()) === name);
    if (distinct.length > 0) destination.byName(distinct, file);
  }

  private lookForTotals({ block }: Chunk, { consumed, badRows }: ParsedChunk): void {
    const { layout } = this.shape;
    if (layout.kind !== 'csv' || layout.dialect.strict) return;
    const rejected = badRows.some((row) => endsWithTotals(row.text, layout.dialect));
    this.hasTotals = !rejected && (endsWithTotals(block.subarray(0, consumed), layout.dialect) ?? this.hasTotals);
  }

  private badArray(fault: string, lines: number): BitloomError {
    const file = this.input.name;
    return new BitloomError('data', `${file}, line ${lines + 1}: the JSON array ${fault}`, { file, line: lines + 1 });
  }
}
