import { throwIfAborted } from '../errors.js';

/** As `Promise.all`, but rejects only once all have settled, so that nothing is still writing when the caller tidies up. */
export async function settleAll<T>(work: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/** Keeps a rejection from counting as unhandled in the time before the promise is awaited. */
export function awaitedLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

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

/**
 * Runs `work` on up to `window` items at once, and gives the results in the items' order. However it ends, it ends
 * only after all the work that it started.
 */
export async function* mapInOrder<Item, Result>(
  items: AsyncIterable<Item> | Iterable<Item>,
  window: number,
  work: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  const running: Promise<Result>[] = [];
  try {
    for await (const item of items) {
      running.push(awaitedLater(work(item)));
      if (running.length >= window) yield await (running.shift() as Promise<Result>);
    }
    for (let result = running.shift(); result; result = running.shift()) yield await result;
  } finally {
    await Promise.allSettled(running);
  }
}
