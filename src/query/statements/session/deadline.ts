import type { BitloomError } from '../../../core/errors.js';

/** A signal that aborts with the caller's, or when time is up. */
export class Deadline {
  readonly signal: AbortSignal;
  readonly clear: () => void;

  /** `expire` gives the reason to abort with, or nothing to allow the same time again. */
  constructor(milliseconds: number, outer: AbortSignal | undefined, expire: () => BitloomError | undefined) {
    const controller = new AbortController();
    const follow = (): void => controller.abort(outer?.reason);
    const timer = setInterval(() => {
      const reason = expire();
      if (!reason) return;
      clearInterval(timer);
      controller.abort(reason);
    }, milliseconds);
    outer?.addEventListener('abort', follow);
    if (outer?.aborted) follow();
    this.signal = controller.signal;
    this.clear = () => {
      clearInterval(timer);
      outer?.removeEventListener('abort', follow);
    };
  }
}
