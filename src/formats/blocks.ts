import type { Borrowed } from '../core/memory/borrowed.js';
import { BumpAllocator } from '../core/memory/bump-allocator.js';
import { endLoan } from '../core/memory/end-loan.js';
import { Lingering } from '../core/memory/lingering.js';
import type { SqlType } from '../core/values/types.js';
import type { ArrayType, BytesVector, NumberArray, Vector } from '../core/vectors/vector.js';
import { concatVectors, copyNumbers, expandDictionary } from '../core/vectors/vector-ops.js';

/** Pages that are never written cost nothing, so a block can be far larger than its usual content. */
export const REUSED_BLOCK_BYTES = 32 * 2 ** 20;

/** Shared memory for passing text and columns between threads. V8 frees shared memory late, so blocks are reused. */
export class BlockPool {
  private readonly idle = new Lingering<Uint8Array[]>(() => []);

  take(size = REUSED_BLOCK_BYTES): Uint8Array {
    const reused = size <= REUSED_BLOCK_BYTES ? this.idle.get().pop() : undefined;
    return reused ?? new Uint8Array(new SharedArrayBuffer(Math.max(size, REUSED_BLOCK_BYTES)));
  }

  give(block: Uint8Array): void {
    endLoan(block.buffer);
    if (block.length === REUSED_BLOCK_BYTES) this.idle.get().push(block);
  }

  close(): void {
    this.idle.release();
  }
}

/** Puts arrays and vectors in a block, for as long as it has room. */
export class BlockArena extends BumpAllocator {
  constructor(block: Uint8Array = new Uint8Array(0)) {
    super(block.buffer);
  }

  /** All that was asked for, in the block or not. */
  get bytes(): number {
    return this.used + this.overflow;
  }

  /** A copy of the vectors, end to end, with any dictionary. It is valid until the block is given back. */
  hold(vectors: readonly Vector[], type: SqlType): Borrowed<Vector> {
    const vector = concatVectors(vectors, type, this.allocate);
    if (vector.kind !== 'dictionary') return vector;
    if (vector.dictionary.length > vector.length) return this.hold([expandDictionary(vector)], type);
    return { ...vector, dictionary: concatVectors([vector.dictionary], type, this.allocate) as BytesVector };
  }

  copy<A extends NumberArray>(type: ArrayType<A>, values: NumberArray, length: number): A {
    return copyNumbers(values, length, this.allocate(type, length));
  }
}
