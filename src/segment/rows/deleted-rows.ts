import { bytesOf, copyBytes } from '../../core/bytes.js';
import type { ThreadContext } from '../../core/threads/tasks.js';
import { PAYLOAD_BYTES } from '../files/sealed-format.js';
import { BlockSource, uniqueName } from '../pool/block-source.js';
import { removeSourceRows } from './kernels.js';
import type { RowSet } from './row-set.js';

/** One version of a segment's deleted rows, as a source that kernels can read through the pool. */
class DeletedBits extends BlockSource {
  private readonly bits: Uint8Array;

  constructor(context: ThreadContext, words: Int32Array) {
    super(context, uniqueName());
    this.bits = bytesOf(words);
  }

  fill(address: number, first: number, blocks: number): void {
    const { bytes } = this.machine;
    const part = this.bits.subarray(first * PAYLOAD_BYTES, (first + blocks) * PAYLOAD_BYTES);
    copyBytes(part, 0, part.length, bytes, address);
    bytes.fill(0, address + part.length, address + blocks * PAYLOAD_BYTES);
  }
}

const sources = new WeakMap<Int32Array, DeletedBits>();

/** `words` has a bit for each deleted row, and never changes. */
export function removeDeleted(context: ThreadContext, rows: RowSet, words: Int32Array): void {
  const source = sources.get(words) ?? new DeletedBits(context, words);
  sources.set(words, source);
  source.select().use(removeSourceRows)(rows.address);
}
