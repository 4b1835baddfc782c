import {
  dataViewOf,
  decodeText,
  MAX_BYTES_PER_UNIT,
  MAX_WIDE_BYTES,
  readWide,
  writeText,
  writeWide,
} from '../../core/bytes.js';
import { dayOf, monthOf, yearOf } from '../../core/calendar.js';
import { addFloats, outOfRange } from '../../core/cast.js';
import { compareViews, equalViews } from '../../core/compare-views.js';
import { divisionByZero } from '../../core/errors.js';
import { divideExact, divideToDouble, remainderExact } from '../../core/rounding.js';
import { addExact, compareScalars, type Exact, multiplyExact, type Scalar, subtractExact } from '../../core/values.js';
import { withCapacity } from '../../core/vector-builder.js';
import { readWidePair } from '../../core/wide-words.js';
import { countCharacters, skipCharacters } from './characters.js';
import { hashBytes, hashFloat, hashNumber, hashWide } from './hashing.js';

/** Holds the bytes of one computed value, until the next row's replace them. */
export class ScalarBytes {
  bytes: Uint8Array = new Uint8Array(MAX_WIDE_BYTES);
  view = dataViewOf(this.bytes);

  /** Returns the length. */
  encode(value: Scalar): number {
    if (typeof value !== 'string') return writeWide(value, this.bytes, 0);
    if (value.length * MAX_BYTES_PER_UNIT > this.bytes.length) {
      this.bytes = withCapacity(this.bytes, value.length * MAX_BYTES_PER_UNIT);
      this.view = dataViewOf(this.bytes);
    }
    return writeText(value, this.bytes, 0);
  }
}

/** Rounds toward zero. */
function quotientExact(a: Exact, b: Exact): Exact {
  return divideExact(a, b, 'truncate');
}

/** All that generated code can call by name. */
export const RUNTIME = {
  addExact,
  addFloats,
  compareScalars,
  compareViews,
  countCharacters,
  dataViewOf,
  dayOf,
  decodeText,
  divideToDouble,
  divisionByZero,
  equalViews,
  hashBytes,
  hashFloat,
  hashNumber,
  hashWide,
  monthOf,
  multiplyExact,
  outOfRange,
  quotientExact,
  readWide,
  readWidePair,
  remainderExact,
  skipCharacters,
  subtractExact,
  yearOf,
} as const;
