import type { ColumnMetaData, SchemaTree } from 'hyparquet';
import type { SqlType } from '../../core/values/types.js';
import type { Lists } from '../../core/vectors/array-vectors.js';
import { sliceVector, type Vector } from '../../core/vectors/vector.js';
import { withCapacity } from '../../core/vectors/vector-builder.js';
import { concatVectors, constantVector, gatherVector } from '../../core/vectors/vector-ops.js';
import { byteaFromBytes } from '../binary/byte-values.js';
import { convertLists, type OnBadValue } from '../convert.js';
import type { SharedFile } from '../input/stored-bytes.js';
import type { RowRange } from './read-column.js';
import { type Run, runsOfChunk } from './read-leaf.js';
import { scalarItemOf } from './schema.js';

const ROWS_SKIPPED_AT_ONCE = 4096;

/** Reads a row group's column of lists of scalars as arrays, a range at a time and forwards only. */
export class ListReader {
  private readonly element: SqlType;
  /** The definition levels of an empty list and of an item that is not NULL. */
  private readonly emptyLevel: number;
  private readonly valueLevel: number;
  private readonly runs: Iterator<Run, void>;
  /** Undefined past the last entry. */
  private run: Run | undefined;
  private entry = 0;
  private valuesPassed = 0;
  private row = 0;

  constructor(file: SharedFile, chunk: ColumnMetaData, tree: SchemaTree, element: SqlType) {
    const item = (scalarItemOf(tree) as SchemaTree).element;
    this.element = element;
    this.emptyLevel = Number(tree.element.repetition_type === 'OPTIONAL');
    this.valueLevel = this.emptyLevel + 1 + Number(item.repetition_type === 'OPTIONAL');
    this.runs = runsOfChunk(file, chunk, item, { definition: this.valueLevel, repetition: 1 });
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
    let [row, items, values] = [0, 0, 0];
    for (; this.run; this.nextRun()) {
      const { definitions, repetitions } = this.run;
      const before = values;
      let { entry } = this;
      places = withCapacity(places, items + definitions.length);
      for (; entry < definitions.length; entry++) {
        const level = definitions[entry];
        if (repetitions[entry] === 0) {
          if (row === length) break;
          nulls[row++] = +(level < emptyLevel);
        } else if (row === 0 || level <= emptyLevel) throw new RangeError('an item belongs to no list');
        if (level > emptyLevel) places[items++] = level === valueLevel ? values++ : -1;
        offsets[row] = items;
      }
      const first = this.valuesPassed;
      this.valuesPassed += values - before;
      this.entry = entry;
      if (values > before) parts?.push(sliceVector(this.run.values(), first, this.valuesPassed));
      if (entry < definitions.length) break;
    }
    if (row < length) throw new RangeError('a column has fewer rows than its row group');
    return { length, offsets, nulls: nulls.includes(1) ? nulls : null, places: places.subarray(0, items) };
  }

  private nextRun(): void {
    this.run = this.runs.next().value ?? undefined;
    this.entry = 0;
    this.valuesPassed = 0;
  }
}
