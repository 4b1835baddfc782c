import { isFloat, scaleOf } from '../../../core/types.js';
import { isWide, type Layout } from '../../compile/layout.js';
import { NEVER, type Operand, type ScalarOperand, type Source, viewSpan } from '../../compile/operand.js';
import type { RowWriter } from '../../compile/row-writer.js';
import { LIMB_LIMIT, type State, stateWidth } from './group-format.js';
import { EXTREME } from './group-table.js';
import { addToLimbs, LIMB_BASE } from './limbs.js';

/** How generated code reaches the current group's record. */
export interface RecordAccess {
  /** A field as something to read and assign. It may be a local variable. */
  field(at: number): Source;
  /** A field's place in `records`, for helpers that take the array. */
  place(at: number): Source;
}

/** The record at place `record`. */
export const RECORD: RecordAccess = { field: (at) => `records[record + ${at}]`, place: (at) => `record + ${at}` };

/** The state's fields before any row has been added. */
export function initialFields(state: State): number[] {
  const fields = new Array<number>(stateWidth(state)).fill(0);
  if (state.kind !== 'min' && state.kind !== 'max') return fields;
  // NaN is the greatest of all values, so it is where a minimum of floats starts.
  const greatest = state.argument && isFloat(state.argument.type) ? Number.NaN : Infinity;
  return state.inHeap
    ? fields.with(EXTREME.start, -1).with(EXTREME.table, -1)
    : [state.kind === 'max' ? -Infinity : greatest];
}

/** Adds the current row to a state. `weight` is the number of rows it stands for, which only counts heed. */
export function writeUpdate(
  writer: RowWriter,
  state: State,
  operand: Operand | undefined,
  record: RecordAccess,
  weight: Source,
): void {
  const isNull = operand?.isNull ?? NEVER;
  if (state.kind === 'count') {
    writer.line(`${record.field(state.at)} += ${isNull === NEVER ? weight : `${weight} & (+${isNull} - 1)`};`);
    return;
  }
  if (!operand || !state.argument) return;
  const layout = writer.scope.layoutOf(state.argument);
  const update = (value: Operand): void => writeValueUpdate(writer, state, value, layout, record);
  if (isNull === NEVER) update(operand);
  else if (operand.form === 'number' && state.kind !== 'moments' && !isWide(layout))
    update(orNeutral(writer, operand, initialFields(state)[0]));
  else writer.block(`if (!${isNull})`, () => update(operand));
}

/** A NULL becomes a value that changes no state. It is picked from an array, as a branch would often be mispredicted. */
function orNeutral(writer: RowWriter, { value, isNull }: ScalarOperand, neutral: number): Operand {
  const choices = writer.argument('choices', Float64Array.of(0, neutral));
  writer.line(`${choices}[0] = ${value};`);
  return { form: 'number', isNull: NEVER, value: writer.constant('value', `${choices}[+${isNull}]`) };
}

function writeValueUpdate(
  writer: RowWriter,
  state: State,
  operand: Operand,
  layout: Layout,
  record: RecordAccess,
): void {
  const { at } = state;
  switch (state.kind) {
    case 'floatSum':
      writer.line(`${record.field(at)} = addFloats(${record.field(at)}, ${writer.asNumber(operand, layout)});`);
      return;
    case 'sum':
      writeSum(writer, state.limbs, at, writer.asScalar(operand, layout.type), record);
      return;
    case 'moments':
      writeMoments(
        writer,
        at,
        `Number(${writer.asScalar(operand, layout.type)}) / ${writer.argument('unit', 10 ** scaleOf(layout.type))}`,
        record,
      );
      return;
    case 'min':
    case 'max': {
      if (state.inHeap) {
        const text = writer.asBytes(operand);
        const sign = state.kind === 'max' ? 1 : -1;
        writer.line(`table.offerExtreme(${record.place(at)}, ${sign}, ${viewSpan(text)});`);
        return;
      }
      const value = writer.asNumber(operand, layout);
      const held = record.field(at);
      const [greater, lesser] = state.kind === 'max' ? [value, held] : [held, value];
      // Adding zero turns -0 into 0, so the result does not depend on which came first, or on an index.
      if (isFloat(layout.type))
        writer.line(`if (${greater} > ${lesser} || ${greater} !== ${greater}) ${held} = ${value} + 0;`);
      else writer.line(`if (${greater} > ${lesser}) ${held} = ${value};`);
    }
  }
}

function writeSum(writer: RowWriter, limbs: number, at: number, value: Source, record: RecordAccess): void {
  if (limbs > 2) {
    writer.line(`${writer.argument('addToLimbs', addToLimbs)}(records, ${record.place(at)}, ${limbs}, ${value});`);
    return;
  }
  const low = record.field(at);
  if (limbs === 1) {
    writer.line(`${low} += ${value};`);
    return;
  }
  const sum = writer.constant('sum', `${low} += ${value}`);
  writer.block(`if (Math.abs(${sum}) > ${LIMB_LIMIT})`, () => {
    const over = writer.constant('over', `Math.trunc(${sum} / ${LIMB_BASE})`);
    writer.line(`${low} = ${sum} - ${over} * ${LIMB_BASE};`);
    writer.line(`${record.field(at + 1)} += ${over};`);
  });
}

/** Welford's method, which does not lose the variance of large values to rounding. */
function writeMoments(writer: RowWriter, at: number, source: Source, record: RecordAccess): void {
  const [count, mean, squares] = [at, at + 1, at + 2].map(record.field);
  const value = writer.constant('value', source);
  const distance = writer.constant('distance', `${value} - ${mean}`);
  writer.line(`${mean} += ${distance} / ++${count};`);
  writer.line(`${squares} += ${distance} * (${value} - ${mean});`);
}
