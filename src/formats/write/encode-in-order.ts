import { mapInOrder } from '../../core/concurrency.js';
import type { Field } from '../../core/types.js';
import type { Batch } from '../../core/vector.js';
import { concatBatches, totalLength } from '../../core/vector-ops.js';
import type { WorkerPool } from '../../core/worker-pool.js';
import { Arena, BlockPool } from '../blocks.js';
import type { LazyTask } from '../tasks.js';

/** Fewer values than this are encoded sooner than a worker would answer. */
const MAX_LOCAL_CELLS = 20_000;

interface Rows {
  readonly batch: Batch;
  /** Shared memory for the result. */
  readonly output: Uint8Array | undefined;
}

/** Encodes runs of rows on the pool's workers. The bytes of each result are the caller's to keep. */
export function encodeInOrder<
  Settings extends { readonly fields: readonly Field[] },
  Result extends { readonly bytes: Uint8Array },
>(
  task: LazyTask<NoInfer<Settings> & Rows, Result>,
  settings: Settings,
  runs: AsyncIterable<Batch[]>,
  pool: WorkerPool | undefined,
): AsyncGenerator<Result> {
  const types = settings.fields.map((field) => field.type);
  return mapInOrder(runs, pool ? pool.size + 1 : 1, async (run) => {
    if (!pool || totalLength(run) * types.length <= MAX_LOCAL_CELLS) {
      return task.run({ ...settings, batch: concatBatches(run, types), output: undefined });
    }
    const blocks = pool.context.local(BlockPool);
    const [input, output] = [blocks.take(), blocks.take()];
    const arena = new Arena(input);
    const columns = types.map((type, i) =>
      arena.hold(
        run.map((batch) => batch.columns[i]),
        type,
      ),
    );
    const result = await pool.run(task, { ...settings, batch: { length: totalLength(run), columns }, output });
    const bytes = result.bytes.buffer instanceof SharedArrayBuffer ? Buffer.from(result.bytes) : result.bytes;
    blocks.give(input);
    blocks.give(output);
    return { ...result, bytes };
  });
}
