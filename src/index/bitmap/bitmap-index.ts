import type { ThreadContext } from '../../core/threads/tasks.js';
import type { SqlType } from '../../core/values/types.js';
import { openSealed } from '../../segment/files/open-files.js';
import type { SealedFile } from '../../segment/files/sealed-file.js';
import type { FileRef } from '../../segment/segment.js';
import type { Boundary, CutSource } from './cover.js';
import { BITMAP_FORMAT, type BitmapFooter, type StoredBitmap } from './layout.js';
import type { CountedPositions } from './positions.js';
import { RowLists } from './row-lists.js';
import { ValueRows } from './value-rows.js';

export function openBitmapIndex(context: ThreadContext, ref: FileRef, type: SqlType): BitmapIndex {
  return openSealed(context, ref, BITMAP_FORMAT, (file: SealedFile<BitmapFooter>) => new BitmapIndex(file, type));
}

/** One column's bitmap index in one segment. Each row has one value, which is what allows a range layer. */
export class BitmapIndex extends RowLists<BitmapFooter, ValueRows> implements CutSource {
  private knownBoundaries: readonly Boundary[] | undefined;

  constructor(file: SealedFile<BitmapFooter>, type: SqlType) {
    super(file, type, file.footer.rows);
  }

  get boundaries(): readonly Boundary[] {
    const { frequent, cumulative } = this.file.footer;
    this.knownBoundaries ??= [
      this.boundary(0, 0, 'none'),
      ...cumulative.map((bitmap, i) => this.boundary(bitmap.position, bitmap.rows, frequent.length + i)),
      this.boundary(this.end, this.rows, 'all'),
    ];
    return this.knownBoundaries;
  }

  protected rowsOfFound(found: CountedPositions): ValueRows {
    return new ValueRows(this, found);
  }

  /** The range layer's ids follow those of the frequent values. */
  protected override bitmap(id: number): StoredBitmap {
    const { frequent, cumulative } = this.file.footer;
    return id < frequent.length ? frequent[id] : cumulative[id - frequent.length];
  }

  private boundary(position: number, count: number, rowsBefore: Boundary['rowsBefore']): Boundary {
    const { frequent, packed, weight } = this.cutAt(position, count);
    return { frequent, packed, weight, rowsBefore };
  }
}
