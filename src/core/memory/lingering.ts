const IDLE_MS = 2000;

/** Working memory that is kept from one task to the next, and let go once the work has stopped for a while. */
export class Lingering<T> {
  private readonly make: () => T;
  private readonly free: ((value: T) => void) | undefined;
  private held: { readonly value: T; readonly timer: NodeJS.Timeout } | undefined;

  /** `free` is for a value that the garbage collector cannot take back. */
  constructor(make: () => T, free?: (value: T) => void) {
    this.free = free;
    this.make = make;
  }

  get(): T {
    this.held ??= { value: this.make(), timer: setTimeout(() => this.release(), IDLE_MS).unref() };
    this.held.timer.refresh();
    return this.held.value;
  }

  release(): void {
    clearTimeout(this.held?.timer);
    if (this.held) this.free?.(this.held.value);
    this.held = undefined;
  }
}
