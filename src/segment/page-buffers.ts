import type { NumberArray, Vector } from '../core/vector.js';
import { withCapacity } from '../core/vector-builder.js';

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
