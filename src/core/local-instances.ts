interface LocalInstance {
  close?(): void;
}

/** One instance of each class, made for its owner at first use. Upper layers keep their state in a lower one this way. */
export class LocalInstances<Owner> {
  private readonly owner: Owner;
  private readonly byClass = new Map<unknown, LocalInstance>();

  constructor(owner: Owner) {
    this.owner = owner;
  }

  get<T extends object>(kind: new (owner: Owner) => T): T {
    let instance = this.byClass.get(kind) as T | undefined;
    if (!instance) {
      instance = new kind(this.owner);
      this.byClass.set(kind, instance);
    }
    return instance;
  }

  /** Closes the newest first, since it may use those that were made before it. */
  close(): void {
    for (const instance of [...this.byClass.values()].reverse()) instance.close?.();
    this.byClass.clear();
  }
}
