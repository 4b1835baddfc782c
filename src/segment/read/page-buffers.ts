import { endLoan } from '../../core/memory/end-loan.js';
import { Lingering } from '../../core/memory/lingering.js';
import type { ArrayType, NumberArray, Vector } from '../../core/vectors/vector.js';
import { withCapacity } from '../../core/vectors/vector-builder.js';
import { callKernel, updated } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { BYTES, byItems } from '../../core/wasm/number-kernels.js';
import { forRange } from '../../core/wasm/statements.js';
import { blend } from '../../core/wasm/values.js';
import { PAGE_ROWS } from '../segment.js';

/** Up to this many rows, a column's buffer is its own. */
const FEW_ROWS = 4096;

/** Lends buffers for the values of a page. A wide table needs hundreds, which as garbage would outlast several segments. */
export class PageBuffers<A extends NumberArray> {
  readonly empty: A;
  readonly type: ArrayType<A>;
  private readonly idle = new Lingering<A[]>(() => []);

  constructor(type: ArrayType<A>) {
    this.type = type;
    this.empty = new type(0);
  }

  /** As `withCapacity`, for up to a page of rows, except that the new room holds anything. */
  grow(array: A, rows: number): A {
    if (rows <= array.length || rows <= FEW_ROWS) return withCapacity(array, rows);
    const page = this.idle.get().pop() ?? new this.type(PAGE_ROWS);
    page.set(array);
    return page;
  }

  /** Takes a buffer back, and returns an empty one to hold in its place. */
  release(array: A): A {
    endLoan(array.buffer);
    if (array.length === PAGE_ROWS) this.idle.get().push(array);
    return this.empty;
  }
}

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
export function fillNullRows(values: Int32Array | Float64Array, nulls: Uint8Array | null, count: number): boolean {
  if (!nulls) return true;
  const first = nulls.subarray(0, count).indexOf(0);
  if (first < 0) values.fill(0, 0, count);
  else callKernel(repeatOverNulls(values), count, first, nulls.subarray(0, count), updated(values.subarray(0, count)));
  return first >= 0;
}

/** NULLs fall at random, so this takes no branch on them. */
const repeatOverNulls = byItems(
  (items) =>
    new Kernel(`repeatOverNulls_${items.name}`, ['i32', 'i32', 'i32', 'i32'], null, (count, source, nulls, values) =>
      forRange(0, count, 1, (row) => {
        source.set(blend(BYTES.get(nulls, row), source, row));
        items.set(values, row, items.get(values, source));
      }),
    ),
);
