import { copyBytes } from '../core/bytes.js';
import type { BytesVector, NumberArray, Vector } from '../core/vector.js';
import { withCapacity } from '../core/vector-builder.js';
import { checkVectorBytes } from '../core/vector-ops.js';

/** Collects the length and NULLs of the page being written. */
export class PendingRows {
  length = 0;
  private nulls: Uint8Array | null = null;

  append({ nulls, length }: Vector): void {
    const flags = nulls?.subarray(0, length);
    if (flags?.includes(1)) {
      this.nulls = withCapacity(this.nulls ?? new Uint8Array(0), this.length + length);
      this.nulls.set(flags, this.length);
    }
    this.length += length;
  }

  /** Null unless some row is NULL. */
  flags(): Uint8Array | null {
    this.nulls &&= withCapacity(this.nulls, this.length);
    return this.nulls;
  }

  clear(): void {
    this.length = 0;
    this.nulls = null;
  }
}

/** Collects the byte strings of the page being written. NULL rows are left empty. */
export class PendingBytes {
  length = 0;
  private offsets: Int32Array = new Int32Array(1);
  private bytes: Uint8Array = new Uint8Array(0);

  get byteLength(): number {
    return this.offsets[this.length];
  }

  append({ offsets: starts, bytes: from, nulls, length }: BytesVector): void {
    const room = this.byteLength + starts[length] - starts[0];
    checkVectorBytes(room);
    this.bytes = withCapacity(this.bytes, room);
    this.offsets = withCapacity(this.offsets, this.length + length + 1);
    const { offsets, length: first } = this;
    for (let row = 0; row < length; row++) {
      const start = row;
      const at = offsets[first + row];
      const shift = at - starts[row];
      for (; row < length && (nulls === null || nulls[row] === 0); row++) {
        offsets[first + row + 1] = starts[row + 1] + shift;
      }
      copyBytes(from, starts[start], starts[row], this.bytes, at);
      if (row < length) offsets[first + row + 1] = offsets[first + row];
    }
    this.length += length;
  }

  /** Empties the buffer. The vector is valid until the next `append`. */
  take(nulls: Uint8Array | null): BytesVector {
    const { length, offsets, bytes } = this;
    this.length = 0;
    return { kind: 'bytes', length, nulls, offsets, bytes };
  }
}

/**
 * Gives each NULL row the value before it, which widens no bounds and breaks no run. Returns false, and gives
 * every row 0, if all are NULL.
 */
export function fillNullRows(values: NumberArray, nulls: Uint8Array | null, count: number): boolean {
  if (!nulls) return true;
  const first = nulls.subarray(0, count).indexOf(0);
  let previous = first < 0 ? 0 : values[first];
  for (let row = 0; row < count; row++) {
    if (nulls[row] === 0) previous = values[row];
    else values[row] = previous;
  }
  return first >= 0;
}
