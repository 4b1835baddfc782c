import { BIGINT, DOUBLE, INT, LARGEINT, type SqlType, TEXT } from '../../src/core/values/types.js';
import { range, setOfValues, union, type ValueSet } from '../../src/core/values/value-set.js';
import { compareScalars, exact, type Scalar, type Value } from '../../src/core/values/values.js';
import { vectorOf } from '../../src/core/vectors/vector-builder.js';
import { allocateNew } from '../../src/core/vectors/vector-ops.js';
import type { ValueRows } from '../../src/index/bitmap/value-rows.js';
import { allPages } from '../../src/segment/rows/pages.js';
import { RowSet } from '../../src/segment/rows/row-set.js';
import { SegmentWriter } from '../../src/segment/write/segment-writer.js';

/** Whole numbers below a limit, from a seed. Big tables are too slow to draw value by value from fast-check. */
export function seeded(seed: number) {
  let state = seed | 0;
  return (limit: number) => {
    state = (state + 0x9e3779b9) | 0;
    const once = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const twice = Math.imul(once ^ (once >>> 15), 0x735a2d97);
    return Math.floor((((twice ^ (twice >>> 15)) >>> 0) / 2 ** 32) * limit);
  };
}
export type Random = ReturnType<typeof seeded>;

/** A type, and an ascending value for each code. */
export interface Kind {
  readonly type: SqlType;
  value(code: number): Scalar;
}

const TOP_CODE = 2 ** 20;
const ENDINGS = ['', 'a', 'é', '\uffee', '😀'];

export const KINDS: Record<string, Kind> = {
  int: { type: INT, value: (code) => code * 3 - 1000 },
  sparse: { type: BIGINT, value: (code) => code * code * 4001 - 2 ** 40 },
  wide: { type: LARGEINT, value: (code) => exact(BigInt(code - 3) ** 3n * 2n ** 50n) },
  double: {
    type: DOUBLE,
    value: (code) => ({ 0: -Infinity, [TOP_CODE - 1]: Infinity, [TOP_CODE]: Number.NaN })[code] ?? (code - 4) / 8,
  },
  text: {
    type: TEXT,
    value: (code) => (code === 0 ? '' : `${Math.floor(code / 5)}`.padStart(6, '0') + ENDINGS[code % 5]),
  },
};

export const NULL_CODE = -1;

/** How a column's codes are spread. Between them they give every kind of container, and of stored value. */
export const SHAPES: Record<string, (random: Random, row: number) => number> = {
  few: (random) => random(7),
  nearArrayLimit: (random) => random(16),
  fifty: (random) => random(50),
  nearFrequent: (random) => random(256),
  many: (random) => random(3000),
  nearlyUnique: (random) => random(100_000),
  sorted: (_, row) => row >>> 6,
  runs: (_, row) => (row >>> 12) % 9,
  skewed: (random) => random(2 ** random(13)),
  extremes: (random) => [0, 1, 4, TOP_CODE - 1, TOP_CODE][random(5)],
  constant: () => 5,
};

export interface ModelColumn extends Kind {
  readonly codes: Int32Array;
  readonly values: Value[];
}

export function pick<T>(random: Random, items: readonly T[]): T {
  return items[random(items.length)];
}

export function modelColumn(kind: Kind, codes: Int32Array): ModelColumn {
  const known = new Map<number, Value>([[NULL_CODE, null]]);
  for (const code of codes) if (!known.has(code)) known.set(code, kind.value(code));
  return { ...kind, codes, values: Array.from(codes, (code) => known.get(code) as Value) };
}

export function randomColumn(random: Random, rows: number, kind: Kind, shape = pick(random, Object.values(SHAPES))) {
  const nullsInThousand = pick(random, [0, 0, 0, 0, 1, 1, 300, 300, 999]);
  const codes = new Int32Array(rows).map((_, row) => (random(1000) < nullsInThousand ? NULL_CODE : shape(random, row)));
  return modelColumn(kind, codes);
}

/** Values of a column, both as the engine takes them and as a test of the model's codes. */
export function randomSet(
  random: Random,
  { codes, value }: ModelColumn,
): { set: ValueSet; has(code: number): boolean } {
  const someCode = () => Math.min(TOP_CODE, Math.max(0, codes[random(codes.length)] + pick(random, [0, 0, 0, 1, -1])));
  if (random(2) === 0) {
    const points = new Set(Array.from({ length: pick(random, [1, 1, 2, 5, 40, 700]) }, someCode));
    return { set: setOfValues([...points].map(value)), has: (code) => points.has(code) };
  }
  const spans = Array.from({ length: pick(random, [1, 1, 1, 3]) }, () => {
    const [low, high] = [someCode(), someCode()].sort((a, b) => a - b);
    const [lowOpen, highOpen] = low === high ? [0, 0] : [random(2), random(2)];
    const [hasLow, hasHigh] = [random(4) > 0, random(4) > 0];
    return {
      range: range(hasLow ? value(low) : null, hasLow && !lowOpen, hasHigh ? value(high) : null, hasHigh && !highOpen),
      first: hasLow ? low + lowOpen : 0,
      last: hasHigh ? high - highOpen : TOP_CODE,
    };
  });
  return {
    set: union(spans.map((span) => [span.range])),
    has: (code) => spans.some(({ first, last }) => code >= first && code <= last),
  };
}

export function segmentBytes(columns: readonly ModelColumn[]): Uint8Array {
  const writer = new SegmentWriter(columns.map(({ type }, id) => ({ id, type })));
  writer.append({
    length: columns[0].codes.length,
    columns: columns.map(({ values, type }) => vectorOf(values, type)),
  });
  return writer.finish();
}

export function rowsWhere(rows: number, passes: (row: number) => boolean): Int32Array {
  const found: number[] = [];
  for (let row = 0; row < rows; row++) if (passes(row)) found.push(row);
  return Int32Array.from(found);
}

export function rowsOfMatches(matches: ValueRows): Int32Array {
  const { file, rows } = matches.index;
  const set = RowSet.ofPages(file.machine, allPages(rows), rows);
  matches.narrow(set);
  const found = set.list(set.pages, set.count(), 0, allocateNew);
  set.release();
  return found;
}

export function sameRows(a: Int32Array, b: Int32Array): boolean {
  return Buffer.from(a.buffer, a.byteOffset, a.byteLength).equals(Buffer.from(b.buffer, b.byteOffset, b.byteLength));
}

/** Each value among the rows with its count, ascending, NULL last. */
export function tally({ values }: ModelColumn, rows: Int32Array): [Value, number][] {
  const counts = new Map<Value, number>();
  for (const row of rows) counts.set(values[row], (counts.get(values[row]) ?? 0) + 1);
  return [...counts].sort(([a], [b]) => (a === null ? 1 : b === null ? -1 : compareScalars(a, b)));
}
