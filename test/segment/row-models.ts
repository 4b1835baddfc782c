// A set of rows is modelled as a flag for each.
import { expect } from 'vitest';
import { allocateNew } from '../../src/core/vectors/vector-ops.js';
import type { Machine } from '../../src/core/wasm/machine.js';
import { BITS_OFFSET, LINE_BYTES, LINE_ROWS, MASKS, SET_BYTES } from '../../src/segment/rows/kernels.js';
import { RowSet } from '../../src/segment/rows/row-set.js';
import { PAGE_ROWS } from '../../src/segment/segment.js';
import { pick, type Random, rowsWhere } from '../index/support.js';
import { firstDifference } from './support.js';

const LINE_KINDS = ['empty', 'full', 'mixed', 'ends', 'single'];
const PAGE_KINDS = [['empty'], ['full'], ['mixed'], LINE_KINDS, LINE_KINDS, [...Array(12).fill('empty'), 'single']];

/** Each page has its own mix of empty, full and other lines. */
export function randomFlags(random: Random, rows: number): Uint8Array {
  const flags = new Uint8Array(rows);
  let kinds = LINE_KINDS;
  for (let start = 0; start < rows; start += LINE_ROWS) {
    if (start % PAGE_ROWS === 0 && rows > PAGE_ROWS) kinds = pick(random, PAGE_KINDS);
    const line = flags.subarray(start, start + LINE_ROWS);
    const kind = pick(random, kinds);
    if (kind === 'full') line.fill(1);
    else if (kind === 'mixed') for (let row = 0; row < line.length; row++) line[row] = random(2);
    else if (kind === 'ends') line[0] = line[line.length - 1] = 1;
    else if (kind === 'single') line[random(line.length)] = 1;
  }
  return flags;
}

/** Made without kernels. The bits that should mean nothing are junk. With `spelled`, no line is marked as full. */
export function setOfFlags(machine: Machine, flags: Uint8Array, spelled = false): RowSet {
  const set = RowSet.ofPages(machine, 0, flags.length);
  const bytes = machine.bytes.subarray(set.address, set.address + SET_BYTES).fill(0xa5, BITS_OFFSET);
  for (let line = 0; line * LINE_ROWS < flags.length; line++) {
    const own = flags.subarray(line * LINE_ROWS, (line + 1) * LINE_ROWS);
    if (!own.includes(1)) continue;
    const mark = (mask: number) => (bytes[(line >> 6) * MASKS.bytes + mask + ((line & 63) >> 3)] |= 1 << (line & 7));
    mark(MASKS.live);
    if (!spelled && own.length === LINE_ROWS && !own.includes(0)) mark(MASKS.full);
    else {
      const start = BITS_OFFSET + line * LINE_BYTES;
      bytes.fill(0, start, start + LINE_BYTES);
      for (let row = 0; row < own.length; row++) bytes[start + (row >> 3)] |= own[row] << (row & 7);
    }
  }
  return set;
}

export function expectRows(set: RowSet, flags: Uint8Array, label = ''): void {
  const expected = rowsWhere(flags.length, (row) => flags[row] === 1);
  expect(set.count(), label).toBe(expected.length);
  expect(firstDifference(set.list(set.pages, expected.length, 0, allocateNew), expected), label).toBe(-1);
}
