import { type BitloomError, throwIfAborted } from '../../../core/errors.js';

/** A signal that aborts with the caller's, or when time is up. */
export class Deadline {
  readonly signal: AbortSignal;
  readonly clear: () => void;
  /** Throws if time is up. For work that holds the thread, and so keeps the timer from firing. */
  readonly checkpoint: () => void;

  /** `expire` gives the reason to abort with, or nothing to allow the same time again. */
  constructor(milliseconds: number, outer: AbortSignal | undefined, expire: () => BitloomError | undefined) {
    const controller = new AbortController();
    const follow = (): void => controller.abort(outer?.reason);
    let due = performance.now() + milliseconds;
    const ring = (): void => {
      due = performance.now() + milliseconds;
      const reason = expire();
      if (!reason) return;
      clearInterval(timer);
      controller.abort(reason);
    };
    const timer = setInterval(ring, milliseconds);
    outer?.addEventListener('abort', follow);
    if (outer?.aborted) follow();
    this.signal = controller.signal;
    this.checkpoint = () => {
      if (performance.now() >= due) ring();
      throwIfAborted(this.signal);
    };
    this.clear = () => {
      clearInterval(timer);
      outer?.removeEventListener('abort', follow);
    };
  }
}
