import { isFloat } from '../../core/values/types.js';
import { complement, contains } from '../../core/values/value-set.js';
import { withKernelArrays } from '../../core/wasm/arrays.js';
import { DOUBLE_DECODERS, INT_DECODERS } from '../encoding/decode-kernels.js';
import type { NumberLayout } from '../encoding/layout.js';
import { testKeys } from '../encoding/test-keys.js';
import { type Intervals, MAX_INTERVALS, testNumbers } from '../encoding/test-numbers.js';
import { OPERATION } from '../rows/kernels.js';
import { hasPage, pageLength } from '../rows/pages.js';
import type { RowSet } from '../rows/row-set.js';
import type { Domain, KeyTable, RowTest } from '../segment.js';
import { zoneCoverage } from '../zone-maps.js';
import { codeIntervals, floatIntervals, integerIntervals } from './intervals.js';
import type { StoredColumn } from './stored-column.js';

const IS_NULL: Intervals = [1, 1];

/** A test of a column of numbers or codes that decodes nothing for JavaScript. Undefined if the set is too intricate. */
export function testOfColumn(column: StoredColumn, domain: Domain): RowTest | undefined {
  if (domain.set.length > MAX_INTERVALS + 1) return undefined;
  const { file, type, zones } = column;
  // If the greatest value passes, the failing values make fewer intervals. They also exclude NaN, which kernels cannot
  // match.
  const findsFailing = isFloat(type) ? contains(domain.set, Number.NaN) : domain.set.at(-1)?.high === null;
  const set = findsFailing ? complement(domain.set) : domain.set;
  if (set.length > MAX_INTERVALS) return undefined;
  const dictionary = column.dictionary();
  const intervals = dictionary
    ? codeIntervals(set, dictionary)
    : (isFloat(type) ? floatIntervals : integerIntervals)(set);
  const kind = column.arrayType === Float64Array ? DOUBLE_DECODERS : INT_DECODERS;

  const testPage = (rows: RowSet, page: number): void => {
    const { values, nulls } = column.descriptionOf(page);
    const length = pageLength(page, column.rows);
    const { bounds } = zones[page];
    const within = (end: number, i: number): number =>
      i % 2 === 0 ? Math.max(end, Number(bounds?.min)) : Math.min(end, Number(bounds?.max));
    const ends = dictionary || isFloat(type) ? intervals : intervals.map(within);
    const keep = (kept: RowSet, passing: boolean): void => {
      const operation = passing === findsFailing ? OPERATION.andNot : OPERATION.and;
      testNumbers(operation, kept, page, file, values as NumberLayout, length, kind, ends);
      if (nulls) testNumbers(OPERATION.andNot, kept, page, file, nulls, length, INT_DECODERS, IS_NULL);
    };
    if (nulls && domain.nulls) rows.combineWith(OPERATION.andNot, 1 << page, (failing) => keep(failing, false));
    else keep(rows, true);
  };
  return (rows) => {
    const { pages } = rows;
    for (let page = 0; page < zones.length; page++) {
      const covered = hasPage(pages, page) ? zoneCoverage(domain, zones[page]) : 'all';
      if (covered === 'none') rows.clearPage(page);
      else if (covered === 'some') testPage(rows, page);
    }
  };
}

/** A test of a column of whole numbers. Undefined if values and keys lie too far apart for the kernels' 32 bits. */
export function testOfKeys(column: StoredColumn, { min, max, words }: KeyTable): RowTest | undefined {
  const { file, zones, summary } = column;
  const span = Math.max(Number(summary.bounds?.max), max) - Math.min(Number(summary.bounds?.min), min);
  if (!(span < 2 ** 31) || min > max) return undefined;
  return (rows) =>
    withKernelArrays(file.machine, (arrays) => {
      const keys = { address: arrays.addressOf(words), min, max };
      const { scratch } = file.machine;
      const { used } = scratch;
      for (let pages = rows.pages; pages !== 0; pages &= pages - 1) {
        const page = 31 - Math.clz32(pages & -pages);
        const { values, nulls } = column.descriptionOf(page);
        const length = pageLength(page, column.rows);
        const { bounds } = zones[page];
        if (bounds) testKeys(rows, page, file, values as NumberLayout, length, Number(bounds.max), keys);
        if (nulls) testNumbers(OPERATION.andNot, rows, page, file, nulls, length, INT_DECODERS, IS_NULL);
        scratch.used = used;
      }
    });
}
