import { type Bitset, pagesFor, takeBitset } from './bitset.js';
import { isSweepReady, kernelsFor } from './kernels.js';

export type Operator = '&' | '|' | '^';

/**
 * Bitwise logic over bitsets that is not yet evaluated, so that a whole tree can run as one pass over memory.
 * A formula is used once: whatever takes one releases its scratch inputs.
 */
export interface Formula {
  /** The tree as text, with `#` for each input. */
  readonly shape: string;
  readonly inputs: readonly Bitset[];
  /** The root of the tree. Null for a lone input. */
  readonly operator: Operator | '~' | null;
  readonly operands: readonly Formula[];
}

/** More inputs than this would spill registers. */
const MAX_INPUTS = 8;

/** Nanoseconds that one input adds to a pass over one page, and to the test of one listed row. */
export const SWEEP_PAGE_COST = 300;
const PROBE_ROW_COST = 2;

/** What one more input costs a formula that is needed for `candidates` rows. */
export function inputCost(candidates: number, rows: number): number {
  return Math.min(pagesFor(rows) * SWEEP_PAGE_COST, candidates * PROBE_ROW_COST);
}

export function formulaOf(bits: Bitset): Formula {
  return { shape: '#', inputs: [bits], operator: null, operands: [] };
}

export function negate(formula: Formula): Formula {
  return { shape: `(~${formula.shape})`, inputs: formula.inputs, operator: '~', operands: [formula] };
}

/** Joins the formulas of `items`, evaluating early where needed so that few scratch sets exist at once. */
export function combine<T>(
  operator: Operator,
  items: readonly T[],
  toFormula: (item: T) => Formula,
  rows: number,
): Formula {
  return join(operator, gather(operator, items, toFormula, rows));
}

/** The result is scratch unless the formula is one stored bitset. */
export function evaluate(formula: Formula, rows: number): Bitset {
  const { shape, inputs, operator, operands } = formula;
  if (operator === null) return inputs[0];
  if (isSweepReady(shape, inputs.length, pagesFor(rows))) return sweep(formula, rows);
  // One operator at a time needs only four loops, which all shapes share.
  const evaluated = (operand: Formula): Formula => formulaOf(evaluate(operand, rows));
  if (operator === '~') return sweep(negate(evaluated(operands[0])), rows);
  return operands.map(evaluated).reduce((a, b) => formulaOf(sweep(join(operator, [a, b]), rows))).inputs[0];
}

function sweep(formula: Formula, rows: number): Bitset {
  const out = takeBitset(pagesFor(rows));
  kernelsFor(formula.shape).sweep(out.lanes, ...formula.inputs.map((input) => input.lanes));
  out.clearFrom(rows);
  release(formula);
  return out;
}

/** The number of rows that satisfy every item. The last AND is left to roaring, which counts as it goes. */
export function countAll<T>(items: readonly T[], toFormula: (item: T) => Formula, rows: number): number {
  const operands = gather('&', items, toFormula, rows);
  const plain = operands.length > 1 ? operands.findIndex(({ shape }) => shape === '#') : -1;
  const last = plain < 0 ? null : operands.splice(plain, 1)[0].inputs[0];
  const rest = evaluate(join('&', operands), rows);
  const count = rest.countShared(last ?? rest);
  rest.release();
  last?.release();
  return count;
}

/** Keeps those of `list[start, end)` that satisfy the formula, in order. Returns their end. */
export function keepMatching(formula: Formula, list: Int32Array, start: number, end: number): number {
  const kept = kernelsFor(formula.shape).probe(list, start, end, ...formula.inputs.map((input) => input.words));
  release(formula);
  return kept;
}

function gather<T>(operator: Operator, items: readonly T[], toFormula: (item: T) => Formula, rows: number): Formula[] {
  let operands: Formula[] = [];
  let inputs = 0;
  for (const item of items) {
    let next = toFormula(item);
    if (next.inputs.length === MAX_INPUTS) next = formulaOf(evaluate(next, rows));
    if (inputs + next.inputs.length > MAX_INPUTS) {
      operands = [formulaOf(evaluate(join(operator, operands), rows))];
      inputs = 1;
    }
    operands.push(next);
    inputs += next.inputs.length;
  }
  return operands;
}

function join(operator: Operator, operands: Formula[]): Formula {
  if (operands.length === 1) return operands[0];
  // The operators commute, so sorting lets every order of the same terms share one loop.
  operands.sort((a, b) => a.shape.length - b.shape.length);
  const inputs: Bitset[] = [];
  for (const operand of operands) inputs.push(...operand.inputs);
  return { shape: `(${operands.map(({ shape }) => shape).join(operator)})`, inputs, operator, operands };
}

function release({ inputs }: Formula): void {
  for (const input of inputs) input.release();
}
