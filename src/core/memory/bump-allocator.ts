import type { ArrayType, NumberArray } from '../vectors/vector.js';
import type { Allocate } from '../vectors/vector-ops.js';
import { endLoan } from './end-loan.js';

/** Any kind of array can start at a multiple of this. */
export function alignUp(bytes: number): number {
  return Math.ceil(bytes / 8) * 8;
}

/** Hands out arrays from one buffer, and ordinary ones once that is full. Their content is arbitrary. */
export class BumpAllocator {
  /** The bytes of the arrays that did not fit. */
  protected overflow = 0;
  private readonly buffer: ArrayBufferLike;
  private top = 0;

  constructor(buffer: ArrayBufferLike) {
    this.buffer = buffer;
  }

  /** Setting this back to an earlier value frees all that was allocated since. */
  get used(): number {
    return this.top;
  }

  set used(earlier: number) {
    endLoan(this.buffer, earlier, this.top);
    this.top = earlier;
  }

  readonly allocate: Allocate = <A extends NumberArray>(type: ArrayType<A>, length: number): A => {
    const start = this.top;
    const end = start + alignUp(length * type.BYTES_PER_ELEMENT);
    if (end > this.buffer.byteLength) {
      this.overflow += end - start;
      return new type(length);
    }
    this.top = end;
    return new type(this.buffer, start, length);
  };
}
