import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { failure, lines, temporaryDatabase } from '../support/databases.js';
import { rounds, SEED } from '../support/rounds.js';

const QUERIES = rounds(300);

const bits = (type: string, width: bigint) => ({ type, min: -(2n ** (width - 1n)), max: 2n ** (width - 1n) - 1n });
const digits = (count: bigint) => ({ type: `DECIMAL(${count},0)`, min: 1n - 10n ** count, max: 10n ** count - 1n });
const LARGEINT = bits('LARGEINT', 128n);
const TARGETS = [bits('INT', 32n), bits('BIGINT', 64n), LARGEINT, ...[15n, 16n, 23n, 38n].map(digits)];
const EDGES = [0n, 2n ** 52n, 2n ** 53n, 2n ** 62n, ...TARGETS.map(({ max }) => max)];

const OPERATIONS = Object.entries({
  '+': (a: bigint, b: bigint) => a + b,
  '-': (a: bigint, b: bigint) => a - b,
  '*': (a: bigint, b: bigint) => a * b,
  '/': (a: bigint, b: bigint) => a / b,
  '%': (a: bigint, b: bigint) => a % b,
});

test('arithmetic and casts near the edges of types give what bigint does, or fail just when it does not fit', async () => {
  const random = new RandomSequence(SEED, 'edges');
  const db = await temporaryDatabase('', { threads: 1 });
  const fits = (value: bigint, { min, max } = LARGEINT) => value >= min && value <= max;
  const near = (edge: bigint): bigint => {
    const value = edge + BigInt(random.between(-3, 3));
    return value !== 0n && fits(value) ? value : near(edge);
  };
  for (let at = 0; at < QUERIES; at++) {
    const left = random.pick(EDGES) * random.pick([1n, -1n]);
    const right = random.pick([0n, left, -left, random.pick(EDGES)]);
    const pairs = Array.from({ length: 3 }, () => [near(left), near(right)]);
    const [[operator, compute], target] = [random.pick(OPERATIONS), random.pick(TARGETS)];
    const rows = pairs.map((pair) => `(${pair.map((value) => `'${value}'::LARGEINT`)})`);
    const sql = `SELECT DISTINCT (a ${operator} b)::${target.type} FROM (VALUES ${rows}) v (a, b) ORDER BY 1`;
    const results = [...new Set(pairs.map(([a, b]) => compute(a, b)))].sort((a, b) => Number(a - b));
    if (results.every((result) => fits(result, target))) expect(await lines(db, sql), sql).toEqual(results.map(String));
    else expect((await failure(db.query(sql))).sqlState, sql).toBe('22003');
  }
});
