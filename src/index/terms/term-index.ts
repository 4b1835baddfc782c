import type { ThreadContext } from '../../core/threads/tasks.js';
import { TEXT } from '../../core/values/types.js';
import { NO_VALUES, setOfValues } from '../../core/values/value-set.js';
import { openSealed } from '../../segment/files/open-files.js';
import type { SealedFile } from '../../segment/files/sealed-file.js';
import type { FileRef } from '../../segment/segment.js';
import { Keys } from '../bitmap/keys.js';
import type { CountedPositions } from '../bitmap/positions.js';
import { RowLists } from '../bitmap/row-lists.js';
import { pathPrefix, TAG, type TermPath } from './json-terms.js';
import { TERM_FORMAT, type TermFooter, type TermKind } from './layout.js';
import { JSON_LIMITS } from './path-finder.js';
import { TermRows } from './term-rows.js';

export function openTermIndex(context: ThreadContext, ref: FileRef): TermIndex {
  return openSealed(context, ref, TERM_FORMAT, (file: SealedFile<TermFooter>) => new TermIndex(file));
}

/**
 * One column's index of elements, words or JSON paths in one segment. A row has any number of terms, each once, so
 * running counts are of pairs of a term and a row: only the count of a single term is a count of rows.
 */
export class TermIndex extends RowLists<TermFooter, TermRows> {
  readonly kind: TermKind;

  constructor(file: SealedFile<TermFooter>) {
    super(file, TEXT, file.footer.pairs);
    this.kind = file.footer.kind;
  }

  /** The rows in which the column is NULL. They have no term. */
  nullRows(): TermRows {
    return this.lookUp(new Keys(NO_VALUES, true));
  }

  /**
   * For JSON: the rows that may hold something at `path` that its terms do not show, which must be tested in the
   * column. Mostly there are none. Whatever a term does show is true, and a term that exists has all of its rows.
   */
  undecidedRows(path: TermPath): TermRows {
    let prefix = '';
    for (const step of path) {
      const below = prefix + pathPrefix([step]);
      if (below.length > JSON_LIMITS.pathLength || this.rowsOf(below + TAG.present).pairs === 0)
        return this.rowsOf(prefix + TAG.unlistedMember);
      prefix = below;
    }
    return this.rowsOf(prefix + TAG.unlistedValue);
  }

  protected rowsOfFound(found: CountedPositions): TermRows {
    return new TermRows(this, found);
  }

  private rowsOf(term: string): TermRows {
    return this.lookUp(new Keys(setOfValues([term]), false));
  }
}
