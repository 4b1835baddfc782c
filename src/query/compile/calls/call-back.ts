// Functions of doubles that WebAssembly has no instruction for. The loop calls the catalogue's own function.
import { Kernel } from '../../../core/wasm/kernel.js';
import { currentMachine } from '../../../core/wasm/machine.js';
import { declare, when } from '../../../core/wasm/statements.js';
import type { F64 } from '../../../core/wasm/values.js';
import type { CallExpr } from '../../expr/expr.js';
import { MATH_FUNCTIONS } from '../../functions/maths.js';
import { asFloat, type LoopOperand, valueOfFlag } from '../loops/operand.js';
import { floatResult, type Inlined } from './inlined.js';

/** By a function's name and its number of arguments, which between them settle what it does with doubles. */
const imports = new Map<string, Kernel<'f64'[], 'f64'>>();

/** The call's value, for operands that are not NULL. An error passes up through the loop. */
export function writeCallBack({ name, type, args }: CallExpr, operands: readonly LoopOperand[]): F64 {
  const key = `${name}${args.length}`;
  const kernel = imports.get(key) ?? new Kernel(name, Array<'f64'>(args.length).fill('f64'), 'f64');
  imports.set(key, kernel);
  const types = args.map((arg) => arg.type);
  currentMachine().provide(kernel, MATH_FUNCTIONS[name].implement(types, type) as (...args: number[]) => number);
  return kernel.call(...operands.map(asFloat));
}

/** Undefined unless the call is to a pure function of doubles. */
export function callingBack(call: CallExpr): Inlined | undefined {
  const { name, type, args } = call;
  if (!Object.hasOwn(MATH_FUNCTIONS, name) || type.kind !== 'double' || args[0]?.type.kind !== 'double')
    return undefined;
  return {
    write(_, operands, isNull) {
      const result = declare('f64');
      when(valueOfFlag(isNull).eq(0), () => result.set(writeCallBack(call, operands)));
      return floatResult(isNull, result);
    },
  };
}
