import { isString } from '../../../core/values/types.js';
import { local, when } from '../../../core/wasm/statements.js';
import { constant, type I32, load } from '../../../core/wasm/values.js';
import { writeComparison, writeNotDistinct } from '../../compile/expressions/write-compare.js';
import { writeExpr } from '../../compile/expressions/write-expr.js';
import { writeHash } from '../../compile/expressions/write-hash.js';
import type { LoopWriter } from '../../compile/loops/loop-writer.js';
import { anyFlag, type Flag, type LoopOperand, valueOfFlag } from '../../compile/loops/operand.js';
import type { Expr } from '../../expr/expr.js';
import type { SearchedTable } from '../hash/key-search.js';
import type { Prefetch, SlotSearch, Slots } from '../hash/slots.js';
import type { JoinTable } from './join-table.js';

export type BuildRows = Pick<JoinTable, 'length' | 'columns' | 'layouts' | 'keys'>;

/** Writes the hash of the current row's keys. Equal values have one hash, whatever form they are held in. */
export function writeKeysHash(writer: LoopWriter, keys: readonly Expr[]): I32 {
  return writeHash(keys.map((key) => ({ operand: writeExpr(writer, key), isText: isString(key.type) })));
}

/** Searches for the current row's keys, unless a NULL among them rules out any match. An entry heads their chain. */
export function writeChainSearch(
  writer: LoopWriter,
  table: BuildRows,
  slots: Slots,
  keys: readonly Expr[],
  hash: I32,
  then: (search: SlotSearch) => void,
): void {
  const values = keys.map((key) => writeExpr(writer, key));
  const cannotMatch: Flag = anyFlag(values.map(({ isNull }, i) => (table.keys[i].nullsMatch ? null : isNull)));
  when(valueOfFlag(cannotMatch).eq(0), () =>
    then(slots.search(hash, (row) => writeHasKeys(writer, table, row, values))),
  );
}

function writeHasKeys(
  writer: LoopWriter,
  { keys, columns, layouts }: BuildRows,
  row: I32,
  values: readonly LoopOperand[],
): I32 {
  const tests = keys.map(({ column, nullsMatch }, i) => {
    const held = writer.element(columns[column], row, layouts[column]);
    return nullsMatch ? writeNotDistinct(writer, values[i], held) : writeComparison(writer, '=', values[i], held);
  });
  return tests.reduce((all, test) => all.and(test), constant('i32', 1));
}

/** Where a row has its first key, and then that key's bytes. */
function keyPrefetches(writer: LoopWriter, { keys, columns, length }: BuildRows): Prefetch[] {
  const vector = columns[keys[0]?.column];
  if (!vector || length === 0) return [];
  const array = vector.kind === 'bytes' ? vector.offsets : vector.kind === 'number' ? vector.values : vector.codes;
  const readKey: Prefetch = (row) => load.i32(writer.array(array).add(row.mul(array.BYTES_PER_ELEMENT)));
  return vector.kind === 'bytes' ? [readKey, (offset) => load.u8(writer.array(vector.bytes).add(offset))] : [readKey];
}

/** A search that gives the first entry of each row's chain, or 0. */
export function searchedChains(table: BuildRows, heads: Int32Array, keys: readonly Expr[]): SearchedTable {
  return {
    takesEntries: true,
    slots: () => heads,
    prefetches: (writer) => keyPrefetches(writer, table),
    writeHash: (writer) => writeKeysHash(writer, keys),
    writeSearch(writer, slots, hash) {
      const head = local(0);
      writeChainSearch(writer, table, slots, keys, hash, ({ entry }) => head.set(entry));
      return head;
    },
  };
}
