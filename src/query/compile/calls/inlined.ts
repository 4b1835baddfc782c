import type { Bounds } from '../../../core/values/values.js';
import { local } from '../../../core/wasm/statements.js';
import type { F64, I64 } from '../../../core/wasm/values.js';
import type { CallExpr, Expr } from '../../expr/expr.js';
import type { Layout } from '../layout.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import type { ByteSpan, Flag, LoopOperand } from '../loops/operand.js';

/** How a loop evaluates one call itself. It must give what the catalogue's function does, errors included. */
export interface Inlined {
  /** The bounds of an exact result, before it is checked against the range of its type. */
  readonly bounds?: Bounds<number>;
  /** The result is NULL only if all operands are NULL. By default, it is NULL if any operand is. */
  readonly skipsNulls?: boolean;
  /** The result may be NULL although no operand is. */
  readonly givesNull?: boolean;
  /** Writes the code of the call. `isNull` says whether any operand is NULL. */
  write(writer: LoopWriter, operands: readonly LoopOperand[], isNull: Flag): LoopOperand;
}

/** Is given the layouts of the call's arguments. Undefined if the call is left to TypeScript. */
export type CallInliner = (call: CallExpr, layouts: readonly Layout[]) => Inlined | undefined;

/** By the names of functions. */
export type Inliners = Readonly<Record<string, CallInliner>>;

/** A constant's value, if it is a number. */
export function numberIn(expr: Expr | undefined): number | undefined {
  return expr?.kind === 'constant' && typeof expr.value === 'number' ? expr.value : undefined;
}

export function integerResult(isNull: Flag, value: I64): LoopOperand {
  return { form: 'integer', isNull, value: local(value) };
}

export function textResult(isNull: Flag, span: ByteSpan): LoopOperand {
  return { form: 'bytes', isNull, span: () => span };
}

export function floatResult(isNull: Flag, value: F64): LoopOperand {
  return { form: 'float', isNull, value: local(value) };
}

export function magnitudeOf({ min, max }: Bounds<number>): number {
  return Math.max(-min, max);
}

/** -1 for a negative number, and else 1. */
export function directionOf(value: I64): I64 {
  return local(value.shrS(63).or(1));
}
