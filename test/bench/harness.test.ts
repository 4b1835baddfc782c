import { expect, test } from 'vitest';
import { difference } from '../../bench/harness/answers.js';
import { groupVerdict, meanRatio, verdict } from '../../bench/harness/results.js';
import { QUICK_EFFORT, timeContenders } from '../../bench/harness/timing.js';

test('answers agree across engines despite row order, trailing zeros and the last digits of doubles', () => {
  expect(
    difference(
      [
        { a: '17.50', b: 0.1 + 0.2 },
        { a: '100', b: null },
      ],
      [
        [100n, null],
        ['17.5', 0.3],
      ],
    ),
  ).toBeUndefined();
});

test.each([
  [2n ** 63n, 2n ** 63n + 1n],
  [2_000_000_000, 2_000_000_001],
  ['100', '10'],
  [0.3, 0.300001],
  [[[1], [1]], [[1]]],
  [[[null]], [[0]]],
])('%s differs from %s', (a, b) => {
  expect(difference(a, b)).toBeDefined();
});

test('one wrong answer among the measured calls fails a comparison', async () => {
  let calls = 0;
  const contenders = { peer: async (n) => n, bitloom: async (n) => (++calls === 3 ? -1 : n) };
  const comparison = { name: 'echo', runs: 5, input: (random) => random.between(0, 1000), contenders };
  await expect(timeContenders(comparison, QUICK_EFFORT)).rejects.toThrow('disagree');
});

test('ratios are taken against the best peer, and losses are named', () => {
  const timed = (ours) => ({
    name: '',
    unit: 'ms',
    figures: { bitloom: { value: ours }, slow: { value: 90 }, fast: { value: 8 } },
  });
  const group = { name: '', mean: 3, measurements: [timed(1), timed(16)] };
  expect(meanRatio(group)).toBeCloseTo(2);
  expect([groupVerdict(group), verdict(timed(16))]).toEqual(['3x: MISSED', 'a loss']);
});
