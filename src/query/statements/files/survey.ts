// Finds the columns of the files that one item of FROM names, with the loader's own readers, and where their rows lie.

import { resolve } from 'node:path';
import { BitloomError, throwIfAborted } from '../../../core/errors.js';
import { sameName } from '../../../core/names.js';
import { didYouMean } from '../../../core/suggest.js';
import { sum } from '../../../core/sum.js';
import { closeSpillFile, openSpillFile, type SpillFile } from '../../../core/system/spill-file.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import type { Field } from '../../../core/values/types.js';
import { totalLength } from '../../../core/vectors/vector-ops.js';
import { BlockPool } from '../../../formats/blocks.js';
import { splitFileName } from '../../../formats/input/detect-format.js';
import { Input } from '../../../formats/input/input.js';
import type { SharedFile } from '../../../formats/input/stored-bytes.js';
import { Destination } from '../../../table/load/destination.js';
import { guessSpans } from '../../../table/load/guess-spans.js';
import { openSources, wakeWorkers } from '../../../table/load/open-sources.js';
import { checkLoadOptions } from '../../../table/load/options.js';
import { Pass } from '../../../table/load/pass.js';
import type { Load, Piece, RowSource } from '../../../table/load/row-source.js';
import { TextSource } from '../../../table/load/text-source.js';
import { ParquetSource } from '../../../table/load/typed-source.js';
import { spoolBatch } from '../../exec/files/spool.js';
import type { FileAtPath, FilePart, FileSet, SpooledRun, TextPart } from '../../logical/files.js';
import type { FileCall } from '../../parse/queries/files.js';
import type { StatementScope } from '../scope.js';
import { type FileOptions, fileOptions, statedType } from './options.js';
import { pathColumns } from './partitions.js';
import { expandPaths } from './paths.js';

/** Where one source's rows were found. */
interface SurveyedRows {
  rows: number;
  columns: readonly number[];
  readonly spans: TextPart['runs'][number][];
  readonly spooled: SpooledRun[];
}

export class FileSurvey {
  files!: FileSet;
  private readonly label: string;
  private readonly options: FileOptions;
  private readonly load: Load;
  private readonly inputs: Input[] = [];
  private sources: readonly RowSource[] = [];
  private spool: SpillFile | undefined;

  static async open(
    call: FileCall,
    paths: readonly string[],
    scope: StatementScope,
    mayGuess: boolean,
  ): Promise<FileSurvey> {
    const survey = new FileSurvey(paths.join(', '), fileOptions(call), scope);
    try {
      await survey.openAll(await expandPaths(paths, scope.call.signal));
      if (!(mayGuess && !survey.options.readThrough && (await survey.guess()))) await survey.readThrough();
      return survey;
    } catch (error) {
      survey.close();
      throwIfAborted(scope.call.signal);
      throw error;
    }
  }

  private constructor(label: string, stated: FileOptions, { pool, timeZone, call }: StatementScope) {
    const { types, allText, filename, partitioned, readThrough, ...reading } = stated;
    checkLoadOptions(reading);
    this.label = label;
    this.options = stated;
    this.load = {
      pool,
      blocks: pool.context.local(BlockPool),
      options: { ...reading, signal: call.signal },
      destination: new Destination(undefined, reading, (column) => statedType(stated, column)),
      timeZone,
      // A first look is brief, and a small file then needs no worker at all.
      surveyor: { run: async (task, input) => task.run(input, pool.context) },
    };
  }

  get notes(): string[] {
    return [...this.sources.flatMap((source) => source.notes), ...this.load.destination.notes()];
  }

  /** Reads every row that could bear on a type, as a load would, and so reports a bad row as a load does. */
  async readThrough(): Promise<void> {
    const unknown = this.sources.filter((source) => !(source instanceof ParquetSource) || source.guessesText);
    for (;;) {
      const extents = new Map(unknown.map((source) => [source, noExtent()]));
      const note = (piece: Piece, source: RowSource): void =>
        this.note(piece, extents.get(source) as SurveyedRows, source);
      if (await new Pass(this.load, unknown).read(note)) return this.describe(extents, false);
    }
  }

  close(): void {
    for (const input of this.inputs) input.close().catch(() => undefined);
    if (this.spool) closeSpillFile(this.spool);
    this.spool = undefined;
  }

  private async openAll(paths: readonly string[]): Promise<void> {
    for (const path of paths) this.inputs.push(await Input.open(path, this.options.encoding));
    // A Parquet file's size says little of the work, since a query may read few of its columns and row groups.
    const texts = this.inputs.filter(({ name }) => splitFileName(name).extension !== 'parquet');
    wakeWorkers(this.load.pool, texts);
    this.sources = await openSources(this.inputs, this.load);
  }

  /** Goes by the first rows, unless they leave a doubt that only the rest can settle. */
  private async guess(): Promise<boolean> {
    if (!this.load.destination.settled || this.missingColumn()) return false;
    const extents = new Map<RowSource, SurveyedRows>();
    for (const source of this.sources) {
      throwIfAborted(this.load.options.signal);
      if (source instanceof ParquetSource) continue;
      const found = source instanceof TextSource && (await guessSpans(source));
      if (!found) return false;
      extents.set(source, { ...noExtent(), ...found });
    }
    const guessed = this.sources.some((source) => !(source instanceof ParquetSource) || source.guessesText);
    await this.describe(extents, guessed);
    return true;
  }

  private note(piece: Piece, extent: SurveyedRows, source: RowSource): void {
    const { pool, blocks } = this.load;
    extent.rows += totalLength(piece.batches);
    extent.columns = piece.columns;
    if (piece.span) extent.spans.push(piece.span);
    else if (!(source instanceof ParquetSource)) {
      this.spool ??= openSpillFile(pool.context.memory.shared.spill);
      for (const batch of piece.batches) extent.spooled.push(...spoolBatch(batch, this.spool));
    }
    blocks.give(piece.block);
  }

  private missingColumn(): string | undefined {
    const { names } = this.load.destination;
    return this.options.types?.find(({ name }) => !names.some((known) => sameName(known, name)))?.name;
  }

  private async describe(extents: ReadonlyMap<RowSource, SurveyedRows>, guessed: boolean): Promise<void> {
    const { label, sources } = this;
    const { destination } = this.load;
    const missing = this.missingColumn();
    if (missing !== undefined) {
      const message = `${label} has no column ${quoteForMessage(missing)}${didYouMean(missing, destination.names)}`;
      throw new BitloomError('not_found', message, { sqlState: '42703' });
    }
    const { plans } = destination;
    const paths = sources.map(({ input }) => input.name);
    const ofPaths = pathColumns(paths, plans, this.options);
    const fields: Field[] = [...plans, ...ofPaths].map(({ name, type }) => ({ name, type }));
    const parts: FilePart[] = [];
    for (const [file, source] of sources.entries()) {
      const constants = Object.fromEntries(ofPaths.map(({ values }, i) => [plans.length + i, values[file]]));
      parts.push(await this.partOf(source, extents.get(source) ?? noExtent(), constants));
    }
    const rows = sum(sources, (source) =>
      source instanceof ParquetSource
        ? sum(source.slices, ({ start, end }) => end - start)
        : (extents.get(source)?.rows ?? 0),
    );
    this.files = { label, fields, parts, rows, evidence: destination.state, guessed, named: new Set() };
  }

  private async partOf(source: RowSource, extent: SurveyedRows, constants: FilePart['constants']): Promise<FilePart> {
    const { name } = source.input;
    if (source instanceof ParquetSource) {
      const { columns, schema, slices: runs } = source;
      const conversions = source.conversions();
      return {
        kind: 'parquet',
        name,
        constants,
        columns,
        schema,
        runs,
        conversions,
        file: await placeOf(source.input),
      };
    }
    if (source instanceof TextSource) {
      const { layout, columns = this.load.destination.plans.map((_, place) => place) } = source.shape;
      const { rules } = source;
      return {
        kind: 'text',
        name,
        constants,
        columns,
        runs: extent.spans,
        layout,
        rules,
        file: await placeOf(source.input),
      };
    }
    return {
      kind: 'spooled',
      name,
      constants,
      columns: extent.columns,
      runs: extent.spooled,
      spool: this.spool as SpillFile,
    };
  }
}

function noExtent(): SurveyedRows {
  return { rows: 0, columns: [], spans: [], spooled: [] };
}

/** What is compressed, in another encoding or piped is read from a copy, which stays open. */
async function placeOf(input: Input): Promise<FileAtPath | SharedFile> {
  const { plainFile } = input;
  if (plainFile) return { path: resolve(input.name), size: plainFile.size, modified: plainFile.modified };
  const { handle, size } = await input.toFile(true);
  return { descriptor: handle.fd, size };
}
