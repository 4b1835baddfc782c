import type { FileFormat } from '../../segment/files/sealed-format.js';
import type { ListsFooter } from '../bitmap/layout.js';

export const TERM_FORMAT: FileFormat = { magic: 'BLTI', version: 1 };

/** What a row's terms are: an array's elements, a text's words, or the paths and values of JSON. */
export type TermKind = 'elements' | 'words' | 'paths';

export interface TermFooter extends ListsFooter {
  readonly kind: TermKind;
  /** The sum of the rows of all terms, and of NULL. */
  readonly pairs: number;
}
