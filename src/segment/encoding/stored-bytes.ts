import { corrupt } from '../../core/errors.js';
import type { ArrayType, BytesVector, NumberArray } from '../../core/vectors/vector.js';
import { checkVectorBytes } from '../../core/vectors/vector.js';
import { type Allocate, allocateNew } from '../../core/vectors/vector-ops.js';
import { filled, withKernelArrays } from '../../core/wasm/arrays.js';
import type { SealedFile } from '../files/sealed-file.js';
import { PAYLOAD_BYTES } from '../files/sealed-format.js';
import { BlockSource } from '../pool/block-source.js';
import { PAGE_ROWS } from '../segment.js';
import { blockCount } from './bytes-codec.js';
import { INT_DECODERS } from './decode-kernels.js';
import { decodeNumbers, type Picks, pickInto } from './decode-numbers.js';
import { ANCHOR_ROWS, type BytesLayout, type NumberLayout, type PackedLayout, TEXT_BLOCK_BYTES } from './layout.js';
import { copyValues, expandRange, placeValues } from './text-kernels.js';

/** Stored byte strings. The pool holds them decompressed, since that takes far longer than reading them. */
export class StoredStrings extends BlockSource {
  private readonly file: SealedFile;
  private readonly layout: BytesLayout;
  private readonly length: number;
  /** Where each compressed block starts in the file. */
  private readonly starts: Float64Array;

  /** `part` tells these values from all others in the file. */
  constructor(file: SealedFile, part: string, layout: BytesLayout, length: number) {
    super(file.context, `${file.keyLow}.${file.keyHigh}.${part}`);
    this.file = file;
    this.layout = layout;
    this.length = length;
    this.starts = decodeOffsets<Float64Array>(
      file,
      layout.blocks,
      blockCount(layout.size) + 1,
      Float64Array,
      allocateNew,
    );
  }

  all(nulls: Uint8Array | null, allocate: Allocate): BytesVector {
    const { file, layout, length } = this;
    const offsets = decodeOffsets<Int32Array>(file, layout.offsets, length + 1, Int32Array, allocate);
    const bytes = allocate<Uint8Array>(Uint8Array, layout.size);
    this.copy(0, layout.size, bytes);
    return { kind: 'bytes', length, nulls, offsets, bytes };
  }

  /** Decompresses only the blocks that the values lie in. */
  pick(picks: Picks, nulls: Uint8Array | null, allocate: Allocate): BytesVector {
    const { file, layout, machine } = this;
    const { count, origin } = picks;
    return withKernelArrays(machine, (arrays) => {
      const [starts, ends] = [origin, origin - 1].map((shifted) => {
        const address = machine.scratch.push(count * INT_DECODERS.bytes);
        pickInto(file, layout.offsets, this.length + 1, { ...picks, origin: shifted }, INT_DECODERS, address);
        return address;
      });
      const offsets = allocate<Int32Array>(Int32Array, count + 1);
      const size = this.select().use(placeValues)(starts, ends, count, arrays.pass(filled(offsets)) as number);
      checkVectorBytes(size >>> 0);
      const bytes = allocate<Uint8Array>(Uint8Array, size);
      machine.use(copyValues)(starts, ends, count, arrays.pass(filled(bytes)) as number);
      return { kind: 'bytes', length: count, nulls, offsets, bytes };
    });
  }

  fill(address: number, first: number, blocks: number): void {
    const { machine, file, layout } = this;
    const start = first * PAYLOAD_BYTES;
    const end = Math.min(layout.size, start + blocks * PAYLOAD_BYTES);
    const starts = this.starts.subarray(Math.floor(start / TEXT_BLOCK_BYTES), blockCount(end) + 1);
    const isSound = machine.scratch.frame((scratch) => {
      const stored = file.readOnce(starts[0], starts[starts.length - 1] - starts[0]);
      const list = scratch.push(starts.byteLength);
      machine.doubles.set(starts, list / starts.BYTES_PER_ELEMENT);
      return machine.use(expandRange)(list, stored, start, end, layout.size, scratch.push(TEXT_BLOCK_BYTES), address);
    });
    if (!isSound) throw corrupt(file.path, `the text at byte ${starts[0]} cannot be decompressed`);
  }
}

/** Kernels decode about a page at a time. A dictionary's offsets, and those of long text's blocks, can be more. */
function decodeOffsets<A extends NumberArray>(
  file: SealedFile,
  layout: NumberLayout,
  count: number,
  type: ArrayType<A>,
  allocate: Allocate,
): A {
  if (count <= PAGE_ROWS + 1) return decodeNumbers(file, layout, count, type, allocate);
  const all = allocate(type, count);
  for (let start = 0; start < count; start += PAGE_ROWS) {
    const length = Math.min(PAGE_ROWS, count - start);
    all.set(decodeNumbers(file, skipping(layout, start), length, type, allocateNew), start);
  }
  return all;
}

/** Offsets ascend, fit in 32 bits and seldom repeat, so their layout is always packed or deltas. */
function skipping(layout: NumberLayout, count: number): NumberLayout {
  const skip = (packed: PackedLayout, fields: number): PackedLayout => ({
    ...packed,
    word: packed.word + (fields / 32) * packed.width,
  });
  if (layout.kind === 'packed') return skip(layout, count);
  if (layout.kind !== 'delta' || layout.anchors.kind !== 'packed')
    throw new Error(`offsets are stored as ${layout.kind}`);
  return { kind: 'delta', anchors: skip(layout.anchors, count / ANCHOR_ROWS), deltas: skip(layout.deltas, count) };
}
