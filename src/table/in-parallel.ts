import { throwIfAborted } from '../core/errors.js';
import { settleAll } from './disk.js';

/**
 * Maps `items` with at most `width` calls under way. After a failure or an abort it starts no more, and rejects once
 * those under way have settled.
 */
export async function inParallel<Item, Result>(
  items: readonly Item[],
  width: number,
  work: (item: Item, place: number) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result[]> {
  const results: Result[] = [];
  let next = 0;
  const lane = async (): Promise<void> => {
    try {
      while (next < items.length) {
        throwIfAborted(signal);
        const place = next++;
        results[place] = await work(items[place], place);
      }
    } finally {
      next = items.length;
    }
  };
  await settleAll(Array.from({ length: width }, lane));
  return results;
}
