import { BitloomError, throwIfAborted } from '../../core/errors.js';
import { sum } from '../../core/sum.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import { detectFormat, SIGNATURE_BYTES } from '../../formats/input/detect-format.js';
import type { Input } from '../../formats/input/input.js';
import type { InputFormat, ReadOptions } from '../../formats/read-options.js';
import type { Load, RowSource } from './row-source.js';
import { TextSource } from './text-source.js';
import { ArrowSource, ParquetSource } from './typed-source.js';

/** Enough input to be worth starting a worker for, before there is a task for it. */
const BYTES_PER_WORKER = 8 * 2 ** 20;

/** Lets the workers start side by side, while the first rows are looked at. */
export function wakeWorkers(pool: WorkerPool, inputs: readonly Input[]): void {
  pool.wake(Math.floor(sum(inputs, (input) => input.stored.size ?? 0) / BYTES_PER_WORKER));
}

export async function formatOf(input: Input, options: ReadOptions): Promise<InputFormat> {
  const head = await input.head(SIGNATURE_BYTES);
  return options.format ?? detectFormat(input.name, head);
}

/** Looks at the start of each input, and gives the destination its columns. */
export async function openSources(inputs: readonly Input[], load: Load): Promise<RowSource[]> {
  const sources: RowSource[] = [];
  for (const input of inputs) {
    throwIfAborted(load.options.signal);
    const format = await formatOf(input, load.options);
    if (format === 'parquet') sources.push(await ParquetSource.open(input, load));
    else if (format === 'arrow') sources.push(await ArrowSource.open(input, load));
    else sources.push(await TextSource.open(input, format, load));
    await input.stored.rest();
  }
  if (load.destination.plans.length > 0) return sources;
  const file = inputs[0].name;
  throw new BitloomError('data', `${file} is empty, so there are no columns to make a table of`, { file });
}
