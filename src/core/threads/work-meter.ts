// No timer or message can interrupt a running loop, so work whose length the user controls says how much it is about
// to do, and whoever started it gets regular chances to stop it. Amounts are rough nanoseconds, not read from a clock.

/** Whoever started the synchronous work that this thread is doing. */
export interface Supervisor {
  /** Throws if the work should stop. */
  checkpoint(): void;
  /** Throws if there is no room for one value of this size. */
  requireRoom?(bytes: number): void;
}

/** What a text function typically spends on one character. */
export const CHARACTER_COST = 10;

const CHECK_INTERVAL = 8_000_000;

const meter = { untilCheck: CHECK_INTERVAL, supervisor: undefined as Supervisor | undefined };

/** Announces work that is about to be done. It may throw, so leave nothing half changed. */
export function spend(nanoseconds: number): void {
  meter.untilCheck -= nanoseconds;
  if (meter.untilCheck >= 0) return;
  // The meter is reset only after the checkpoint, so work that swallows the checkpoint's error soon meets it again.
  meter.supervisor?.checkpoint();
  meter.untilCheck = CHECK_INTERVAL;
}

/** Announces one large value that is about to be built. */
export function requireRoom(bytes: number): void {
  meter.supervisor?.requireRoom?.(bytes);
}

/** Runs `work` under a supervisor, up to its first `await`. */
export function supervised<T>(supervisor: Supervisor, work: () => T, firstCheck = CHECK_INTERVAL): T {
  const { supervisor: outer, untilCheck } = meter;
  meter.supervisor = supervisor;
  meter.untilCheck = firstCheck;
  try {
    return work();
  } finally {
    meter.supervisor = outer;
    meter.untilCheck = untilCheck - (firstCheck - Math.max(meter.untilCheck, 0));
  }
}

const GIVEN_UP = Symbol('given up');

const GIVES_UP: Supervisor = {
  checkpoint(): never {
    throw GIVEN_UP;
  },
};

/** For work that can be done without, or done elsewhere. Undefined if it would spend more than `allowance`. */
export function attempt<T>(allowance: number, work: () => T): T | undefined {
  // Earlier attempts may have used up the outer supervisor's interval.
  spend(0);
  try {
    return supervised(GIVES_UP, work, allowance);
  } catch (error) {
    if (error === GIVEN_UP) return undefined;
    throw error;
  }
}
