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
      const result = work(item);
      // A failure is thrown when its turn comes.
      result.catch(() => undefined);
      running.push(result);
      if (running.length >= window) yield await (running.shift() as Promise<Result>);
    }
    for (let result = running.shift(); result; result = running.shift()) yield await result;
  } finally {
    await Promise.allSettled(running);
  }
}
