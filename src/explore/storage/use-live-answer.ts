import { useEffect, useState } from 'preact/hooks';
import { request } from '../shell/client.js';

export interface LiveAnswer<Value> {
  readonly value?: Value;
  readonly error?: Error;
}

/** Asks again `pause` milliseconds after each answer while the tab is in sight, and at once when `cue` changes. */
export function useLiveAnswer<Value>(path: string, pause: number, cue?: string): LiveAnswer<Value> {
  const [answer, setAnswer] = useState<LiveAnswer<Value>>({});
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const ask = async (): Promise<void> => {
      if (!document.hidden && !signal.aborted) {
        await request<Value>(path, undefined, signal).then(
          (value) => signal.aborted || setAnswer({ value }),
          (error: Error) => signal.aborted || setAnswer(({ value }) => ({ value, error })),
        );
      }
      if (!signal.aborted) setTimeout(ask, pause);
    };
    void ask();
    return () => controller.abort();
  }, [path, pause, cue]);
  return answer;
}
