import { describe, expect, test } from 'vitest';
import type { ThreadContext } from '../../src/core/threads/tasks.js';
import type { ArrayType } from '../../src/core/vectors/vector.js';
import { type Allocate, allocateNew } from '../../src/core/vectors/vector-ops.js';
import { HeapStack } from '../../src/core/wasm/machine.js';
import { MAX_WIDTH, pack, paddedLength } from '../../src/segment/encoding/bit-packing.js';
import { DOUBLE_DECODERS, INT_DECODERS } from '../../src/segment/encoding/decode-kernels.js';
import { decodeNumbers, makeArray, pickInto } from '../../src/segment/encoding/decode-numbers.js';
import { encodeFloats, encodeIntegers, scaleFloats } from '../../src/segment/encoding/encode-numbers.js';
import type { NumberLayout } from '../../src/segment/encoding/layout.js';
import { testNumbers } from '../../src/segment/encoding/test-numbers.js';
import { SealedFile } from '../../src/segment/files/sealed-file.js';
import { SealedWriter } from '../../src/segment/files/sealed-writer.js';
import { OPERATION } from '../../src/segment/rows/kernels.js';
import { PAGE_ROWS } from '../../src/segment/segment.js';
import { SEGMENT_FORMAT } from '../../src/segment/segment-format.js';
import { pick, type Random, seeded } from '../index/support.js';
import { expectRows, randomFlags, setOfFlags } from './row-models.js';
import { firstDifference, testContext } from './support.js';

interface Stored {
  file: SealedFile;
  layout: NumberLayout;
  values: Float64Array;
}

/** Ones lie on both sides of the values, which start at any word of a block. */
function store(
  context: ThreadContext,
  random: Random,
  values: Float64Array,
  encode: (writer: SealedWriter, padded: Float64Array, count: number) => NumberLayout,
): Stored {
  const padded = new Float64Array(paddedLength(values.length));
  padded.set(values);
  const writer = new SealedWriter(SEGMENT_FORMAT);
  writer.append(new Int32Array(random(1100)).fill(-1));
  const layout = encode(writer, padded, values.length);
  writer.append(new Int32Array(8).fill(-1));
  const memory = writer.finish(null);
  return { file: new SealedFile(context, { name: 'n', size: memory.length, memory }, SEGMENT_FORMAT), layout, values };
}

function storePacked(context: ThreadContext, random: Random, count: number, width: number, base: number, step: number) {
  const top = 2 ** width - 1;
  const values = new Float64Array(count).map(() => base + step * (random(4) ? random(top + 1) : random(2) * top));
  return store(context, random, values, (writer, padded) => {
    return { kind: 'packed', word: writer.append(pack(padded, count, width, base, step)) / 4, width, base, step };
  });
}

function typesHolding(values: Float64Array): ArrayType[] {
  const types = [Uint8Array, Uint16Array, Int32Array, Float64Array] as ArrayType[];
  return types.filter((type) => {
    const copy = new type(values.length);
    copy.set(values);
    return firstDifference(copy, values) < 0;
  });
}

const GUARD = 0x5a;

/** Reads into the kernels' own memory too, where the next array must come to no harm. */
function expectRead({ file }: Stored, expected: Float64Array, label: string, read: (allocate: Allocate) => never) {
  expect(firstDifference(read(allocateNew), expected), label).toBe(-1);
  const { machine } = file;
  machine.local(HeapStack).frame((stack) => {
    let next = new Uint8Array(0);
    const inPlace = read((type, length) => {
      const array = new type(machine.buffer, stack.push(length * type.BYTES_PER_ELEMENT), length);
      next = new Uint8Array(machine.buffer, stack.push(256), 256).fill(GUARD);
      return array;
    });
    expect(firstDifference(inPlace, expected), `${label}, in place`).toBe(-1);
    expect(new Set(next), label).toEqual(new Set([GUARD]));
  });
  expect(machine.scratch.used).toBe(0);
}

function expectDecodes(stored: Stored, random: Random, label: string, types = typesHolding(stored.values)) {
  const { file, layout, values } = stored;
  const { machine } = file;
  const { length } = values;
  for (const type of types) {
    // Picks come first, so that they find the pool empty.
    for (const count of [1, 3, 2 + (length >> 6), 2 + (length >> 3)]) {
      const rows = new Int32Array(count).map((_, i) => [length - 1, 0][i] ?? random(length)).sort();
      const origin = random(16) * PAGE_ROWS;
      const expected = Float64Array.from(rows, (row) => values[row]);
      expectRead(stored, expected, `${label}: ${count} picks as ${type.name}`, (allocate) =>
        makeArray(machine, type, count, allocate, (kind, out) => {
          const picks = { rows: machine.scratch.push(4 * count), count, origin };
          new Int32Array(machine.buffer, picks.rows, count).set(rows.map((row) => row + origin));
          if (!pickInto(file, layout, length, picks, kind, out, false))
            pickInto(file, layout, length, picks, kind, out);
        }),
      );
    }
    expectRead(stored, values, `${label} as ${type.name}`, (allocate) =>
      decodeNumbers(file, layout, length, type, allocate),
    );
  }
}

/** The intervals' ends are at values, or next to them. */
function expectTests({ file, layout, values }: Stored, random: Random, label: string, areWhole = true) {
  const { length } = values;
  const sorted = values.filter((value) => !Number.isNaN(value)).sort();
  const [min, max] = [sorted[0], sorted[sorted.length - 1]];
  const kind = areWhole && min >= -(2 ** 31) && max < 2 ** 31 ? INT_DECODERS : DOUBLE_DECODERS;
  const someEnd = () => pick(random, [min, max, sorted[random(sorted.length)], sorted[random(sorted.length)]]);
  for (let count = 1; count <= 4; count++) {
    const ends = Array.from({ length: 2 * count }, () => Math.max(min, Math.min(max, someEnd() + random(3) - 1)));
    ends.sort((a, b) => a - b);
    const passes = (value: number) => ends.some((low, i) => i % 2 === 0 && value >= low && value <= ends[i + 1]);
    const isAnd = random(2) === 0;
    const flags = randomFlags(random, length);
    const rows = setOfFlags(file.machine, flags);
    testNumbers(isAnd ? OPERATION.and : OPERATION.andNot, rows, 0, file, layout, length, kind, ends);
    expectRows(
      rows,
      flags.map((flag, row) => flag && +(passes(values[row]) === isAnd)),
      `${label}: ${ends}`,
    );
    rows.release();
  }
}

describe.each(Array.from({ length: MAX_WIDTH + 1 }, (_, width) => width))('fields of %d bits', (width) => {
  const scales = [
    [0, 1],
    [-(2 ** 31), width < 30 ? 3 : 1],
    [-(2 ** 40), 1000],
  ];

  test('are unpacked, gathered and tested', () => {
    const { context } = testContext();
    const random = seeded(width);
    for (const [base, step] of scales) {
      for (const count of [1, pick(random, [15, 16, 17, 63, 1023, 1024, 1025]), 3000 + random(3000)]) {
        const stored = storePacked(context, random, count, width, base, step);
        const label = `${count} from ${base} by ${step}`;
        expectDecodes(stored, random, label);
        expectTests(storePacked(context, random, count, width, base, step), random, label);
      }
    }
  });

  test('are tested and unpacked in a whole page', () => {
    const random = seeded(width);
    const stored = storePacked(testContext().context, random, PAGE_ROWS, width, -(2 ** 31), 1);
    expectTests(stored, random, 'a page');
    expectDecodes(stored, random, 'a page', [Int32Array]);
  });
});

/** The kinds of a layout and of those in it, apart from the packed ones that all end in. */
function outline(layout: NumberLayout): string {
  const inner = Object.values(layout).filter((part) => typeof part === 'object' && part.kind !== 'packed');
  return layout.kind + (inner.length > 0 ? `(${inner.map(outline).join(' ')})` : '');
}

type Shape = (random: Random, row: number, last: number) => number;

const MICROSECONDS = 1_700_000_000_000_000;
const SAFE = Number.MAX_SAFE_INTEGER;
const SPECIAL = [Number.NaN, Infinity, -Infinity, -0, 0, Number.MIN_VALUE, -Number.MAX_VALUE, 0.1];

const INTEGERS: [name: string, outline: RegExp, shape: Shape][] = [
  ['a steady climb', /^delta$/, (_, row) => 7 * row - 1000],
  ['a walk', /^delta$/, (random, _, last) => last + random(9) - 4],
  ['a climb by the widest short deltas', /^delta$/, (random, _, last) => last + 3 * random(4096) + 1],
  ['a walk in steps of nearly 2^16', /^delta$/, (random, _, last) => last + 65_521 * (random(3) - 1)],
  ['a fall through all of int32', /^delta$/, (random, row) => 2 ** 31 - 1 - row * 65_000 - random(9)],
  ['times over some hours', /^delta\(split\(runs/, (random, row) => MICROSECONDS + row * 500_000 + random(999)],
  ['times over a year', /^delta\(split/, (random, row) => MICROSECONDS + row * 480_000_000 + random(999)],
  ['negative times', /^delta\(split\(runs/, (random, row) => row * 200_000 + random(999) - MICROSECONDS],
  ['short runs', /^runs$/, (random, _, last) => (random(12) ? last : random(250))],
  ['long runs', /^runs/, (random, _, last) => (random(5000) ? last : random(60_000))],
  ['runs that climb', /^runs\(delta/, (_, row) => (row >> 5) * 1001],
  ['runs of wide values', /^runs\(split/, (random, _, last) => (random(40) ? last : random(SAFE) - 2 ** 52)],
  ['a few far apart', /^dictionary$/, (random) => random(9) ** 5],
  ['a few wide values', /^dictionary\(split/, (random) => random(300) ** 6 - 2 ** 45],
  ['any safe integers', /^split/, (random) => (random(2) ? 1 : -1) * (random(9) ? 1 + random(SAFE) : SAFE)],
  ['wide steps across all safe integers', /./, (random) => (random(2001) - 1000) * 9_007_199_254_739 + 1],
];

const FLOATS: typeof INTEGERS = [
  ['prices', /^scaled$/, (random) => (random(1e6) - 5e5) / 100],
  ['whole doubles that climb', /^scaled\(delta/, (random, row) => row * 100 + random(3)],
  ['a few rates', /^scaled\(dictionary/, (random) => random(7) ** 6 / 1000],
  ['any doubles', /^bits/, (random) => (random(4) ? (random(SAFE) - 2 ** 52) / 7e9 : pick(random, SPECIAL))],
  ['runs of special doubles', /^bits\(runs/, (random, _, last) => (random(99) ? last : pick(random, SPECIAL))],
];

const encodeDoubles: typeof encodeIntegers = (out, values, count) =>
  encodeFloats(out, values as Float64Array, count, scaleFloats(values as Float64Array, new Float64Array(count)));

const encodeInts: typeof encodeIntegers = (out, values, count) => encodeIntegers(out, new Int32Array(values), count);

const SMALL_INTEGERS: typeof INTEGERS = [
  ...INTEGERS.filter(([name]) => !/times|wide values|safe|all of int32/.test(name)),
  ['any 32 bits', /^packed$/, (random) => random(2 ** 32) - 2 ** 31],
  ['wide steps across 32 bits', /^packed$/, (random) => (random(2001) - 1000) * 2_147_483 + 1],
];

describe.each([
  [encodeIntegers, INTEGERS],
  [encodeInts, SMALL_INTEGERS],
  [encodeDoubles, FLOATS],
])('layouts %#', (encode, shapes) => {
  test.each(shapes)('%s', (name, expected, shape) => {
    const { context } = testContext();
    const random = seeded(name.length);
    const areWhole = encode !== encodeDoubles;
    for (const count of [PAGE_ROWS, 20_001, 1025, 65, 2]) {
      const values = new Float64Array(count);
      for (let row = 0; row < count; row++) values[row] = shape(random, row, values[row - 1] ?? 0);
      const stored = store(context, random, values, encode);
      if (count === PAGE_ROWS) expect(outline(stored.layout)).toMatch(expected);
      expectDecodes(stored, random, `${count} values`, areWhole ? undefined : [Float64Array]);
      expectTests(stored, random, `${count} values`, areWhole);
    }
  });
});
