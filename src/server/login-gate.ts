import { isIPv6 } from 'node:net';

/** Enough for slips of the hand. */
export const FREE_FAILURES = 5;
export const FORGET_MILLISECONDS = 15 * 60_000;
export const MAX_ORIGINS = 10_000;

interface Failures {
  count: number;
  /** A reading of `performance.now()`. */
  latest: number;
  paused: boolean;
  /** The checks that wait for the pause to end, oldest first. */
  readonly waiting: Set<() => void>;
}

/**
 * Limits how fast one origin can guess the password, over all its connections and both protocols. What waits is the
 * check, not just the refusal: if a right password were let in at once, silence would tell a guesser all it needs.
 * No origin is ever turned away, and a right password delays nobody.
 */
export class LoginGate {
  private readonly pause: number;
  /** In order of their latest failure. */
  private readonly origins = new Map<string, Failures>();

  /** After its free failures, each one stops an origin's checks for `pause` milliseconds. */
  constructor(pause: number) {
    this.pause = pause;
  }

  /** How many logins wait their turn. */
  get waiting(): number {
    let count = 0;
    for (const { waiting } of this.origins.values()) count += waiting.size;
    return count;
  }

  /** Runs `isRight` now, unless the address has to wait its turn. */
  checkNow(address: string | undefined, isRight: () => boolean): boolean | undefined {
    if (this.origins.size > 0 && this.origins.get(originOf(address))?.paused) return undefined;
    if (isRight()) return true;
    this.noteFailure(originOf(address));
    return false;
  }

  /** Runs `isRight` in the address's turn. A client that is `gone` gives up its place, and is refused unchecked. */
  async check(address: string | undefined, isRight: () => boolean, gone: AbortSignal): Promise<boolean> {
    if (gone.aborted) return false;
    const verdict = this.checkNow(address, isRight);
    if (verdict !== undefined) return verdict;
    const { waiting } = this.origins.get(originOf(address)) as Failures;
    return new Promise((resolve) => {
      const leave = (): void => {
        waiting.delete(takeTurn);
        resolve(false);
      };
      const takeTurn = (): void => {
        gone.removeEventListener('abort', leave);
        resolve(this.check(address, isRight, gone));
      };
      waiting.add(takeTurn);
      gone.addEventListener('abort', leave, { once: true });
    });
  }

  private noteFailure(origin: string): void {
    const now = performance.now();
    const failures = this.origins.get(origin) ?? { count: 0, latest: now, paused: false, waiting: new Set() };
    failures.count = now - failures.latest < FORGET_MILLISECONDS ? failures.count + 1 : 1;
    failures.latest = now;
    this.origins.delete(origin);
    this.origins.set(origin, failures);
    if (this.origins.size > MAX_ORIGINS) this.origins.delete(this.origins.keys().next().value as string);
    if (failures.count <= FREE_FAILURES || this.pause === 0) return;
    failures.paused = true;
    setTimeout(() => resume(failures), this.pause).unref();
  }
}

function resume(failures: Failures): void {
  failures.paused = false;
  for (const takeTurn of failures.waiting) {
    if (failures.paused) return;
    failures.waiting.delete(takeTurn);
    takeTurn();
  }
}

/** An IPv4 address, or the first half of an IPv6 one, since one machine is free to choose the second. */
function originOf(address = ''): string {
  if (!isIPv6(address) || address.includes('.')) return address;
  const [head, tail = []] = address.split('::').map((half) => (half === '' ? [] : half.split(':')));
  return [...head, ...new Array(8 - head.length - tail.length).fill('0'), ...tail].slice(0, 4).join(':');
}
