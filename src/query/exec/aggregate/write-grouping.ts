import type { Operand, Source } from '../../compile/operand.js';
import type { RowWriter } from '../../compile/row-writer.js';
import { writeExpr } from '../../compile/write-expr.js';
import type { Expr } from '../../expr/expr.js';
import type { SearchedTable } from '../hash/key-search.js';
import { MIN_PREFETCHED_KEYS } from '../hash/prefetch.js';
import { writeSlot } from '../key-slots.js';
import type { GroupFormat, State } from './group-format.js';
import { type GroupTable, prefetchGroups } from './group-table.js';
import { keyEquals, type RowKey, writeKeyHash, writeKeyStore, writeKeys } from './write-group-keys.js';
import { initialFields, RECORD, type RecordAccess, writeUpdate } from './write-states.js';

/** Reads every argument before any record is written, since a store makes V8 reload what it cannot prove unchanged. */
function writeArguments(writer: RowWriter, states: readonly State[]): (Operand | undefined)[] {
  // A call's sum and its count share one evaluation.
  const operands = new Map<Expr | null, Operand>();
  for (const argument of new Set(states.map((state) => state.argument)))
    if (argument) operands.set(argument, writeExpr(writer, argument));
  return states.map(({ argument }) => operands.get(argument));
}

/** Adds a whole frame to the group whose record is `table.current`, keeping its fields in variables meanwhile. */
export function writeTotals(writer: RowWriter, all: readonly State[], weight: Source): void {
  writer.line('const { records, current: record } = table;');
  const countsRows = (state: State): boolean => weight === '1' && !state.argument;
  for (const { at } of all.filter(countsRows)) writer.line(`${RECORD.field(at)} += count;`);
  const states = all.filter((state) => !countsRows(state));
  if (states.length === 0) return;
  const fields = states.flatMap((state) => initialFields(state).map((_, i) => state.at + i));
  const variables = new Map(fields.map((at) => [at, writer.variable('total', RECORD.field(at))]));
  // The other fields are updated in place, by helpers.
  const used = new Set<number>();
  const record: RecordAccess = {
    field(at) {
      used.add(at);
      return variables.get(at) as Source;
    },
    place: RECORD.place,
  };
  writer.forEachRow(() => {
    for (const [i, operand] of writeArguments(writer, states).entries())
      writeUpdate(writer, states[i], operand, record, weight);
  });
  for (const at of used) writer.line(`${RECORD.field(at)} = ${variables.get(at)};`);
}

/** Finds each row's group in a direct table, and adds the row to it. */
export function writeDirectGrouping(
  writer: RowWriter,
  format: GroupFormat,
  keyExprs: readonly Expr[],
  weight: Source,
): void {
  writer.line('const { records, hashes, slots } = table;');
  writer.forEachRow(() => {
    const slot = writeSlot(writer, keyExprs);
    const operands = writeArguments(writer, format.states);
    writer.line(`const slot = ${slot}, entry = slots[slot];`);
    writer.line(`let record = Math.imul(entry - 1, ${format.stride});`);
    writeAddIfAbsent(writer, format, [], 'slot', '0');
    for (const [i, operand] of operands.entries()) writeUpdate(writer, format.states[i], operand, RECORD, weight);
  });
}

/** A search that gives the place of each row's record in a hashed table, and makes the records that are missing. */
export function searchedGroups(table: GroupTable, keyExprs: readonly Expr[]): SearchedTable {
  const { format } = table;
  return {
    takesEntries: format.keys[0].form !== 'number',
    isLarge: () => table.size >= MIN_PREFETCHED_KEYS,
    expect: (rows) => table.reserve(rows),
    prefetch: (hashes, start, end) => prefetchGroups(table, hashes, start, end),
    writePrologue(writer) {
      writer.line(`const table = ${writer.argument('table', table)}, { records, hashes, slots, shift } = table;`);
      writer.line('const mask = slots.length - 1;');
    },
    writeKeys(writer) {
      const keys = writeKeys(writer, format, keyExprs);
      return {
        writeHash: () => writeKeyHash(writer, keys),
        writeSearch: (hash) => writeHashedSearch(writer, format, keys, hash),
      };
    },
  };
}

function writeHashedSearch(writer: RowWriter, format: GroupFormat, keys: readonly RowKey[], hash: Source): Source {
  writer.line(`const tag = ${hash} << -shift;`);
  writer.line(`let slot = ${hash} >>> shift, record = 0, entry;`);
  writer.block('for (; (entry = slots[slot]) !== 0; slot = (slot + 1) & mask)', () => {
    writer.line('if ((entry & ~mask) !== tag) continue;');
    writer.line(`record = Math.imul((entry & mask) - 1, ${format.stride});`);
    writer.line(`if (${keys.map(keyEquals).join(' && ')}) break;`);
  });
  writeAddIfAbsent(writer, format, keys, hash, 'tag');
  return 'record';
}

/** If the `entry` at `slot` is empty, makes the keys' group and sets `record` to its place. */
function writeAddIfAbsent(
  writer: RowWriter,
  format: GroupFormat,
  keys: readonly RowKey[],
  hash: Source,
  tag: Source,
): void {
  writer.block('if (entry === 0)', () => {
    writer.line('const group = table.size++;');
    writer.line(`record = Math.imul(group, ${format.stride});`);
    writer.line(`hashes[group] = ${hash};`);
    writer.line(`slots[slot] = (group + 1) | ${tag};`);
    for (const key of keys) writeKeyStore(writer, key);
    writeInitialStates(writer, format);
  });
}

function writeInitialStates(writer: RowWriter, { states }: GroupFormat): void {
  for (const state of states) {
    for (const [i, value] of initialFields(state).entries()) writer.line(`${RECORD.field(state.at + i)} = ${value};`);
  }
}

/** Gives the place of each row's record in a direct table, with no branch on whether its group is new. */
export function writeSlotClaims(writer: RowWriter, format: GroupFormat, keyExprs: readonly Expr[]): void {
  writer.line('const { records, hashes, slots } = table;');
  writer.line('let size = table.size | 0;');
  writer.forEachRow(() => {
    const slot = writeSlot(writer, keyExprs);
    writer.line(`const held = slots[${slot}], isNew = (held - 1) >> 31;`);
    writer.line(`hashes[size] = ${slot};`);
    writer.line('size = (size - isNew) | 0;');
    writer.line(`places[i] = Math.imul((slots[${slot}] = held | size & isNew) - 1, ${format.stride});`);
  });
  writer.block('for (let group = table.size; group < size; group++)', () => {
    writer.line(`const record = Math.imul(group, ${format.stride});`);
    writeInitialStates(writer, format);
  });
  writer.line('table.size = size;');
}

/** Adds each row to the record at its place in `places`. */
export function writeUpdates(writer: RowWriter, table: GroupTable, weight: Source): void {
  const { states } = table.format;
  writer.line(`const table = ${writer.argument('table', table)}, { records } = table;`);
  writer.forEachRow(() => {
    const operands = writeArguments(writer, states);
    writer.line('const record = places[i];');
    for (const [i, operand] of operands.entries()) writeUpdate(writer, states[i], operand, RECORD, weight);
  });
}

/** Deals a frame's rows out by slot: those of slot s go to `out` from `s * count` on, and `ends[s]` is where they stop. */
export function writeDeal(writer: RowWriter, keyExprs: readonly Expr[]): void {
  writer.forEachRow(() => writer.line(`out[ends[${writeSlot(writer, keyExprs)}]++] = ${writer.keptRow()};`));
}
