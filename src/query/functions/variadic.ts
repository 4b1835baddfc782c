import { checkTextLength } from '../../core/text/long-text.js';
import { commonType } from '../../core/values/cast.js';
import { TEXT } from '../../core/values/types.js';
import { compareScalars, type Value } from '../../core/values/values.js';
import { format } from './format.js';
import { type ArgumentType, converts, type FunctionTable, type ScalarFunction, type Signature } from './function.js';

/** Every argument, and the result, take the arguments' common type. */
export function unified(argTypes: readonly ArgumentType[], fallback: Signature['type']): Signature | undefined {
  const [first = fallback, ...others] = argTypes.filter((type) => type !== undefined);
  const type = others.reduce<ArgumentType>((common, next) => common && commonType(common, next), first);
  return type && { parameterTypes: argTypes.map(() => type), type };
}

function extreme(direction: 1 | -1): ScalarFunction {
  const better = (best: Value, next: Value): Value =>
    best === null || (next !== null && compareScalars(next, best) * direction > 0) ? next : best;
  return {
    acceptsNull: true,
    resolve(argTypes): Signature | undefined {
      return argTypes.length > 0 ? unified(argTypes, TEXT) : undefined;
    },
    implement:
      () =>
      (...values) =>
        values.reduce(better),
  };
}

function asText(argTypes: readonly ArgumentType[]): Signature {
  return { parameterTypes: argTypes.map((type) => (type?.kind === 'text' ? type : TEXT)), type: TEXT };
}

/** Leaves out NULLs. */
function joinText(separator: string, parts: readonly Value[]): string {
  let joined: string | undefined;
  for (const part of parts) {
    if (part === null) continue;
    joined = joined === undefined ? (part as string) : joined + separator + part;
    checkTextLength(joined.length, separator.length + (part as string).length);
  }
  return joined ?? '';
}

export const VARIADIC_FUNCTIONS: FunctionTable = {
  greatest: extreme(1),
  least: extreme(-1),
  /** The `||` operator. One side must be text, or both BYTEA. */
  textcat: {
    resolve(argTypes): Signature | undefined {
      const bytes = unified(argTypes, TEXT);
      if (bytes?.type.kind === 'bytea') return bytes;
      return argTypes.length > 1 && argTypes.some((type) => !type || type.kind === 'text')
        ? asText(argTypes)
        : undefined;
    },
    implement:
      () =>
      (...parts) =>
        joinText('', parts),
  },
  concat: {
    acceptsNull: true,
    resolve: (argTypes) => (argTypes.length > 0 ? asText(argTypes) : undefined),
    implement:
      () =>
      (...parts) =>
        joinText('', parts),
  },
  format: {
    acceptsNull: true,
    expands: true,
    resolve: (argTypes) => (argTypes.length > 0 && converts(argTypes[0], TEXT) ? asText(argTypes) : undefined),
    implement: () => format,
  },
  concat_ws: {
    acceptsNull: true,
    resolve: (argTypes) => (argTypes.length > 1 ? asText(argTypes) : undefined),
    implement:
      () =>
      (separator, ...parts) =>
        separator === null ? null : joinText(separator as string, parts),
  },
};
