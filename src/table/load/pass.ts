import { throwIfAborted } from '../../core/errors.js';
import { peek } from '../../core/memory/borrowed.js';
import { sum } from '../../core/sum.js';
import { totalLength, vectorBytes } from '../../core/vectors/vector-ops.js';
import type { SegmentEntry, TableSchema } from '../catalog.js';
import { SegmentSink } from '../seal/segment-sink.js';
import type { SegmentTarget } from '../seal/segment-target.js';
import { completed, placesToCompute } from '../write/computed-defaults.js';
import { checkNotNull } from '../write/not-null.js';
import { samePlans } from './destination.js';
import { badRowError, RejectsFile } from './rejects.js';
import type { Load, Piece, RowSource } from './row-source.js';

/**
 * One reading of all the sources, with each column's type and spelling as guessed at its start. If later rows disprove
 * a guess, the pass stops writing but reads on, so that the next pass starts with all the evidence.
 */
export class Pass {
  rows = 0;
  rejected = 0;
  blankRows = 0;
  private readonly load: Load;
  private readonly sources: readonly RowSource[];
  private overturned = false;

  constructor(load: Load, sources: readonly RowSource[]) {
    this.load = load;
    this.sources = sources;
  }

  /** Gives no segments if another pass is needed. */
  async run(target: SegmentTarget): Promise<SegmentEntry[] | undefined> {
    const { options, blocks, pool } = this.load;
    const sink = new SegmentSink(pool, target);
    try {
      const stood = await this.read((piece) =>
        sink.add(this.withDefaults(piece, target.schema), () => blocks.give(piece.block)),
      );
      const segments = stood ? await sink.finish() : undefined;
      throwIfAborted(options.signal);
      return segments;
    } finally {
      await sink.stop();
    }
  }

  /** Gives pieces to `take` until a guess is disproved. Returns whether all the guesses held. */
  async read(take: (piece: Piece, source: RowSource) => void | Promise<void>): Promise<boolean> {
    const { destination, options, blocks } = this.load;
    const { plans } = destination;
    const sizes = this.sources.map(({ input }) => input.stored.size);
    const totalBytes = sizes.reduce(
      (sum, size) => (sum === undefined || size === undefined ? undefined : sum + size),
      0,
    );
    const rejects = options.rejects === undefined ? undefined : await RejectsFile.create(options.rejects);
    let bytes = 0;
    try {
      for (const source of this.sources) {
        const before = bytes;
        for await (const piece of source.read()) {
          throwIfAborted(options.signal);
          this.overturned ||= piece.outgrown || !samePlans(plans, destination.plans);
          await this.count(piece, source, rejects);
          if (this.overturned) blocks.give(piece.block);
          else await take(piece, source);
          bytes = before + piece.progress;
          options.onProgress?.({ bytes, totalBytes, rows: this.rows });
        }
        await source.input.stored.rest();
      }
      destination.requireSettled();
      return !this.overturned;
    } finally {
      await rejects?.close();
    }
  }

  /** Done here, where pieces pass in order, so that an identity column follows the order of the input. */
  private withDefaults(piece: Piece, schema: TableSchema): Piece {
    const { makeDefaults } = this.load;
    if (!makeDefaults) return piece;
    const columns = [...piece.columns, ...placesToCompute(schema, piece.columns)];
    const batches = piece.batches.map((batch) => completed(peek(batch), columns, schema, makeDefaults));
    const made = batches.flatMap((batch) => batch.columns.slice(piece.columns.length));
    for (const batch of batches) checkNotNull(batch, { ...schema, columns: columns.map((at) => schema.columns[at]) });
    return { ...piece, batches, columns, bytes: piece.bytes + sum(made, vectorBytes) };
  }

  private async count({ batches, badRows, blankRows }: Piece, source: RowSource, rejects?: RejectsFile): Promise<void> {
    const fatal = rejects ? badRows.find((row) => row.fatal) : badRows[0];
    if (fatal) throw badRowError(source, fatal);
    if (badRows.length > 0 && !this.overturned) await rejects?.add(source.input.name, badRows);
    this.rows += totalLength(batches);
    this.rejected += badRows.length;
    this.blankRows += blankRows;
  }
}
