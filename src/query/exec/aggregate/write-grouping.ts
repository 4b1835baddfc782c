import { INT, isFloat } from '../../../core/types.js';
import { spanOf } from '../../compile/layout.js';
import { NEVER, type Operand, orIfNull, type Source, span, viewSpan } from '../../compile/operand.js';
import { entryMemo } from '../../compile/per-entry.js';
import type { RowWriter } from '../../compile/row-writer.js';
import { writeExpr } from '../../compile/write-expr.js';
import { writeHash } from '../../compile/write-keys.js';
import type { Expr } from '../../expr/expr.js';
import { type GroupFormat, type KeyField, type State, slotsOf } from './group-format.js';
import { initialFields, type RecordAccess, writeUpdate } from './write-states.js';

const RECORD: RecordAccess = { field: (at) => `records[record + ${at}]`, place: (at) => `record + ${at}` };

/** Reads every argument before any record is written, since a store makes V8 reload what it cannot prove unchanged. */
function writeArguments(writer: RowWriter, states: readonly State[]): (Operand | undefined)[] {
  return states.map(({ argument }) => (argument ? writeExpr(writer, argument) : undefined));
}

/** Adds a whole frame to the group whose record is `table.current`, keeping its fields in variables meanwhile. */
export function writeTotals(writer: RowWriter, states: readonly State[], weight: Source): void {
  writer.line('const { records, current: record } = table;');
  if (weight === '1' && states.every(({ argument }) => !argument)) {
    for (const { at } of states) writer.line(`${RECORD.field(at)} += count;`);
    return;
  }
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

/** A key of the current row: how to compare it with a record's, and how to store it in a new one. */
interface RowKey {
  readonly field: KeyField;
  readonly operand: Operand;
  /** Its number, or zero if it is NULL. Not for keys in the heap. */
  readonly value: Source;
}

export function writeGrouping(writer: RowWriter, format: GroupFormat, keyExprs: readonly Expr[], weight: Source): void {
  writer.line('const { records, hashes, slots, shift } = table;');
  writer.line('const mask = slots.length - 1;');
  writer.line('let { size } = table;');
  writer.forEachRow(() => {
    const keys = format.keys.map((field, i) => writeKey(writer, field, writeExpr(writer, keyExprs[i])));
    const operands = writeArguments(writer, format.states);
    const memo = keys.length === 1 && keys[0].field.inHeap ? entryMemo(writer, keys[0].operand) : undefined;
    writer.line('let record = 0;');
    if (memo) {
      // The group of a dictionary entry is searched for once. A NULL row's code means nothing.
      const { isNull } = keys[0].operand;
      writer.line(`record = ${orIfNull(isNull, '-1', `${memo} - 1`)};`);
      writer.block('if (record < 0)', () => {
        writeFindOrAdd(writer, format, keys);
        writer.line(`if (!${isNull}) ${memo} = record + 1;`);
      });
    } else writeFindOrAdd(writer, format, keys);
    for (const [i, operand] of operands.entries()) writeUpdate(writer, format.states[i], operand, RECORD, weight);
  });
  writer.line('table.size = size;');
}

/** Sets `record` to the place of the keys' group. */
function writeFindOrAdd(writer: RowWriter, format: GroupFormat, keys: readonly RowKey[]): void {
  if (format.directSlots) writeDirectSearch(writer, format, keys);
  else writeHashedSearch(writer, format, keys);
  writer.block('if (entry === 0)', () => {
    writer.line(`record = size * ${format.stride};`);
    writer.line('hashes[size] = hash;');
    writer.line(`slots[slot] = ++size${format.directSlots ? '' : ' | hash << -shift'};`);
    for (const key of keys) writeKeyStore(writer, key);
    for (const state of format.states) {
      for (const [i, value] of initialFields(state).entries()) writer.line(`${RECORD.field(state.at + i)} = ${value};`);
    }
  });
}

function writeKey(writer: RowWriter, field: KeyField, operand: Operand): RowKey {
  if (field.inHeap) return { field, operand: writer.asBytes(operand), value: '0' };
  // Adding zero turns -0 into 0.
  const value = `${writer.asNumber(operand, field.layout)}${isFloat(field.layout.type) ? ' + 0' : ''}`;
  return { field, operand, value: writer.constant('key', orIfNull(operand.isNull, '0', value)) };
}

/** Deals a frame's rows out by slot: those of slot s go to `out` from `s * count` on, and `ends[s]` is where they stop. */
export function writeDeal(writer: RowWriter, format: GroupFormat, keyExprs: readonly Expr[]): void {
  writer.forEachRow(() => {
    const keys = format.keys.map((field, i) => writeKey(writer, field, writeExpr(writer, keyExprs[i])));
    writer.line(`out[ends[${writeSlot(writer, keys)} | 0]++] = ${writer.keptRow()};`);
  });
}

function writeSlot(writer: RowWriter, keys: readonly RowKey[]): Source {
  return keys.reduce((outer: Source, { field: { layout }, operand, value }) => {
    const own = orIfNull(
      operand.isNull,
      writer.argument('nullSlot', spanOf(layout)),
      `(${value} - ${writer.argument('min', layout.min)})`,
    );
    return outer ? `(Math.imul(${outer}, ${writer.argument('slots', slotsOf(layout))}) + ${own})` : own;
  }, '');
}

function writeDirectSearch(writer: RowWriter, { stride }: GroupFormat, keys: readonly RowKey[]): void {
  writer.line(`const slot = ${writeSlot(writer, keys)} | 0, hash = slot, entry = slots[slot];`);
  writer.line(`record = Math.imul(entry - 1, ${stride});`);
}

function writeHashedSearch(writer: RowWriter, { stride }: GroupFormat, keys: readonly RowKey[]): void {
  const hashed = keys.map(({ field: { layout, inHeap }, operand, value }) => {
    if (inHeap) return { operand, layout };
    // Codes are hashed as the numbers they are.
    return {
      operand: { form: 'number', isNull: operand.isNull, value } as const,
      layout: layout.dictionary ? { ...layout, type: INT } : layout,
    };
  });
  writer.line(`const hash = ${writeHash(writer, hashed)};`);
  writer.line('let slot = hash >>> shift, entry;');
  writer.block('for (; (entry = slots[slot]) !== 0; slot = (slot + 1) & mask)', () => {
    writer.line('if ((entry & ~mask) !== hash << -shift) continue;');
    writer.line(`record = Math.imul((entry & mask) - 1, ${stride});`);
    writer.line(`if (${keys.map(keyEquals).join(' && ')}) break;`);
  });
}

function keyEquals({ field: { at, nullAt, layout, inHeap }, operand, value }: RowKey): Source {
  const held = RECORD.field(at);
  let equal = isFloat(layout.type) ? `Object.is(${held}, ${value})` : `${held} === ${value}`;
  if (inHeap && operand.form === 'bytes') {
    const bytesEqual = `equalViews(${viewSpan(operand)}, table.heapView, ${held} | 0, ${RECORD.field(at + 1)} | 0)`;
    equal = operand.isNull === NEVER ? bytesEqual : `(${operand.isNull} || ${bytesEqual})`;
  }
  return nullAt < 0 ? equal : `${RECORD.field(nullAt)} === +${operand.isNull} && ${equal}`;
}

function writeKeyStore(writer: RowWriter, { field: { at, nullAt, inHeap }, operand, value }: RowKey): void {
  if (nullAt >= 0) writer.line(`${RECORD.field(nullAt)} = +${operand.isNull};`);
  if (inHeap && operand.form === 'bytes') {
    writer.line(`${RECORD.field(at)} = ${orIfNull(operand.isNull, '0', `table.store(${span(operand)})`)};`);
    writer.line(`${RECORD.field(at + 1)} = ${orIfNull(operand.isNull, '0', 'table.heapUsed')};`);
  } else writer.line(`${RECORD.field(at)} = ${value};`);
}
