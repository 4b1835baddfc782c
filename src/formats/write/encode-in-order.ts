import { type Borrowed, borrowedBatch, peek } from '../../core/memory/borrowed.js';
import type { Loan } from '../../core/memory/loan.js';
import { sum } from '../../core/sum.js';
import { mapInOrder } from '../../core/threads/concurrency.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import type { Field, SqlType } from '../../core/values/types.js';
import type { Batch, Vector } from '../../core/vectors/vector.js';
import { concatBatches, totalLength } from '../../core/vectors/vector-ops.js';
import { BlockArena, BlockPool } from '../blocks.js';
import type { LazyTask } from '../tasks.js';
import { estimatedBytes, type RunLimits, regroup } from './regroup.js';

/** Nanoseconds to encode a byte, in any format, roughly. */
const BYTE_COST = 6;
/** So that a worker has its next run at hand while the caller writes its last. */
const RUNS_PER_WORKER = 2;
/** An array up to this size is cloned to a worker rather than moved to shared memory first. */
const MAX_CLONED_BYTES = 1 << 18;

/** What every encoder is given. */
export interface RowsToEncode {
  readonly fields: readonly Field[];
  readonly batch: Batch;
  /** Shared memory for the result. Absent for a few rows, which are encoded on the caller's thread. */
  readonly output: Uint8Array | undefined;
}

/** Encodes runs of rows on the pool's workers. A result's bytes are valid until the next result is asked for. */
export async function* encodeInOrder<Settings extends Pick<RowsToEncode, 'fields'>, Result>(
  task: LazyTask<NoInfer<Settings> & RowsToEncode, Result>,
  settings: Settings,
  loan: Loan,
  limits: RunLimits,
  pool: WorkerPool | undefined,
): AsyncGenerator<Result> {
  const types = settings.fields.map((field) => field.type);
  const blocks = pool?.context.local(BlockPool);
  const encode = async (lent: Borrowed<Batch>[]): Promise<{ result: Result; rows: number; held: Uint8Array[] }> => {
    // The run is given back only after its result has been used.
    const run = lent.map(peek);
    const rows = totalLength(run);
    if (!pool || !blocks || pool.keepsInline(BYTE_COST * sum(run, (batch) => estimatedBytes(batch)))) {
      const result = await task.run({ ...settings, batch: concatBatches(run, types), output: undefined });
      return { result, rows, held: [] };
    }
    const input = run.length === 1 && run[0].columns.every(isCheapToPost) ? undefined : blocks.take();
    const output = blocks.take();
    const batch = input ? peek(joinIn(input, run, types)) : run[0];
    const result = await pool.run(task, { ...settings, batch, output });
    return { result, rows, held: input ? [input, output] : [output] };
  };
  const window = pool ? RUNS_PER_WORKER * pool.size : 1;
  for await (const { result, rows, held } of mapInOrder(regroup(loan.batches, limits), window, encode)) {
    // A result may point into its rows, so they go back only afterwards.
    yield result;
    loan.giveBack?.(rows);
    for (const block of held) blocks?.give(block);
  }
}

function joinIn(block: Uint8Array, run: readonly Batch[], types: readonly SqlType[]): Borrowed<Batch> {
  const arena = new BlockArena(block);
  const columns = types.map((type, i) =>
    arena.hold(
      run.map((batch) => batch.columns[i]),
      type,
    ),
  );
  return borrowedBatch(totalLength(run), columns);
}

/** Posting an array clones all of its buffer, unless that is shared. */
function isCheapToPost(vector: Vector): boolean {
  const cheap = (array: ArrayBufferView | null): boolean =>
    !array || array.buffer instanceof SharedArrayBuffer || array.buffer.byteLength <= MAX_CLONED_BYTES;
  if (!cheap(vector.nulls)) return false;
  if (vector.kind === 'number') return cheap(vector.values);
  if (vector.kind === 'bytes') return cheap(vector.offsets) && cheap(vector.bytes);
  return cheap(vector.codes) && isCheapToPost(vector.dictionary);
}
