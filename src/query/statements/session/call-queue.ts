import { BitloomError, rethrow } from '../../../core/errors.js';

/** Admits calls until it is closed, and knows when the last of them has ended. */
export class CallQueue {
  private readonly ordered: boolean;
  private active = 0;
  /** Calls that wait for the one before, if `ordered`. */
  private readonly waiting: (() => void)[] = [];
  private refusal: string | undefined;
  private onIdle: () => void;

  constructor(ordered: boolean, onIdle: () => void) {
    this.ordered = ordered;
    this.onIdle = onIdle;
  }

  get idle(): boolean {
    return this.active === 0;
  }

  /** `onFailure` runs before the next call starts. */
  async run<T>(work: () => T | Promise<T>, onFailure: () => void): Promise<T> {
    if (this.refusal !== undefined) throw new BitloomError('invalid', this.refusal);
    if (this.active++ > 0 && this.ordered) await new Promise<void>((resume) => this.waiting.push(resume));
    try {
      return await work();
    } catch (error) {
      onFailure();
      rethrow(error);
    } finally {
      if (--this.active === 0) this.onIdle();
      this.waiting.shift()?.();
    }
  }

  /** Later calls fail with the message `refusal`. Call it once. */
  async close(refusal: string): Promise<void> {
    this.refusal = refusal;
    if (this.active === 0) return;
    await new Promise<void>((resolve) => {
      this.onIdle = resolve;
    });
  }
}
