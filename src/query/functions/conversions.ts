import { caster } from '../../core/cast.js';
import { BitloomError } from '../../core/errors.js';
import { fitText, tryParseValue } from '../../core/text-values.js';
import { INT, TEXT } from '../../core/types.js';
import type { Scalar, Value } from '../../core/values.js';
import { type FunctionTable, fixed, type Implementation, type ScalarFunction } from './function.js';

/** A cast that gives NULL for a value that its target cannot hold. The binder states the target. */
const tryCast: ScalarFunction = {
  resolve: () => undefined,
  implement([from], to): Implementation {
    const convert =
      from.kind === 'text' ? (text: Scalar): Value => tryParseValue(text as string, to) : caster(from, to);
    return (value) => {
      try {
        return value === null ? null : convert(value);
      } catch (error) {
        if (error instanceof BitloomError && error.code === 'data') return null;
        throw error;
      }
    };
  },
  acceptsNull: true,
};

/** Conversions that differ from CAST. SQL cannot call these by name. */
export const CONVERSIONS: FunctionTable = {
  try_cast: tryCast,
  /** What storing into VARCHAR(n) does: unlike a cast, it refuses text that is too long. */
  fit_text: fixed([TEXT, INT], TEXT, (text: string, maxLength: number) => fitText(text, { kind: 'text', maxLength })),
};
