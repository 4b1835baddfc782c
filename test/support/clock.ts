import { vi } from 'vitest';

/** Makes whatever `work` times seem to take a second, so that what is built once it would pay falls due at once. */
export async function seemingSlow<T>(work: () => Promise<T>): Promise<T> {
  let now = performance.now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 1000));
  try {
    return await work();
  } finally {
    clock.mockRestore();
  }
}
