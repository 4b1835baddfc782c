import { INT, isFloat } from '../../../core/types.js';
import { type Layout, layoutOfType } from '../../compile/layout.js';
import { NEVER, type Operand, orIfNull, type Source, viewSpan } from '../../compile/operand.js';
import type { RowWriter } from '../../compile/row-writer.js';
import { writeExpr } from '../../compile/write-expr.js';
import { type Key, writeHash } from '../../compile/write-keys.js';
import type { Expr } from '../../expr/expr.js';
import type { GroupFormat, KeyField } from './group-format.js';
import { RECORD } from './write-states.js';

/** A key of the current row. */
export interface RowKey {
  readonly field: KeyField;
  readonly operand: Operand;
  /** What its fields hold, which is zero if it is NULL. None for a key in the heap. */
  readonly values: readonly Source[];
}

export function writeKeys(writer: RowWriter, { keys }: GroupFormat, exprs: readonly Expr[]): RowKey[] {
  return keys.map((field, i) => writeKey(writer, field, writeExpr(writer, exprs[i])));
}

function writeKey(writer: RowWriter, field: KeyField, operand: Operand): RowKey {
  const orZero = (value: Source): Source => writer.constant('key', orIfNull(operand.isNull, '0', value));
  if (field.form === 'number') {
    // Adding zero turns -0 into 0.
    const value = `${writer.asNumber(operand, field.layout)}${isFloat(field.layout.type) ? ' + 0' : ''}`;
    return { field, operand, values: [orZero(value)] };
  }
  const bytes = writer.asBytes(operand);
  if (field.form === 'heap') return { field, operand: bytes, values: [] };
  const pair = writer.argument('pair', new Int32Array(2));
  writer.line(`if (!${operand.isNull}) readWidePair(${bytes.bytes}, ${viewSpan(bytes)}, ${pair});`);
  return { field, operand, values: [orZero(`${pair}[0]`), orZero(`${pair}[1]`)] };
}

const WORD: Layout = layoutOfType(INT, false);

export function writeKeyHash(writer: RowWriter, keys: readonly RowKey[]): Source {
  const parts = keys.flatMap(({ field: { layout, form }, operand, values }): Key[] => {
    if (form === 'heap') return [{ operand, layout }];
    // Words and codes are hashed as the numbers they are.
    const held = form === 'words' || layout.dictionary ? WORD : layout;
    return values.map((value) => ({ operand: { form: 'number', isNull: operand.isNull, value }, layout: held }));
  });
  return writeHash(writer, parts);
}

/** Whether the record has this key. */
export function keyEquals({ field: { at, nullAt, layout, form }, operand, values }: RowKey): Source {
  const tests = values.map((value, i) =>
    isFloat(layout.type) ? `Object.is(${RECORD.field(at + i)}, ${value})` : `${RECORD.field(at + i)} === ${value}`,
  );
  if (form === 'heap' && operand.form === 'bytes') {
    const equal = `equalViews(${viewSpan(operand)}, table.heapView, ${RECORD.field(at)} | 0, ${RECORD.field(at + 1)} | 0)`;
    tests.push(operand.isNull === NEVER ? equal : `(${operand.isNull} || ${equal})`);
  }
  if (nullAt >= 0) tests.unshift(`${RECORD.field(nullAt)} === +${operand.isNull}`);
  return tests.join(' && ');
}

export function writeKeyStore(writer: RowWriter, { field: { at, nullAt, form }, operand, values }: RowKey): void {
  if (nullAt >= 0) writer.line(`${RECORD.field(nullAt)} = +${operand.isNull};`);
  const stored =
    form === 'heap' && operand.form === 'bytes'
      ? [`table.store(${viewSpan(operand)})`, 'table.heapUsed'].map((value) => orIfNull(operand.isNull, '0', value))
      : values;
  for (const [i, value] of stored.entries()) writer.line(`${RECORD.field(at + i)} = ${value};`);
}
