import { caster } from '../../core/values/cast.js';
import { fitText, tryParseValue } from '../../core/values/text-values.js';
import { timeZone, UTC } from '../../core/values/time-zones.js';
import { INT, TEXT } from '../../core/values/types.js';
import type { Scalar, Value } from '../../core/values/values.js';
import {
  type FunctionTable,
  fixed,
  type Implementation,
  nullIfBadData,
  rememberLast,
  type ScalarFunction,
} from './function.js';
import { NUMERIC_CASTS } from './plain-numeric.js';

/** A cast that gives NULL for a value that its target cannot hold. The binder states the target, and perhaps a zone. */
const tryCast: ScalarFunction = {
  resolve: () => undefined,
  implement([from], to): Implementation {
    const converterIn = rememberLast((name): ((value: Scalar) => Value) => {
      const zone = timeZone(name);
      return from.kind === 'text' ? (text): Value => tryParseValue(text as string, to, zone) : caster(from, to, zone);
    });
    return nullIfBadData((value, zone = UTC.name) => (value === null ? null : converterIn(zone as string)(value)));
  },
  acceptsNull: true,
};

/** Conversions that differ from CAST. SQL cannot call these by name. */
export const CONVERSIONS: FunctionTable = {
  try_cast: tryCast,
  ...NUMERIC_CASTS,
  /** What storing into VARCHAR(n) does: unlike a cast, it refuses text that is too long. */
  fit_text: fixed([TEXT, INT], TEXT, (text: string, maxLength: number) => fitText(text, { kind: 'text', maxLength })),
};
