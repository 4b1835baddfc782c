// Random tests are seeded and short. To search further: BITLOOM_SEED=7 BITLOOM_ROUNDS=20 npm test

export const SEED = Number(process.env.BITLOOM_SEED ?? 1);

const MULTIPLE = Number(process.env.BITLOOM_ROUNDS ?? 1);

/** How many rounds a random test makes, given how many it makes by default. */
export function rounds(usual: number): number {
  return Math.ceil(usual * MULTIPLE);
}

/** Whether to make one of many like trials, of which a default run makes one in `stride`. The seed picks which. */
export function isSampled(trial: number, stride: number): boolean {
  return MULTIPLE >= stride || (trial + SEED) % stride === 0;
}
