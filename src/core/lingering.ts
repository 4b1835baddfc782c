const IDLE_MS = 2000;

/** Working memory that is kept from one task to the next, and let go once the work has stopped for a while. */
export class Lingering<T> {
  private readonly make: () => T;
  private held: { readonly value: T; readonly timer: NodeJS.Timeout } | undefined;

  constructor(make: () => T) {
    this.make = make;
  }

  get(): T {
    this.held ??= { value: this.make(), timer: setTimeout(() => this.release(), IDLE_MS).unref() };
    this.held.timer.refresh();
    return this.held.value;
  }

  release(): void {
    clearTimeout(this.held?.timer);
    this.held = undefined;
  }
}
