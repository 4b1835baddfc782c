import type { SchemaTree } from 'hyparquet';
import type { SqlType } from '../../core/values/types.js';
import type { Lists } from '../../core/vectors/array-vectors.js';
import { sliceVector, type Vector } from '../../core/vectors/vector.js';
import { withCapacity } from '../../core/vectors/vector-builder.js';
import { concatVectors, constantVector, gatherVector } from '../../core/vectors/vector-ops.js';
import { callKernel, filled, updated } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { INTS } from '../../core/wasm/number-kernels.js';
import { finish, local, loop, store, when } from '../../core/wasm/statements.js';
import { constant, load } from '../../core/wasm/values.js';
import { byteaFromBytes } from '../binary/byte-values.js';
import { convertLists, type OnBadValue } from '../convert.js';
import type { OpenChunk } from './pages.js';
import { type EntryRun, runsOfChunk } from './read-leaf.js';
import { scalarItemOf } from './schema.js';
import type { RowRange } from './slices.js';

const ROWS_SKIPPED_AT_ONCE = 4096;

/** The places in the kernel's `passed`, which counts from the first row that is being read. */
const [ROWS, ITEMS, VALUES] = [0, 1, 2];

/**
 * Passes entries until `length` rows are complete, and returns how many, or -1 at an item that belongs to no list.
 * `ends` starts at the end of the last row passed, `nulls` at the next row, and `places` at the next item.
 */
const passEntries = new Kernel(
  'passEntries',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  'i32',
  (count, definitions, repetitions, emptyLevel, valueLevel, length, passed, ends, nulls, places) => {
    const counts = [ROWS, ITEMS, VALUES].map((place) => local(load.i32(passed, 4 * place)));
    const [rows, items, values] = counts;
    const entry = local(0);
    // Lists end at random, so the only branches are those that leave.
    loop((leaveIf) => {
      leaveIf(entry.eq(count));
      const level = local(INTS.get(definitions, entry));
      const startsRow = local(INTS.get(repetitions, entry).eq(0));
      const [isItem, isValue] = [local(level.gtS(emptyLevel)), local(level.eq(valueLevel))];
      leaveIf(startsRow.and(rows.eq(length)));
      when(startsRow.or(isItem.and(rows.ne(0))).eq(0), () => finish(constant('i32', -1)));
      store.u8(nulls, level.ltS(emptyLevel));
      store.i32(places, values.or(isValue.sub(1)));
      rows.set(rows.add(startsRow));
      nulls.set(nulls.add(startsRow));
      ends.set(ends.add(startsRow.shl(2)));
      items.set(items.add(isItem));
      places.set(places.add(isItem.shl(2)));
      values.set(values.add(isValue));
      store.i32(ends, items);
      entry.set(entry.add(1));
    });
    for (const [place, total] of counts.entries()) store.i32(passed, total, 4 * place);
    return entry;
  },
);

/** Reads a row group's column of lists of scalars as arrays, a range at a time and forwards only. */
export class ListReader {
  private readonly element: SqlType;
  /** The definition levels of an empty list and of an item that is not NULL. */
  private readonly emptyLevel: number;
  private readonly valueLevel: number;
  private readonly runs: Iterator<EntryRun, void>;
  /** Undefined past the last entry. */
  private run: EntryRun | undefined;
  private entry = 0;
  private valuesPassed = 0;
  private row = 0;

  constructor(open: OpenChunk, tree: SchemaTree, element: SqlType) {
    const item = (scalarItemOf(tree) as SchemaTree).element;
    this.element = element;
    this.emptyLevel = Number(tree.element.repetition_type === 'OPTIONAL');
    this.valueLevel = this.emptyLevel + 1 + Number(item.repetition_type === 'OPTIONAL');
    this.runs = runsOfChunk(open, item, { definition: this.valueLevel, repetition: 1 });
    this.nextRun();
  }

  read({ start, end }: RowRange, onBad: OnBadValue): Vector {
    const { element } = this;
    for (let row = this.row; row < start; row += ROWS_SKIPPED_AT_ONCE)
      this.take(Math.min(ROWS_SKIPPED_AT_ONCE, start - row));
    this.row = end;
    const parts: Vector[] = [];
    const { places, ...rows } = this.take(end - start, parts);
    const stored = concatVectors(parts, element);
    const values = element.kind === 'bytea' ? byteaFromBytes(stored) : stored;
    let items = values;
    if (values.length === 0) items = constantVector(null, element, places.length);
    else if (values.length < places.length) items = gatherVector(values, places, places.length);
    return convertLists({ ...rows, items }, element, element, onBad);
  }

  /** Passes `length` rows. Their values go to `parts` if it is given, and each item has its place among them, or -1. */
  private take(length: number, parts?: Vector[]): Omit<Lists, 'items'> & { readonly places: Int32Array } {
    const { emptyLevel, valueLevel } = this;
    const offsets = new Int32Array(length + 1);
    const nulls = new Uint8Array(length);
    let places: Int32Array = new Int32Array(length);
    const passed = new Int32Array(3);
    for (; this.run; this.nextRun()) {
      const [rows, items, before] = passed;
      const definitions = this.run.definitions.subarray(this.entry);
      const count = definitions.length;
      places = withCapacity(places, items + count);
      const entries = callKernel(
        passEntries,
        count,
        definitions,
        this.run.repetitions.subarray(this.entry),
        emptyLevel,
        valueLevel,
        length,
        updated(passed),
        updated(offsets.subarray(rows, rows + count + 1)),
        updated(nulls.subarray(rows, rows + count)),
        filled(places.subarray(items, items + count)),
      );
      if (entries < 0) throw new RangeError('an item belongs to no list');
      const first = this.valuesPassed;
      this.valuesPassed += passed[VALUES] - before;
      this.entry += entries;
      if (this.valuesPassed > first) parts?.push(sliceVector(this.run.values(), first, this.valuesPassed));
      if (entries < count) break;
    }
    if (passed[ROWS] < length) throw new RangeError('a column has fewer rows than its row group');
    return { length, offsets, nulls: nulls.includes(1) ? nulls : null, places: places.subarray(0, passed[ITEMS]) };
  }

  private nextRun(): void {
    this.run = this.runs.next().value ?? undefined;
    this.entry = 0;
    this.valuesPassed = 0;
  }
}
