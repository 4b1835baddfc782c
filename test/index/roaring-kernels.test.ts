import roaring from 'roaring';
import { describe, expect, test } from 'vitest';
import type { ThreadContext } from '../../src/core/threads/tasks.js';
import { withKernelArrays } from '../../src/core/wasm/arrays.js';
import { HeapStack, machineFor } from '../../src/core/wasm/machine.js';
import { BITMAP_FORMAT, rowIdWidth } from '../../src/index/bitmap/layout.js';
import { combineBitmap, countPackedRows, MARK_ROWS } from '../../src/index/bitmap/roaring-kernels.js';
import { pack, paddedLength } from '../../src/segment/encoding/bit-packing.js';
import { SealedFile } from '../../src/segment/files/sealed-file.js';
import { SealedWriter } from '../../src/segment/files/sealed-writer.js';
import { removeDeleted } from '../../src/segment/rows/deleted-rows.js';
import { LINE_ROWS, OPERATION, spellOut } from '../../src/segment/rows/kernels.js';
import { allPages, hasPage, pagesFor } from '../../src/segment/rows/pages.js';
import { RowSet } from '../../src/segment/rows/row-set.js';
import { MAX_SEGMENT_ROWS, PAGE_ROWS } from '../../src/segment/segment.js';
import { expectRows, randomFlags, setOfFlags } from '../segment/row-models.js';
import { firstDifference, testContext } from '../segment/support.js';
import { pick, type Random, rowsWhere, seeded } from './support.js';

const TRUTH = {
  and: (a: number, b: number) => a & b,
  andNot: (a: number, b: number) => a & ~b,
  or: (a: number, b: number) => a | b,
  xor: (a: number, b: number) => a ^ b,
};
const CHANGES = Object.keys(TRUTH) as (keyof typeof TRUTH)[];

function combined(name: keyof typeof TRUTH, a: Uint8Array, b: Uint8Array): Uint8Array {
  const [result, truth] = [new Uint8Array(a.length), TRUTH[name]];
  for (let row = 0; row < a.length; row++) result[row] = truth(a[row], b[row]);
  return result;
}

/** The flags of the lines in which `scope` has a row. */
function inLinesOf(scope: Uint8Array, flags: Uint8Array): Uint8Array {
  const result = flags.slice();
  for (let start = 0; start < flags.length; start += LINE_ROWS) {
    if (!scope.subarray(start, start + LINE_ROWS).includes(1)) result.fill(0, start, start + LINE_ROWS);
  }
  return result;
}

const rowsOf = (flags: Uint8Array) => rowsWhere(flags.length, (row) => flags[row] === 1);

function fileWith(context: ThreadContext, random: Random, piece: ArrayBufferView) {
  const writer = new SealedWriter(BITMAP_FORMAT);
  writer.append(new Int32Array(random(1100)).fill(-1));
  const offset = writer.append(piece);
  const memory = writer.finish(null);
  return { file: new SealedFile(context, { name: 'rows', size: memory.length, memory }, BITMAP_FORMAT), offset };
}

describe('a set of rows', () => {
  const sizes = [1, 63, 64, 1023, 1024, 1025, PAGE_ROWS - 1, PAGE_ROWS, PAGE_ROWS + 1, 200_000, MAX_SEGMENT_ROWS];

  test.each(sizes)('is filled, combined, copied and listed among %d rows', (size) => {
    const { context } = testContext();
    const machine = machineFor(context.memory.shared.heap);
    const random = seeded(size);
    const pages = (random(2 ** 16) | (1 << (pagesFor(size) - 1))) & allPages(size);
    const inPages = new Uint8Array(size).map((_, row) => +hasPage(pages, row >> 16));
    const filled = RowSet.ofPages(machine, pages, size);
    expectRows(filled, inPages, 'filled');
    filled.release();

    const [a, b] = [randomFlags(random, size), randomFlags(random, size)];
    for (const name of CHANGES) {
      const [own, other] = [setOfFlags(machine, a, name === 'xor'), setOfFlags(machine, b, name === 'xor')];
      own.combine(OPERATION[name], other);
      expectRows(own, combined(name, a, b), name);
      own.release();
      other.release();
    }

    const set = setOfFlags(machine, a);
    const copy = set.copy(pages);
    const expected = rowsOf(combined('and', a, inPages));
    expect(set.count(pages)).toBe(expected.length);
    expectRows(copy, combined('and', a, inPages), 'copy');
    copy.release();

    machine.local(HeapStack).frame((stack) => {
      const listed = set.list(1, set.count(1), -5, (type, n) => new type(machine.buffer, stack.push(4 * n), n));
      const shifted = rowsOf(a.subarray(0, PAGE_ROWS)).map((row) => row + 5);
      expect(firstDifference(listed, shifted)).toBe(-1);
    });

    const words = new Int32Array(Math.ceil(size / 32));
    for (const row of rowsOf(b)) words[row >> 5] |= 1 << row;
    removeDeleted(context, set, words);
    expectRows(set, combined('andNot', a, b), 'deleted');
    set.release();
  });
});

/** Rows that never adjoin, so that they make no runs. */
function spaced(count: number) {
  return (page: Uint8Array) => {
    for (let i = 0; i < count; i++) page[PAGE_ROWS - 1 - 15 * i] = 1;
  };
}

/** Each sets a page's flags, and names the container that the library should choose. */
const CONTAINERS: Record<string, [kind: string, fill: (page: Uint8Array, random: Random) => void]> = {
  missing: ['none', () => undefined],
  first: ['array', (page) => page.fill(1, 0, 1)],
  last: ['array', spaced(1)],
  largestArray: ['array', spaced(4096)],
  smallestDense: ['dense', spaced(4097)],
  half: ['dense', (page, random) => page.set(page.map(() => random(2)))],
  full: ['runs', (page) => page.fill(1)],
  edges: ['runs', (page) => page.fill(1, 0, 63).fill(1, 64, 128).fill(1, 1023, 1025).fill(1, 65_000)],
  shortRuns: [
    'runs',
    (page, random) => {
      for (let row = random(9); row < PAGE_ROWS; row += 25 + random(25)) page.fill(1, row, row + 1 + random(22));
    },
  ],
};

const NAMES = Object.keys(CONTAINERS);
const BITMAPS = [
  ...NAMES.slice(1).map((name) => [name]),
  ['last', 'first'],
  ['missing', 'missing', 'half'],
  // With runs, there is a table of offsets from four containers on.
  ['shortRuns', 'edges', 'largestArray'],
  ['edges', 'missing', 'smallestDense', 'missing', 'full'],
  ['shortRuns', 'half', 'last', 'edges'],
  ['full', 'edges', 'shortRuns', 'first', 'missing'],
  ['half', 'largestArray', 'missing', 'smallestDense', 'last'],
  // The flags of runs take a second byte from nine containers on.
  [...Array(8).fill('first'), 'edges'],
  Array.from({ length: 16 }, (_, page) => NAMES[1 + ((page * 3) % 8)]),
];

test.each(BITMAPS.map((names, seed) => ({ names, seed })))('a stored bitmap of $names', ({ names, seed }) => {
  const { context } = testContext();
  const random = seeded(seed);
  const size = names.length * PAGE_ROWS;
  const stored = new Uint8Array(size);
  for (const [page, name] of names.entries()) {
    CONTAINERS[name][1](stored.subarray(page * PAGE_ROWS, (page + 1) * PAGE_ROWS), random);
  }
  const bitmap = new roaring.RoaringBitmap32(Uint32Array.from(rowsOf(stored)));
  bitmap.runOptimize();
  const many = (kind: string) => names.filter((name) => CONTAINERS[name][0] === kind).length;
  expect(bitmap.statistics()).toMatchObject({
    arrayContainers: many('array'),
    bitsetContainers: many('dense'),
    runContainers: many('runs'),
  });
  const bytes = bitmap.serialize('portable');

  for (const flags of [new Uint8Array(size).fill(1), randomFlags(random, size)]) {
    const { file, offset } = fileWith(context, random, bytes);
    const combine = (operation: number, set: RowSet, scope: RowSet) =>
      file.select().use(combineBitmap)(operation, set.address, scope.address, offset, bytes.length, names.length);
    const scope = setOfFlags(file.machine, flags);
    expect(combine(OPERATION.count, scope, scope)).toBe(rowsOf(combined('and', flags, stored)).length);
    for (const name of CHANGES) {
      const narrows = name.startsWith('and');
      const own = narrows ? flags : randomFlags(random, size);
      const set = setOfFlags(file.machine, own, name === 'xor');
      combine(OPERATION[name], set, narrows ? set : scope);
      expectRows(set, combined(name, own, inLinesOf(flags, stored)), name);
      set.release();
    }
    expectRows(scope, flags, 'the scope');
    scope.release();
  }
});

test.each([1, 2, 1000, PAGE_ROWS, PAGE_ROWS + 1, MAX_SEGMENT_ROWS])('packed rows among %d', (size) => {
  const random = seeded(size);
  const count = Math.min(2 * size, 150_000);
  const width = rowIdWidth(size);
  const rows = new Float64Array(paddedLength(count)).map(() =>
    random(50) ? random(size) : pick(random, [0, size - 1]),
  );
  const { file, offset } = fileWith(testContext().context, random, pack(rows, count, width, 0, 1));
  const { machine } = file;
  const scopeFlags = randomFlags(random, size).fill(1, size - 1);
  const scope = setOfFlags(machine, scopeFlags);

  for (const kernel of [MARK_ROWS.xor.few, MARK_ROWS.xor.many]) {
    const flags = inLinesOf(scopeFlags, randomFlags(random, size));
    const set = setOfFlags(machine, flags, true);
    const middle = random(count);
    const stretches = [
      [count - 1, count],
      [middle, Math.min(middle + 9, count)],
      [0, count - 1],
    ];
    withKernelArrays(machine, (arrays) => {
      const list = arrays.addressOf(Int32Array.from(stretches.flat()));
      file.select().use(kernel)(width, offset, list, list + 8 * stretches.length, set.address, scope.address);
    });
    for (const [start, end] of stretches) for (let at = start; at < end; at++) flags[rows[at]] ^= 1;
    expectRows(set, inLinesOf(scopeFlags, flags), kernel.name);
    set.release();
  }

  const every = RowSet.ofPages(machine, allPages(size), size);
  machine.use(spellOut)(scope.address, every.address);
  machine.scratch.frame((scratch) => {
    const out = scratch.push(4 * count);
    file.select().use(countPackedRows)(width, offset, 1, count, scope.address, out);
    let total = 0;
    const expected = rows.slice(1, count).map((row) => (total += scopeFlags[row]));
    expect(firstDifference(new Int32Array(machine.buffer, out, count - 1), expected)).toBe(-1);
  });
  every.release();
  scope.release();
});
