import { throwIfAborted } from '../../core/errors.js';

/** A lock that is handed out in the order asked for. */
export class Turns {
  private taken = false;
  private readonly waiting = new Set<() => void>();

  /** Unless this rejects, the caller must `pass` exactly once. */
  async take(signal?: AbortSignal): Promise<void> {
    throwIfAborted(signal);
    if (!this.taken) {
      this.taken = true;
      return;
    }
    const granted = await new Promise<boolean>((resolve) => {
      const grant = (): void => {
        signal?.removeEventListener('abort', giveUp);
        resolve(true);
      };
      const giveUp = (): void => {
        this.waiting.delete(grant);
        resolve(false);
      };
      this.waiting.add(grant);
      signal?.addEventListener('abort', giveUp, { once: true });
    });
    if (!granted) throwIfAborted(signal);
  }

  pass(): void {
    const [next] = this.waiting;
    this.taken = this.waiting.delete(next);
    next?.();
  }

  async run<T>(work: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    await this.take(signal);
    try {
      return await work();
    } finally {
      this.pass();
    }
  }
}
