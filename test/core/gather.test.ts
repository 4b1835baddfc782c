import { expect, test } from 'vitest';
import { listBits } from '../../src/core/bits.js';
import { DOUBLE, TEXT } from '../../src/core/values/types.js';
import { numberRange } from '../../src/core/vectors/number-range.js';
import { sliceVector, valuesOf } from '../../src/core/vectors/vector.js';
import { vectorOf } from '../../src/core/vectors/vector-builder.js';
import { allocateNew, concatVectors, expandDictionary, gatherVector } from '../../src/core/vectors/vector-ops.js';
import { currentMachine } from '../../src/core/wasm/machine.js';

const machine = currentMachine();
const GUARD = 0xa5;

/** Arrays past 2^31 in the memory of kernels, with no padding but a guard after each. */
function highMemory() {
  let top = 3 * 2 ** 30;
  const guards = [];
  const allocate = (type, length) => {
    const array = new type(machine.buffer, top, length);
    guards.push(top + array.byteLength);
    machine.bytes.fill(GUARD, top, top + array.byteLength + 1);
    top += 8 * Math.ceil((array.byteLength + 1) / 8);
    return array;
  };
  return { allocate, isIntact: () => guards.every((at) => machine.bytes[at] === GUARD) };
}

const scatter = (i) => Math.imul(i + 1, 0x9e37_79b1) >>> 8;
const listOf = (length, valueAt) => Array.from({ length }, (_, i) => valueAt(scatter(i)));
const textOf = (n) => (n % 11 === 0 ? null : `${n}é`.repeat(n % 7));
const numbers = (type, values) => ({ kind: 'number', length: values.length, nulls: null, values: type.from(values) });

const SOURCES = {
  bytes: (length) => [
    numbers(
      Uint8Array,
      listOf(length, (n) => n),
    ),
    DOUBLE,
  ],
  shorts: (length) => [
    numbers(
      Uint16Array,
      listOf(length, (n) => n),
    ),
    DOUBLE,
  ],
  ints: (length) => [
    numbers(
      Int32Array,
      listOf(length, (n) => 1000 - n),
    ),
    DOUBLE,
  ],
  floats: (length) => [
    vectorOf(
      listOf(length, (n) => (n % 5 ? n / 8 : null)),
      DOUBLE,
    ),
    DOUBLE,
  ],
  text: (length) => [sliceVector(vectorOf(listOf(length + 3, textOf), TEXT), 3, length + 3), TEXT],
};

test.each(Object.keys(SOURCES))('gathers %s wherever the source and the result lie', (name) => {
  for (const [length, count] of [
    [9, 5],
    [9, 17_000],
    [20_000, 100],
    [20_000, 17_000],
  ]) {
    const [outside, type] = SOURCES[name](length);
    const values = valuesOf(outside, type);
    const rows = Int32Array.from(listOf(count, (n) => (n % 13 ? n % length : -1)));
    const expected = JSON.stringify(Array.from(rows, (row) => values[row] ?? null));
    const { allocate, isIntact } = highMemory();
    for (const source of [outside, concatVectors([outside], type, allocate)]) {
      for (const target of [allocateNew, allocate])
        expect(JSON.stringify(valuesOf(gatherVector(source, rows, count, target), type))).toBe(expected);
    }
    expect(isIntact()).toBe(true);
  }
});

test('joins vectors of several widths, and finds their range', () => {
  const parts = ['bytes', 'shorts', 'ints', 'floats'].map((name) => SOURCES[name](17_000)[0]);
  for (const count of [2, 3, 4]) {
    const values = parts.slice(0, count).flatMap((part) => valuesOf(part, DOUBLE));
    const joined = concatVectors(parts.slice(0, count), DOUBLE, highMemory().allocate);
    expect(valuesOf(joined, DOUBLE).join()).toBe(values.join());
    const sorted = Float64Array.from(values.filter((value) => value !== null)).sort();
    expect(numberRange([joined])).toEqual({ min: sorted[0], max: sorted.at(-1), whole: count < 4 });
  }
});

test('expands a dictionary, leaving NULLs empty', () => {
  const entries = ['', 'a', 'sixteen bytes...', 'more than sixteen bytes'];
  const codes = Uint8Array.from(listOf(17_000, (n) => n % 4));
  const nulls = Uint8Array.from(listOf(17_000, (n) => n % 3 === 0));
  const vector = { kind: 'dictionary', length: codes.length, nulls, codes, dictionary: vectorOf(entries, TEXT) };
  const expected = Array.from(codes, (code, row) => (nulls[row] ? null : entries[code]));
  const expanded = expandDictionary(vector);
  expect(valuesOf(expanded, TEXT)).toEqual(expected);
  expect(expanded.bytes.length).toBe(expected.join('').length);
});

test('refuses to gather more text than offsets can hold', () => {
  const vector = vectorOf(['x'.repeat(1 << 20)], TEXT);
  expect(() => gatherVector(vector, new Int32Array(5000), 5000)).toThrow('over 2 GiB');
});

test('lists bits from any least value', () => {
  const words = Int32Array.of(1 | (1 << 31), 0, 2);
  expect([...listBits(words, -1, new Int32Array(3))]).toEqual([-1, 30, 64]);
  expect([...listBits(words, 2 ** 40, new Float64Array(3))]).toEqual([0, 31, 65].map((bit) => 2 ** 40 + bit));
});
