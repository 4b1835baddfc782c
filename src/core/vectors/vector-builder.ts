import { copyBytes, MAX_BYTES_PER_UNIT, writeText } from '../bytes.js';
import type { Charge } from '../memory/memory.js';
import type { SqlType } from '../values/types.js';
import { isString } from '../values/types.js';
import type { Exact, Value } from '../values/values.js';
import { MAX_WIDE_BYTES, writeWide } from '../values/wide-integers.js';
import type { Batch, BytesVector, NumberArray, Vector } from './vector.js';
import { checkVectorBytes, MAX_VECTOR_BYTES } from './vector.js';

/** A copy of `array` with room for at least `length` items, or the array itself if it has that room. */
export function withCapacity<A extends NumberArray>(array: A, length: number): A {
  if (length <= array.length) return array;
  const larger = new (array.constructor as new (length: number) => A)(Math.max(length, array.length * 2));
  larger.set(array);
  return larger;
}

/** Never written to, since they have no room for a row. */
const NO_OFFSETS = new Int32Array(1);
const NO_BYTES = new Uint8Array(0);

/** Collects values one at a time. An exact column turns wide at its first value past 2^53. */
export class VectorBuilder {
  length = 0;
  private nulls: Uint8Array | null = null;
  /** Null once the values are held as bytes. */
  private numbers: Float64Array | null;
  private offsets: Int32Array = NO_OFFSETS;
  private bytes: Uint8Array = NO_BYTES;
  private readonly charge: Charge | undefined;

  /** `charge` is told before the room for text grows. */
  constructor(type: SqlType, expectedRows = 8, charge?: Charge) {
    this.charge = charge;
    this.numbers = isString(type) ? null : new Float64Array(expectedRows);
  }

  push(value: Value): void {
    if (value === null) this.pushNull();
    else if (typeof value === 'string') this.pushText(value);
    else if (typeof value === 'number' && this.numbers) {
      this.numbers = withCapacity(this.numbers, this.length + 1);
      this.numbers[this.length++] = value;
    } else this.pushWide(value);
  }

  /** Appends UTF-8 text, or an encoded wide integer. */
  pushBytes(from: Uint8Array, start: number, end: number): void {
    if (this.numbers) this.widen(this.numbers);
    const at = this.reserve(end - start);
    copyBytes(from, start, end, this.bytes, at);
    this.offsets[++this.length] = at + end - start;
  }

  pushFrom(vector: Vector, row: number): void {
    if (vector.nulls?.[row]) this.pushNull();
    else if (vector.kind === 'number') this.push(vector.values[row]);
    else if (vector.kind === 'dictionary') this.pushFrom(vector.dictionary, vector.codes[row]);
    else this.pushBytes(vector.bytes, vector.offsets[row], vector.offsets[row + 1]);
  }

  /** The rows so far. Later pushes leave the returned vector as it is. */
  finish(): Vector {
    const { length, numbers, offsets, bytes } = this;
    if (this.nulls) this.nulls = withCapacity(this.nulls, length);
    const { nulls } = this;
    return numbers
      ? { kind: 'number', length, nulls, values: numbers }
      : { kind: 'bytes', length, nulls, offsets, bytes };
  }

  private pushNull(): void {
    this.nulls = withCapacity(this.nulls ?? new Uint8Array(0), this.length + 1);
    this.nulls[this.length] = 1;
    if (this.numbers) this.push(0);
    else this.pushText('');
  }

  private pushText(text: string): void {
    const at = this.reserve(text.length * MAX_BYTES_PER_UNIT);
    this.offsets[++this.length] = writeText(text, this.bytes, at);
  }

  private pushWide(value: Exact): void {
    if (this.numbers) this.widen(this.numbers);
    const at = this.reserve(MAX_WIDE_BYTES);
    this.offsets[++this.length] = writeWide(value, this.bytes, at);
  }

  private widen(numbers: Float64Array): void {
    const { length } = this;
    this.numbers = null;
    this.length = 0;
    for (let row = 0; row < length; row++) this.pushWide(numbers[row]);
  }

  /** Makes room for one more row of up to `size` bytes, and returns where it starts. */
  private reserve(size: number): number {
    const at = this.offsets[this.length];
    this.offsets = withCapacity(this.offsets, this.length + 2);
    if (at + size > this.bytes.length) this.growBytes(at + size);
    return at;
  }

  private growBytes(needed: number): void {
    checkVectorBytes(needed);
    const { bytes } = this;
    const capacity = Math.min(Math.max(needed, bytes.length * 2), MAX_VECTOR_BYTES);
    this.charge?.(capacity - bytes.length);
    this.bytes = new Uint8Array(capacity);
    this.bytes.set(bytes);
  }
}

export function vectorOf(values: readonly Value[], type: SqlType): Vector {
  const builder = new VectorBuilder(type, values.length);
  for (const value of values) builder.push(value);
  return builder.finish();
}

export function batchOf(rows: readonly (readonly Value[])[], types: readonly SqlType[]): Batch {
  const columns = types.map((type, column) =>
    vectorOf(
      rows.map((row) => row[column]),
      type,
    ),
  );
  return { length: rows.length, columns };
}

/** The same values with one byte range a row: text out of its dictionary, or whole numbers as wide integers. */
export function toBytesVector(vector: Vector): BytesVector {
  if (vector.kind === 'bytes') return vector;
  const builder = new VectorBuilder({ kind: 'text' });
  for (let row = 0; row < vector.length; row++) builder.pushFrom(vector, row);
  return builder.finish() as BytesVector;
}
