import type { BytesVector, Vector } from '../../core/vectors/vector.js';
import { constantVector } from '../../core/vectors/vector-ops.js';
import { pageLength, pagesFor } from '../../segment/rows/pages.js';
import { type ColumnReader, type ColumnSummary, PAGE_ROWS, type ZoneMap } from '../../segment/segment.js';
import { backfillOf, type ColumnDefinition } from '../catalog.js';

/** A column that a segment does not store. */
export class DefaultColumn implements ColumnReader {
  readonly summary: ColumnSummary;
  readonly zones: readonly ZoneMap[];
  private readonly definition: ColumnDefinition;
  private readonly rows: number;
  private fullPage: Vector | undefined;
  private oneRow: Vector;

  constructor(definition: ColumnDefinition, rows: number) {
    const value = backfillOf(definition);
    const zoneOf = (length: number): ZoneMap =>
      value === null ? { nullCount: length, bounds: null } : { nullCount: 0, bounds: { min: value, max: value } };
    this.definition = definition;
    this.rows = rows;
    this.oneRow = constantVector(value, definition.type, 1);
    this.zones = Array.from({ length: pagesFor(rows) }, (_, page) => zoneOf(pageLength(page, rows)));
    this.summary = { ...zoneOf(rows), distinctCount: value === null ? 0 : 1, order: 'none', storedBytes: 0 };
  }

  get hasDictionary(): boolean {
    return this.dictionary() !== null;
  }

  dictionary(): BytesVector | null {
    return this.oneRow.kind === 'dictionary' ? this.oneRow.dictionary : null;
  }

  page(page: number): Vector {
    const length = pageLength(page, this.rows);
    if (length < PAGE_ROWS) return this.repeat(length);
    this.fullPage ??= this.repeat(length);
    return this.fullPage;
  }

  pick(_rows: Int32Array, count: number): Vector {
    return this.repeat(count);
  }

  private repeat(length: number): Vector {
    const vector = constantVector(backfillOf(this.definition), this.definition.type, length);
    const dictionary = this.dictionary();
    return vector.kind === 'dictionary' && dictionary ? { ...vector, dictionary } : vector;
  }
}
