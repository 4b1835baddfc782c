import { decodeText } from '../../core/bytes.js';
import type { SqlType } from '../../core/values/types.js';
import { isString } from '../../core/values/types.js';
import type { Value } from '../../core/values/values.js';
import { readWide } from '../../core/values/wide-integers.js';
import type { BytesVector, Vector } from '../../core/vectors/vector.js';
import { type Allocate, vectorBytes } from '../../core/vectors/vector-ops.js';
import { expandsText, isVolatile } from '../expr/effects.js';
import type { Expr } from '../expr/expr.js';
import { isJsonLookUp } from '../expr/json-paths.js';
import { isPatternSearch } from '../expr/pattern-searches.js';
import { columnsIn, readsOnly } from '../expr/trees.js';
import { regroupIfLong } from './expressions/regroup.js';
import { type Frame, locate } from './frame.js';
import { interpret, NODE_COST, type RowFunction } from './interpret.js';
import { isConditional, isHarmless } from './placement.js';
import { Projector } from './projector.js';
import { textReaderOf } from './read-text.js';
import { replacerOf } from './regexp/replacer.js';
import type { LayoutScope } from './scope.js';

/** The most operands that loops compute for one expression. Each holds a vector while a frame is evaluated. */
const MAX_COMPILED_OPERANDS = 64;
/** The largest dictionary whose results are remembered by entry. They are not counted against the memory limit. */
const MAX_REMEMBERED_BYTES = 2 << 20;
const NO_COLUMNS = new Set<number>();

/** The values of an operand for the current frame. */
interface VectorOperand {
  vector: Vector;
  rows: Int32Array | null;
}

/** Evaluates an expression in TypeScript. Loops compute what they can of its operands first, for the whole frame. */
export class RowEvaluator {
  /** For a row of the frame that was last bound. */
  readonly valueAt: RowFunction;
  /** Rough nanoseconds for a row, not counting what functions announce for themselves. */
  costPerRow = 0;
  private readonly scope: LayoutScope;
  private readonly binders: ((frame: Frame, allocate: Allocate) => void)[] = [];
  private compiledOperands = 0;

  constructor(scope: LayoutScope, expr: Expr) {
    this.scope = scope;
    const run = this.interpreted(expr, false);
    const [source, ...others] = columnsIn([expr]).values();
    const isOfOneText = source && others.length === 0 && isString(source.type) && expr.kind !== 'column';
    this.valueAt = isOfOneText && !isVolatile(expr) && !expandsText(expr) ? byEntry(this.operandOf(source), run) : run;
  }

  bind(frame: Frame, allocate: Allocate): void {
    for (const bind of this.binders) bind(frame, allocate);
  }

  /** `isGuarded` says that some rows may not reach the expression. */
  private interpreted(expr: Expr, isGuarded: boolean): RowFunction {
    this.costPerRow += NODE_COST;
    if (expr.kind === 'column') return valueReader(this.operandOf(expr), expr.type);
    const readText = textReaderOf(expr) ?? replacerOf(expr);
    const text = expr.args[0] as Expr;
    if (readText && (text.kind === 'column' || this.fitsLoop(text, isGuarded)))
      return bytesReader(this.operandOf(text), readText);
    const node = regroupIfLong(expr) ?? expr;
    let place = 0;
    const run = interpret(node, (operand) =>
      this.functionOf(operand, isGuarded || (isConditional(node) && place++ > 0)),
    );
    const isFixed = (expr.kind === 'call' || expr.kind === 'like') && readsOnly(expr, NO_COLUMNS) && !isVolatile(expr);
    return isFixed ? computedOnce(run) : run;
  }

  private functionOf(expr: Expr, isGuarded: boolean): RowFunction {
    return this.suitsLoop(expr, isGuarded)
      ? valueReader(this.operandOf(expr), expr.type)
      : this.interpreted(expr, isGuarded);
  }

  /** Text is left out unless the loop saves work, since a string must then be made of it all the same. */
  private suitsLoop(expr: Expr, isGuarded: boolean): boolean {
    const isQuicker =
      !isString(expr.type) ||
      isJsonLookUp(expr) ||
      isPatternSearch(expr) ||
      this.scope.tabulationOf(expr) !== undefined;
    return isQuicker && this.fitsLoop(expr, isGuarded);
  }

  private fitsLoop(expr: Expr, isGuarded: boolean): boolean {
    const { scope } = this;
    if (expr.args.length === 0 || this.compiledOperands >= MAX_COMPILED_OPERANDS) return false;
    return Projector.isCompiled(scope, expr) && (!isGuarded || isJsonLookUp(expr) || isHarmless(scope, expr));
  }

  private operandOf(expr: Expr): VectorOperand {
    const operand = { vector: undefined, rows: null } as unknown as VectorOperand;
    if (expr.kind === 'column') {
      this.binders.push((frame) => {
        const { part, vector } = locate(frame, expr.id);
        operand.vector = vector;
        operand.rows = frame.parts[part].rows;
      });
    } else {
      this.compiledOperands++;
      const projector = new Projector(this.scope, expr);
      this.binders.push((frame, allocate) => {
        operand.vector = projector.apply(frame, allocate);
      });
    }
    return operand;
  }
}

/** Wraps a constant expression that the binder found too costly to fold. It runs when a row first needs its value. */
function computedOnce(run: RowFunction): RowFunction {
  let result: { readonly value: Value } | undefined;
  return (row) => {
    result ??= { value: run(row) };
    return result.value;
  };
}

/** For a function of one text. If that has a dictionary, an entry is worked out once, when a row first has it. */
function byEntry(text: VectorOperand, run: RowFunction): RowFunction {
  let dictionary: BytesVector | undefined;
  let results: (Value | undefined)[] | undefined;
  return (place) => {
    const { vector, rows } = text;
    const row = rows === null ? place : rows[place];
    if (vector.kind !== 'dictionary' || (vector.nulls !== null && vector.nulls[row] !== 0)) return run(place);
    if (vector.dictionary !== dictionary) {
      dictionary = vector.dictionary;
      results = vectorBytes(dictionary) <= MAX_REMEMBERED_BYTES ? new Array(dictionary.length) : undefined;
    }
    if (!results) return run(place);
    const code = vector.codes[row];
    if (results[code] === undefined) results[code] = run(place);
    return results[code];
  };
}

function valueReader(operand: VectorOperand, type: SqlType): RowFunction {
  return bytesReader(operand, isString(type) ? decodeText : readWide);
}

/** `decode` gives the value of an entry that is held as bytes. */
function bytesReader(
  operand: VectorOperand,
  decode: (bytes: Uint8Array, start: number, end: number) => Value,
): RowFunction {
  const entryAt = ({ bytes, offsets }: BytesVector, at: number): Value => decode(bytes, offsets[at], offsets[at + 1]);
  return (place) => {
    const { vector, rows } = operand;
    const row = rows === null ? place : rows[place];
    if (vector.nulls !== null && vector.nulls[row] !== 0) return null;
    if (vector.kind === 'number') return vector.values[row];
    return vector.kind === 'bytes' ? entryAt(vector, row) : entryAt(vector.dictionary, vector.codes[row]);
  };
}
