// A table with one more column, `_part`, by which several servers can share out its rows.

import { BitloomError } from '../../core/errors.js';
import { sum } from '../../core/sum.js';
import { INT } from '../../core/values/types.js';
import { arrayTypeFor, type NumberArray, type Vector } from '../../core/vectors/vector.js';
import { pageLength, pagesFor } from '../../segment/rows/pages.js';
import { type ColumnReader, type ColumnSummary, PAGE_ROWS, type ZoneMap } from '../../segment/segment.js';
import type { ColumnDefinition, SegmentEntry, Table } from '../catalog.js';

export const PART_COUNT = 1024;

export const PART_COLUMN_NAME = '_part';

export const PART_COLUMN: ColumnDefinition = {
  /** No stored column has a negative id. */
  id: -1,
  name: PART_COLUMN_NAME,
  type: INT,
  nullable: false,
  defaultValue: null,
  comment: '',
};

const parted = new WeakMap<Table, Table>();

/**
 * A page is in the part where its middle falls, among all the table's rows. No page spans two parts, so zone maps
 * alone decide any comparison of `_part`, and a count that indexes can answer still reads no column.
 */
export function withParts(table: Table): Table {
  const known = parted.get(table);
  if (known) return known;
  const { schema } = table;
  if (schema.columns.some(({ name }) => name.toLowerCase() === PART_COLUMN.name)) {
    throw new BitloomError('invalid', `table "${schema.name}" has a column ${PART_COLUMN.name} of its own: rename it`);
  }
  const totalRows = sum(table.segments, ({ rows }) => rows);
  let rowsBefore = 0;
  const segments = table.segments.map((segment): SegmentEntry => {
    const pageParts = pageLengths(segment.rows).map((length) => {
      rowsBefore += length;
      return Math.floor(((rowsBefore - length / 2) * PART_COUNT) / totalRows);
    });
    return { ...segment, pageParts };
  });
  const result = { ...table, schema: { ...schema, columns: [...schema.columns, PART_COLUMN] }, segments };
  parted.set(table, result);
  return result;
}

function pageLengths(rows: number): number[] {
  return Array.from({ length: pagesFor(rows) }, (_, page) => pageLength(page, rows));
}

/** One segment's `_part`. */
export class PartColumn implements ColumnReader {
  readonly summary: ColumnSummary;
  readonly zones: readonly ZoneMap[];
  readonly hasDictionary = false;
  private readonly parts: readonly number[];
  private readonly rows: number;

  constructor(parts: readonly number[], rows: number) {
    this.parts = parts;
    this.rows = rows;
    this.zones = parts.map((part) => ({ nullCount: 0, bounds: { min: part, max: part } }));
    const bounds = { min: parts[0], max: parts[parts.length - 1] };
    this.summary = { nullCount: 0, bounds, distinctCount: new Set(parts).size, order: 'ascending', storedBytes: 0 };
  }

  dictionary(): null {
    return null;
  }

  page(page: number): Vector {
    const length = pageLength(page, this.rows);
    return { kind: 'number', length, nulls: null, values: this.newArray(length).fill(this.parts[page]) };
  }

  pick(rows: Int32Array, count: number): Vector {
    const values = this.newArray(count);
    for (let i = 0; i < count; i++) values[i] = this.parts[Math.floor(rows[i] / PAGE_ROWS)];
    return { kind: 'number', length: count, nulls: null, values };
  }

  private newArray(length: number): NumberArray {
    return new (arrayTypeFor(this.parts[0], this.parts[this.parts.length - 1]))(length);
  }
}
