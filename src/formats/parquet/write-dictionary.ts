import { arrayTypeOf, perArrayKind } from '../../core/array-kernels.js';
import { ByteInterner } from '../../core/byte-interner.js';
import { isFloat, type SqlType } from '../../core/types.js';
import { type BytesVector, type NumberArray, sliceVector, type Vector } from '../../core/vector.js';
import { type Allocate, gatherVector } from '../../core/vector-ops.js';

/** The values that occur, in order of first sight, and each row's place among them. */
export interface Dictionary {
  readonly entries: Vector;
  readonly codes: Int32Array;
}

/** A column's first rows show whether a dictionary is worth trying. */
const TRIAL_ROWS = 2048;
const MAX_TRIAL_DISTINCT = 0.8;
/** The trial of long text ends sooner. */
const TRIAL_BYTES = 1 << 18;
/** A dictionary is kept if its average entry serves this many rows. */
const MIN_REPEATS = 4;

/** For a vector with no NULL. Undefined if its values repeat too little. */
export function dictionaryOf(vector: Vector, type: SqlType, allocate: Allocate): Dictionary | undefined {
  // Comparing floats would take -0 for 0.
  if (isFloat(type) || type.kind === 'boolean' || vector.length === 0) return undefined;
  const most = Math.floor(vector.length / MIN_REPEATS);
  if (vector.kind === 'bytes') return ofBytes(vector, most, allocate);
  const values = vector.kind === 'number' ? vector.values : vector.codes;
  const trial = Math.min(vector.length, TRIAL_ROWS);
  const needsTrial = vector.kind === 'number' && !isNarrow(values);
  if (needsTrial && !numberValues(values, trial, trial * MAX_TRIAL_DISTINCT, allocate)) return undefined;
  const found = numberValues(values, vector.length, most, allocate);
  if (!found) return undefined;
  const { firstRows, codes } = found;
  return { entries: gatherVector(vector, firstRows, firstRows.length, allocate), codes };
}

function ofBytes(vector: BytesVector, most: number, allocate: Allocate): Dictionary | undefined {
  const { length, offsets } = vector;
  const interner = new ByteInterner();
  const codes = allocate<Int32Array>(Int32Array, length);
  const step = Math.min(TRIAL_ROWS, Math.ceil((TRIAL_BYTES * length) / (offsets[length] - offsets[0])));
  for (let start = 0; start < length; start += step) {
    interner.internAll(sliceVector(vector, start, Math.min(start + step, length)), codes, start);
    if (interner.size > (start === 0 ? Math.min(most, step * MAX_TRIAL_DISTINCT) : most)) return undefined;
  }
  return { entries: interner.values(), codes };
}

/** Gives up once there are more than `most` distinct values. */
function numberValues(
  values: NumberArray,
  length: number,
  most: number,
  allocate: Allocate,
): { readonly firstRows: Int32Array; readonly codes: Int32Array } | undefined {
  const firstRows = allocate<Int32Array>(Int32Array, Math.floor(most));
  const codes = allocate<Int32Array>(Int32Array, length);
  const slotCount = isNarrow(values) ? 256 ** values.BYTES_PER_ELEMENT : 4 << (32 - Math.clz32(most));
  const slots = allocate<Int32Array>(Int32Array, slotCount).fill(-1);
  const count = isNarrow(values)
    ? numberDirectly(values)(values, slots, firstRows, codes)
    : numberByHashing(values)(values, slots, allocate(arrayTypeOf(values), firstRows.length), firstRows, codes);
  return count < 0 ? undefined : { firstRows: firstRows.subarray(0, count), codes };
}

/** Whether a table can have a slot for every possible value. */
function isNarrow(values: NumberArray): boolean {
  return values.BYTES_PER_ELEMENT <= 2;
}

/** `slots` holds each value's code. Returns how many there are, or -1 if `firstRows` has no room. */
const numberDirectly = perArrayKind(
  (values: NumberArray, slots: Int32Array, firstRows: Int32Array, codes: Int32Array): number => {
    let count = 0;
    for (let row = 0; row < codes.length; row++) {
      const value = values[row];
      if (slots[value] < 0) {
        if (count === firstRows.length) return -1;
        firstRows[count] = row;
        slots[value] = count++;
      }
      codes[row] = slots[value];
    }
    return count;
  },
);

/** As `numberDirectly`, but `slots` is a hash table with open addressing, and `distinct` holds each code's value. */
const numberByHashing = perArrayKind(
  (values: NumberArray, slots: Int32Array, distinct: NumberArray, firstRows: Int32Array, codes: Int32Array): number => {
    const mask = slots.length - 1;
    const shift = Math.clz32(mask);
    const isWide = values instanceof Float64Array;
    let count = 0;
    for (let row = 0; row < codes.length; row++) {
      const value = values[row];
      let slot = Math.imul(isWide ? value ^ (value / 0x1_0000_0000) : value, 0x9e37_79b1) >>> shift;
      let code = slots[slot];
      while (code >= 0 && distinct[code] !== value) {
        slot = (slot + 1) & mask;
        code = slots[slot];
      }
      if (code < 0) {
        if (count === distinct.length) return -1;
        code = count++;
        slots[slot] = code;
        distinct[code] = value;
        firstRows[code] = row;
      }
      codes[row] = code;
    }
    return count;
  },
);
