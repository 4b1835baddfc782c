import type { Borrowed } from '../../core/memory/borrowed.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import type { Batch } from '../../core/vectors/vector.js';
import type { BlockPool } from '../../formats/blocks.js';
import type { Input } from '../../formats/input/input.js';
import type { BadRow, TextSpan } from '../../formats/records/chunk.js';
import type { DefaultMaker } from '../write/computed-defaults.js';
import type { Destination } from './destination.js';
import type { LoadOptions } from './options.js';

/** What the parts of one load share. */
export interface Load {
  readonly pool: WorkerPool;
  /** For parsed rows. */
  readonly blocks: BlockPool;
  readonly options: LoadOptions;
  readonly destination: Destination;
  /** True for COPY FROM, which must read back exactly what COPY TO writes, and so guesses less. */
  readonly copying?: boolean;
  readonly timeZone?: string;
  /** For a table that has computed defaults. */
  readonly makeDefaults?: DefaultMaker;
  /** Runs the tasks that sample each input. The pool does, if this is absent. */
  readonly surveyor?: Pick<WorkerPool, 'run'>;
}

/** A run of rows from one input. */
export interface Piece {
  readonly batches: readonly Borrowed<Batch>[];
  /** For each of a batch's vectors, its column in the table. */
  readonly columns: readonly number[];
  /** The shared memory that the batches are in. Whoever takes the piece gives it back to the pool. */
  readonly block: Uint8Array;
  readonly bytes: number;
  /** Numbered by line from 1, or by row in a file that has no lines. */
  readonly badRows: readonly BadRow[];
  readonly blankRows: number;
  /** The batches were read under plans that turned out wrong. */
  readonly outgrown: boolean;
  /** The input's stored bytes used so far. */
  readonly progress: number;
  /** For text: the chunk that gave these rows. */
  readonly span?: TextSpan;
}

/** One input, with its fields matched to the table's columns. */
export interface RowSource {
  readonly input: Input;
  /** What a `BadRow` counts. */
  readonly unit: 'line' | 'row';
  readonly notes: readonly string[];
  /** Reads from the start, under the destination's plans, and adds to its evidence on the way. */
  read(): AsyncIterable<Piece>;
}

/** Enough tasks under way that no worker waits for the next. */
export function taskWindow(pool: WorkerPool): number {
  return 2 * pool.size + 2;
}
