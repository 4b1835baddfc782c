import { SealedWriter } from '../../segment/files/sealed-writer.js';
import type { ColumnReader } from '../../segment/segment.js';
import { alignedEnd, append, PACKING_ROWS, writeDictionary, writePackedRows } from '../bitmap/build.js';
import type { StoredBitmap } from '../bitmap/layout.js';
import { BitmapBuilder } from '../bitmap/serialize.js';
import { ColumnTerms } from './column-terms.js';
import { ElementFinder } from './element-finder.js';
import { TERM_FORMAT, type TermFooter, type TermKind } from './layout.js';
import { PathFinder } from './path-finder.js';
import type { TermFinder } from './term-finder.js';
import { WordFinder } from './word-finder.js';

const FINDERS = { elements: ElementFinder, words: WordFinder, paths: PathFinder };

export function finderOf(kind: TermKind): TermFinder {
  return new FINDERS[kind]();
}

export function termsOfColumn(kind: TermKind, column: ColumnReader): ColumnTerms {
  return new ColumnTerms(column, finderOf(kind));
}

/** `hasBitmaps` is as for `buildBitmapIndex`. */
export function buildTermIndex(kind: TermKind, column: ColumnReader, hasBitmaps = true): Uint8Array {
  const terms = termsOfColumn(kind, column);
  const { rows, values, starts } = terms;
  const writer = new SealedWriter(TERM_FORMAT);
  const dictionary = writeDictionary(writer, terms);
  const packed = alignedEnd(writer);
  const positions = hasBitmaps ? terms.frequentPositions() : [];
  const frequent: StoredBitmap[] = [];
  terms.visitRows(
    positions,
    PACKING_ROWS,
    (run) => writePackedRows(writer, run, rows),
    (own, id) => {
      const bytes = new BitmapBuilder(rows).startWith(own).serialize();
      frequent.push({ position: positions[id], rows: own.length, extent: append(writer, bytes) });
    },
  );
  const pairs = starts[values.length + 1];
  const nullCount = pairs - starts[values.length];
  const footer: TermFooter = { kind, rows, pairs, nullCount, dictionary, frequent, packed };
  return writer.finish(footer);
}
