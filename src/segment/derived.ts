import { Slot } from './cache.js';

/** The version that a value would be made for, and what making it would cost. */
export interface Quote<Version> {
  readonly version: Version;
  readonly price: number;
}

/**
 * A cached value that is computed from one version of some data, and is wasted if that data soon changes. So it is
 * built only once the time lost without it equals the time to build it. That costs at most twice as much as the best
 * choice in hindsight.
 */
export class Derived<Version, T> {
  private readonly slot = new Slot<T>();
  private readonly holds: (madeFor: Version, now: Version) => boolean;
  private madeFor: Version | undefined;
  private account: { readonly version: Version; unpaid: number } | undefined;

  /** `holds` says whether a value made for one version is right for another. By default they must be the same. */
  constructor(holds: (madeFor: Version, now: Version) => boolean = Object.is) {
    this.holds = holds;
  }

  get(now: Version): T | undefined {
    return this.madeFor !== undefined && this.holds(this.madeFor, now) ? this.slot.get() : undefined;
  }

  /**
   * Records the time that one use lost without the value, in the same unit as the price. Once the losses reach the
   * price, this returns the version to build the value for, to one caller only until `reopen`. `quote` gives undefined
   * if no value can be built yet.
   */
  charge(now: Version, cost: number, quote: () => Quote<Version> | undefined): Version | undefined {
    if (!this.account || !this.holds(this.account.version, now)) {
      const quoted = quote();
      this.account = quoted && { version: quoted.version, unpaid: quoted.price };
    }
    const { account } = this;
    if (!account) return undefined;
    account.unpaid -= cost;
    if (account.unpaid > 0) return undefined;
    account.unpaid = Infinity;
    return account.version;
  }

  /**
   * Starts counting losses afresh, so that the value can be built again. Do not call it for a version that can never
   * have one.
   */
  reopen(version: Version): void {
    if (this.account?.version === version) this.account = undefined;
  }

  /** The slot to put a version's value in, at once. */
  slotFor(version: Version): Slot<T> {
    this.madeFor = version;
    return this.slot;
  }
}
