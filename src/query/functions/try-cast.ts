import { caster } from '../../core/cast.js';
import { BitloomError } from '../../core/errors.js';
import type { Implementation, ScalarFunction } from './function.js';

/** A cast that gives NULL for a value that its target cannot hold. Only the binder calls it, and states the target. */
export const TRY_CAST: ScalarFunction = {
  resolve: () => undefined,
  implement([from], to): Implementation {
    const convert = caster(from, to);
    return (value) => {
      if (value === null) return null;
      // Recording a stack costs several times the rest of a failure, and every row may fail.
      const { stackTraceLimit } = Error;
      Error.stackTraceLimit = 0;
      try {
        return convert(value);
      } catch (error) {
        if (error instanceof BitloomError && error.code === 'data') return null;
        throw error;
      } finally {
        Error.stackTraceLimit = stackTraceLimit;
      }
    };
  },
  acceptsNull: true,
};
