import { shiftFor } from '../../compile/hashing.js';
import { anyOf, type Source } from '../../compile/operand.js';
import type { RowWriter } from '../../compile/row-writer.js';
import { writeComparison, writeNotDistinct } from '../../compile/write-compare.js';
import { writeExpr } from '../../compile/write-expr.js';
import { type Key, writeHash } from '../../compile/write-keys.js';
import type { Expr } from '../../expr/expr.js';
import type { SearchedTable } from '../hash/key-search.js';
import { MIN_PREFETCHED_KEYS, prefetchBytes, prefetchField, prefetchSlots } from '../hash/prefetch.js';
import type { JoinTable } from './join-table.js';

export type Rows = Pick<JoinTable, 'length' | 'columns' | 'layouts' | 'keys'>;

/** True if a NULL among the keys rules out any match. */
export function cannotMatch({ keys }: Rows, values: readonly Key[]): Source {
  return anyOf(values.filter((_, i) => !keys[i].nullsMatch).map(({ operand }) => operand.isNull));
}

/**
 * Searches by open addressing. Leaves `slot` at the keys' chain, or at an empty slot, and `head` at the chain's first
 * entry, or 0. A slot's bits above the entry hold the rest of the hash, `tag`, so other keys' rows are never read.
 */
export function writeSearch(
  writer: RowWriter,
  table: Rows,
  heads: Int32Array,
  hash: Source,
  values: readonly Key[],
): void {
  const slots = writer.argument('heads', heads);
  const mask = writer.argument('mask', heads.length - 1);
  const shift = writer.argument('shift', shiftFor(heads.length));
  writer.line(`const tag = ${hash} << -${shift};`);
  writer.line(`let slot = ${hash} >>> ${shift};`);
  writer.block(`for (; (head = ${slots}[slot]) !== 0; slot = (slot + 1) & ${mask})`, () => {
    writer.line(`if ((head ^= tag) >>> 0 > ${mask}) continue;`);
    const tests = table.keys.map(({ column, nullsMatch }, i) => {
      const { operand, layout } = values[i];
      const held = writer.element(table.columns[column], '(head - 1)');
      return nullsMatch
        ? writeNotDistinct(writer, operand, held, layout.type)
        : writeComparison(writer, '=', operand, held, layout.type);
    });
    writer.line(`if (${tests.join(' && ') || 'true'}) break;`);
  });
}

/** A search that gives the first entry of each row's chain, or 0. */
export function searchedChains(table: Rows, heads: Int32Array, keys: readonly Expr[]): SearchedTable {
  const vectors = table.keys.map(({ column }) => table.columns[column]);
  return {
    takesEntries: true,
    isLarge: () => table.length >= MIN_PREFETCHED_KEYS,
    prefetch(hashes, start, end) {
      const count = prefetchSlots(heads, hashes, start, end);
      for (const vector of vectors) {
        if (vector.kind !== 'bytes') prefetchField(vector.kind === 'number' ? vector.values : vector.codes, count);
        else {
          prefetchField(vector.offsets, count);
          prefetchBytes(vector.bytes, count);
        }
      }
    },
    writeKeys(writer) {
      const values = keys.map((key): Key => {
        const operand = writeExpr(writer, key);
        return {
          operand: key.type.kind === 'text' ? writer.asBytes(operand) : operand,
          layout: writer.scope.layoutOf(key),
        };
      });
      return {
        writeHash: () => writeHash(writer, values),
        writeSearch(hash) {
          writer.line('let head = 0;');
          writer.block(`if (!${cannotMatch(table, values)})`, () => writeSearch(writer, table, heads, hash, values));
          return 'head';
        },
      };
    },
  };
}
