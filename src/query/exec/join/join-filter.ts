import { isString } from '../../../core/values/types.js';
import { range } from '../../../core/values/value-set.js';
import type { Scalar } from '../../../core/values/values.js';
import { type Vector, valuesOf } from '../../../core/vectors/vector.js';
import { local } from '../../../core/wasm/statements.js';
import type { I32 } from '../../../core/wasm/values.js';
import type { ZoneMap } from '../../../segment/segment.js';
import { writeBitAt } from '../../compile/expressions/write-bits.js';
import { type EntryTest, writeByEntry } from '../../compile/expressions/write-by-entry.js';
import { writeExpr } from '../../compile/expressions/write-expr.js';
import { type HashBits, writeHash } from '../../compile/expressions/write-hash.js';
import type { LoopWriter } from '../../compile/loops/loop-writer.js';
import { unlessNull } from '../../compile/loops/operand.js';
import { RowFilter } from '../../compile/row-filter.js';
import type { LayoutScope } from '../../compile/scope.js';
import type { ColumnExpr, WithinExpr } from '../../expr/expr.js';
import { within } from '../../expr/predicates.js';
import type { KeyBits } from '../key-bits.js';
import { writeKeysHash } from './hashed-chains.js';
import { writeKeyTest } from './integer-keys.js';

/** A filter that passes more than this share of rows costs more than it saves. */
export const USELESS_PASS_RATE = 0.8;

/** Which keys a join's build side holds: exactly, by value or by table-wide code; or by hash, so that a few others pass too. */
export type JoinFilter = { readonly name: string } & (
  | { readonly kind: 'exact' | 'coded'; readonly bits: KeyBits }
  | ({ readonly kind: 'hashed' } & HashBits)
);

/** A join filter as one scan applies it. */
export interface AttachedFilter {
  readonly filter: JoinFilter;
  readonly columns: readonly ColumnExpr[];
  readonly passRate: number;
  /** The join has been optimized away, so the scan must apply this filter in full. */
  readonly required: boolean;
  /** The keys in order, to be looked up in the column's bitmap index, if it has one and they are few. */
  readonly lookup: Vector | null;
  /** The column ascends in every segment, so the rows with each key can be found without testing the others. */
  readonly sorted: boolean;
}

/** The least share of rows that a join filter on a sorted column leaves. */
export function keyShareOf(joinFilters: readonly Pick<AttachedFilter, 'sorted' | 'passRate'>[]): number {
  return joinFilters.reduce((least, { sorted, passRate }) => (sorted ? Math.min(least, passRate) : least), 1);
}

export function indexLookups(filters: readonly AttachedFilter[]): WithinExpr[] {
  return filters.flatMap(({ lookup, columns: [column] }) => {
    const keys = lookup && (valuesOf(lookup, column.type) as Scalar[]);
    return keys
      ? within(
          column,
          keys.map((key) => range(key, true, key, true)),
        )
      : [];
  });
}

/** The filters that no index applied. `applied` lists places among `indexLookups`. */
export function joinFiltersLeft(filters: readonly AttachedFilter[], applied: readonly number[]): number[] {
  let lookups = 0;
  return filters.flatMap(({ lookup }, i) => (lookup && applied.includes(lookups++) ? [] : [i]));
}

export function joinRowFilter(scope: LayoutScope, filter: JoinFilter, columns: readonly ColumnExpr[]): RowFilter {
  return new RowFilter(scope, columns, (writer) => {
    if (filter.kind !== 'hashed') return writeKeyTest(writer, filter.bits, columns[0]);
    const mayHold = (inner: LoopWriter, hash: I32): I32 =>
      writeBitAt(inner.array(filter.words), local(hash.shr(inner.i32(filter.shift))));
    if (columns.length > 1) return mayHold(writer, writeKeysHash(writer, columns));
    const key = writeExpr(writer, columns[0]);
    const isText = isString(columns[0].type);
    const test: EntryTest = (inner, operand) => mayHold(inner, writeHash([{ operand, isText }]));
    return unlessNull(key.isNull, writeByEntry(writer, key, scope.layoutOf(columns[0]), test));
  });
}

/**
 * A page is assumed to match after this many empty words, since a longer search would cost as much as testing its rows.
 */
const MAX_WORDS_SEARCHED = 1 << 12;

export function mayMatchZone({ min, max, words }: KeyBits, zone: ZoneMap | undefined): boolean {
  if (!zone) return true;
  if (!zone.bounds) return false;
  const low = Math.max(Number(zone.bounds.min), min) - min;
  const high = Math.min(Number(zone.bounds.max), max) - min;
  if (low > high) return false;
  for (let word = low >>> 5, searched = 0; word <= high >>> 5; word++, searched++) {
    if (words[word] !== 0 || searched === MAX_WORDS_SEARCHED) return true;
  }
  return false;
}
