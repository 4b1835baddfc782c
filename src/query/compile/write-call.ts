import { local } from '../../core/wasm/statements.js';
import type { CallExpr, Expr } from '../expr/expr.js';
import { countCharacters, skipCharacters } from './byte-kernels.js';
import type { LoopWriter } from './loop-writer.js';
import type { Operand } from './operand.js';
import type { Scope } from './scope.js';

/** A function that a loop can evaluate itself. It must give what the catalogue's does. */
interface Inlined {
  /** By default, any call does. */
  suits?(call: CallExpr, scope: Scope): boolean;
  write(writer: LoopWriter, operands: readonly Operand[], call: CallExpr): Operand;
}

/** A constant's value, if it is a number. */
function numberIn(expr: Expr | undefined): number | undefined {
  return expr?.kind === 'constant' && typeof expr.value === 'number' ? expr.value : undefined;
}

const INLINED: Readonly<Record<string, Inlined>> = {
  length: {
    write(writer, [text]) {
      const { address, length } = writer.spanOf(text);
      return { form: 'integer', isNull: text.isNull, value: local(countCharacters.call(address, length).toI64()) };
    },
  },
  substring: {
    suits: ({ args: [, from, count] }) => (numberIn(from) ?? 0) >= 1 && (!count || (numberIn(count) ?? -1) >= 0),
    write(writer, [text], { args }) {
      const [from = 1, count] = [numberIn(args[1]), numberIn(args[2])];
      const whole = writer.spanOf(text);
      const skipped = local(skipCharacters.call(whole.address, whole.length, writer.i32(from - 1)));
      const address = local(whole.address.add(skipped));
      const rest = whole.length.sub(skipped);
      const length = local(count === undefined ? rest : skipCharacters.call(address, rest, writer.i32(count)));
      return { form: 'bytes', isNull: text.isNull, span: () => ({ address, length }) };
    },
  },
};

export function canWriteCall(scope: Scope, call: CallExpr): boolean {
  return Object.hasOwn(INLINED, call.name) && (INLINED[call.name].suits?.(call, scope) ?? true);
}

export function writeCall(writer: LoopWriter, call: CallExpr, operands: readonly Operand[]): Operand {
  return INLINED[call.name].write(writer, operands, call);
}
