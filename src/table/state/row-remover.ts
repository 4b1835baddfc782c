import { sum } from '../../core/sum.js';
import { MAX_SEGMENT_ROWS } from '../../segment/segment.js';
import { liveRows, NO_ROW_ID } from '../catalog.js';
import { DeleteMarks } from './deleted-rows.js';
import type { TableState } from './table-state.js';

/**
 * Gathers rows to delete from one version of a table. Segments are numbered as a scan sees them: the sealed ones, then
 * the tail's runs.
 */
export class RowRemover {
  private readonly table: TableState;
  /** One entry for each sealed segment, and a last one for the whole tail. */
  private readonly marks: (DeleteMarks | undefined)[] = [];

  constructor(table: TableState) {
    this.table = table;
  }

  /** How many of the rows so far were live. */
  get count(): number {
    return sum(this.marks, (marks) => marks?.added ?? 0);
  }

  add(place: number, rows: ArrayLike<number>): void {
    if (rows.length === 0) return;
    const { marks, offset } = this.locate(place);
    for (let i = 0; i < rows.length; i++) marks.add(offset + rows[i]);
  }

  /** Takes the first `count` of the 'rowId's that a scan of this version gave, and passes over `NO_ROW_ID`. */
  addRowIds(rowIds: ArrayLike<number>, count: number): void {
    for (let i = 0; i < count; ) {
      if (rowIds[i] === NO_ROW_ID) {
        i++;
        continue;
      }
      const place = Math.floor(rowIds[i] / MAX_SEGMENT_ROWS);
      const { marks, offset, rows } = this.locate(place);
      const first = place * MAX_SEGMENT_ROWS;
      if (rowIds[i] >= first + rows) throw new Error(`${this.table.schema.name} has no row with the id ${rowIds[i]}`);
      for (; i < count && rowIds[i] >= first && rowIds[i] < first + rows; i++) marks.add(offset + rowIds[i] - first);
    }
  }

  /** A segment left with no live row is dropped, so places may change. */
  finish(): TableState {
    const { table, marks } = this;
    if (this.count === 0) return table;
    const sealed = table.sealed.map((segment, place) =>
      marks[place]?.added ? { ...segment, deleted: marks[place].finish() } : segment,
    );
    const inTail = marks[sealed.length];
    const tail = inTail?.added ? { ...table.tail, deleted: inTail.finish() } : table.tail;
    return { ...table, sealed: sealed.filter(liveRows), tail };
  }

  private locate(place: number): { marks: DeleteMarks; offset: number; rows: number } {
    const { sealed, tail } = this.table;
    const slot = Math.min(place, sealed.length);
    const owner = sealed.at(place) ?? tail;
    this.marks[slot] ??= new DeleteMarks(owner.deleted, owner.rows);
    const { offset, rows } = owner === tail ? tail.runs[place - slot] : { offset: 0, rows: owner.rows };
    return { marks: this.marks[slot], offset, rows };
  }
}
