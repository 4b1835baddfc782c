import { isFloat, type SqlType } from '../../core/values/types.js';
import { ByteInterner } from '../../core/vectors/byte-interner.js';
import { type BytesVector, type NumberArray, sliceVector, type Vector } from '../../core/vectors/vector.js';
import { type Allocate, gatherVector } from '../../core/vectors/vector-ops.js';
import { callKernel, filled, withKernelArrays } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { BYTES, byItems, INTS, SHORTS } from '../../core/wasm/number-kernels.js';
import { fillMemory, finish, forRange, local, loop, store, when } from '../../core/wasm/statements.js';
import { constant, load } from '../../core/wasm/values.js';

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
/** Text that has codes already is quicker to leave so, and pays for its codes sooner than a number does. */
const MIN_CODED_REPEATS = 2;

/** For a vector with no NULL. Undefined if its values repeat too little. */
export function dictionaryOf(vector: Vector, type: SqlType, allocate: Allocate): Dictionary | undefined {
  // Comparing floats would take -0 for 0.
  if (isFloat(type) || type.kind === 'boolean' || vector.length === 0) return undefined;
  const most = Math.floor(vector.length / (vector.kind === 'dictionary' ? MIN_CODED_REPEATS : MIN_REPEATS));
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
  const slotBits = isNarrow(values) ? 8 * values.BYTES_PER_ELEMENT : 34 - Math.clz32(most);
  const count = withKernelArrays(currentMachine(), (arrays) => {
    const [slots, distinct] = [arrays.reserve(4 << slotBits), arrays.reserve(8 * firstRows.length)];
    const from = values.subarray(0, length);
    return callKernel(
      numberKernel(values),
      length,
      from,
      slotBits,
      slots,
      firstRows.length,
      distinct,
      filled(firstRows),
      filled(codes),
    );
  });
  return count < 0 ? undefined : { firstRows: firstRows.subarray(0, count), codes };
}

/** Whether a table can have a slot for every possible value. */
function isNarrow(values: NumberArray): boolean {
  return values.BYTES_PER_ELEMENT <= 2;
}

/**
 * `slots` is a hash table of codes, with open addressing, and `distinct` holds each code's value. A narrow value is its
 * own hash. Returns how many codes there are, or -1 if that is over `most`.
 */
const numberKernel = byItems(
  (items) =>
    new Kernel(
      `numberValues_${items.name}`,
      ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
      'i32',
      (length, values, slotBits, slots, most, distinct, firstRows, codes) => {
        const slotCount = local(constant('i32', 1).shl(slotBits));
        const count = local(0);
        fillMemory(slots, 0xff, slotCount.shl(2));
        forRange(0, length, 1, (row) => {
          const value = local(items.getFloat(values, row).toI64());
          const hash = value.xor(value.shr(32)).toI32().mul(0x9e37_79b1).shr(constant('i32', 32).sub(slotBits));
          const slot = local(items === BYTES || items === SHORTS ? value.toI32() : hash);
          const code = local(0);
          loop((leaveIf) => {
            code.set(INTS.get(slots, slot));
            when(code.ltS(0), () => {
              when(count.eq(most), () => finish(constant('i32', -1)));
              code.set(count);
              count.set(count.add(1));
              INTS.set(slots, slot, code);
              INTS.set(firstRows, code, row);
              store.i64(distinct.add(code.shl(3)), value);
            });
            leaveIf(load.i64(distinct.add(code.shl(3))).eq(value));
            slot.set(slot.add(1).and(slotCount.sub(1)));
          });
          INTS.set(codes, row, code);
        });
        return count;
      },
    ),
);
