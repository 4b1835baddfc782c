import { BitloomError } from '../../core/errors.js';
import { isTemporal } from '../../core/values/cast.js';
import { isInteger, isNumeric, type SqlType } from '../../core/values/types.js';
import type { Value } from '../../core/values/values.js';

/** Undefined for an argument that takes whatever type is wanted: a quoted literal, NULL or a parameter. */
export type ArgumentType = SqlType | undefined;

export interface Signature {
  /** What the arguments must be cast to. */
  readonly parameterTypes: readonly SqlType[];
  readonly type: SqlType;
}

export type Implementation = (...args: Value[]) => Value;

export interface ScalarFunction {
  /** Undefined if no form of the function takes these. `constants` has the value of each argument that is one. */
  resolve(argTypes: readonly ArgumentType[], constants?: readonly (Value | undefined)[]): Signature | undefined;
  /** For a signature that `resolve` gave. */
  implement(parameterTypes: readonly SqlType[], type: SqlType): Implementation;
  /** Two calls with the same arguments may differ, so a call is never folded, moved or repeated. */
  readonly volatile?: boolean;
  /** Otherwise a NULL argument gives NULL, and the implementation is not called. */
  readonly acceptsNull?: boolean;
  /** The result never falls as the last argument rises, so that argument's bounds give the result's. */
  readonly ascending?: boolean;
  /** Whether a call ignores the time of day in its TIMESTAMP argument. `constants` is as for `resolve`. */
  ignoresTime?(constants: readonly (Value | undefined)[]): boolean;
  /** The result may be many times as long as the arguments. */
  readonly expands?: boolean;
}

export type FunctionTable = Readonly<Record<string, ScalarFunction>>;

/** An implementation that names the types its signature guarantees. */
export type TypedImplementation = (...args: never[]) => Value;

/** A function of one signature. Parameters past the first `required` may be left out. */
export function fixed(
  parameters: readonly SqlType[],
  type: SqlType,
  run: TypedImplementation,
  required = parameters.length,
): ScalarFunction {
  return {
    resolve(argTypes): Signature | undefined {
      if (argTypes.length < required || argTypes.length > parameters.length) return undefined;
      if (!argTypes.every((argType, i) => converts(argType, parameters[i]))) return undefined;
      // Text of any length is already text, and needs no cast.
      return {
        parameterTypes: argTypes.map((argType, i) => (argType?.kind === 'text' ? argType : parameters[i])),
        type,
      };
    },
    implement: () => run as Implementation,
  };
}

/** The first of several forms that takes the arguments. */
export function overloaded(...forms: ScalarFunction[]): ScalarFunction {
  return {
    resolve: (argTypes, constants) => forms.map((form) => form.resolve(argTypes, constants)).find(Boolean),
    implement: (parameterTypes, type) =>
      (forms.find((form) => form.resolve(parameterTypes)) as ScalarFunction).implement(parameterTypes, type),
  };
}

/** Whether an argument is cast to a parameter's type without being asked. */
export function converts(from: ArgumentType, to: SqlType): boolean {
  if (from === undefined || from.kind === to.kind) return true;
  if (isInteger(to)) return isInteger(from) || (from.kind === 'decimal' && from.scale === 0);
  return to.kind === 'double' ? isNumeric(from) : to.kind === 'timestamp' && isTemporal(from);
}

export function badArgument(message: string): BitloomError {
  return new BitloomError('data', message, { sqlState: '22023' });
}

/** What TRY_CAST makes of a conversion. */
export function nullIfBadData(convert: Implementation): Implementation {
  return (value, option) => {
    try {
      return convert(value, option);
    } catch (error) {
      if (error instanceof BitloomError && error.code === 'data') return null;
      throw error;
    }
  };
}

/** Keeps the last result, for work on an argument that is nearly always a constant, such as a pattern. */
export function rememberLast<T, K = string>(compute: (key: K) => T): (key: K) => T {
  let last: { key: K; result: T } | undefined;
  return (key) => {
    if (!last || last.key !== key) last = { key, result: compute(key) };
    return last.result;
  };
}
