interface LocalInstance {
  close?(): void;
}

/**
 * Holds one instance of each class, made at first use. This lets an owner keep state for layers that it cannot import.
 */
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
