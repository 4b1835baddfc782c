import { useLayoutEffect, useState } from 'preact/hooks';
import { request } from './client.js';

export interface Answer<Value> {
  /** While `loading`, this is the answer to the previous request, so that the page does not flicker. */
  readonly value: Value | undefined;
  readonly error: Error | undefined;
  readonly loading: boolean;
}

/** Asks again whenever the request or `cue` changes, and abandons the last one, so a slow answer never replaces a newer one. */
export function useAnswer<Value>(path: string, body?: object, cue?: unknown): Answer<Value> {
  const key = JSON.stringify([path, body, cue]);
  const [settled, setSettled] = useState<{ key?: string; value?: Value; error?: Error }>({});
  // A plain effect would wait for the next frame before it asked.
  useLayoutEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    request<Value>(path, body, signal).then(
      (value) => signal.aborted || setSettled({ key, value }),
      (error: Error) => signal.aborted || setSettled({ key, error }),
    );
    return () => controller.abort();
  }, [key]);
  const loading = settled.key !== key;
  return { value: settled.value, error: loading ? undefined : settled.error, loading };
}
