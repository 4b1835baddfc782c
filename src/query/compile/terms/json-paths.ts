// Searches for what lies at one path of a JSON column. An index may leave paths and values out, and marks those rows.
import { setOfValues } from '../../../core/values/value-set.js';
import { type JsonTag, type TermPath, tagTerm } from '../../../index/terms/json-terms.js';
import { anyTerm, NULL_ROWS, perhaps, someOf, TermMatches, type TermSearch, UNDECIDED, without } from './finding.js';

/** Half a surrogate pair has no term, and is read as this character. */
const REPLACEMENT = '\ufffd';

/** The rows that may hold something at the path that its terms do not show. */
export function unlistedAt(path: TermPath): TermSearch {
  if (path.some((step) => step?.includes(REPLACEMENT))) return UNDECIDED;
  return (index) => perhaps(new TermMatches(index.undecidedRows(path)), index);
}

/** The rows that have a term. If the index lists the term, they are exact. If not, it may have left the term out. */
export function termAt(path: TermPath, term: string): TermSearch {
  if (term.includes(REPLACEMENT)) return UNDECIDED;
  const [listed, unlisted] = [anyTerm(setOfValues([term])), unlistedAt(path)];
  return (index, allowance) => {
    const finding = listed(index, allowance);
    return finding.sure.count > 0 ? finding : unlisted(index, allowance);
  };
}

/** The rows whose value at a path has a tag, such as 'null'. The index lists every tag of each path that it lists. */
export function tagAt(path: TermPath, tag: JsonTag): TermSearch {
  const tagged = termAt(path, tagTerm(path, tag));
  if (tag === 'present') return tagged;
  const [listed, present] = [anyTerm(setOfValues([tagTerm(path, tag)])), tagAt(path, 'present')];
  return (index, allowance) =>
    (path.length === 0 || present(index, allowance).sure.count > 0 ? listed : tagged)(index, allowance);
}

/** The rows in which the path leads nowhere, which includes those where the column is NULL. */
export function missingAt(path: TermPath): TermSearch {
  return path.length > 0 ? without(tagAt(path, 'present')) : NULL_ROWS;
}

/** The rows in which `->>` gives NULL. */
export function nullTextAt(path: TermPath): TermSearch {
  return someOf([missingAt(path), tagAt(path, 'null')], true);
}
