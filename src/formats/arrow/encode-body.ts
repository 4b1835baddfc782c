import { bytesOf, copyArray } from '../../core/bytes.js';
import type { Allocate } from '../../core/vectors/vector-ops.js';
import { countNulls } from '../binary/bits.js';
import { BlockArena } from '../blocks.js';
import type { RowsToEncode } from '../write/encode-in-order.js';
import { freshScratch } from '../write/scratch.js';
import { type ColumnBuffers, columnBuffers } from './column-buffers.js';

/** The body of a record batch, and what its header must say. */
export interface EncodedBody {
  /** End to end, these are the body. Long text is not copied, but stays where the rows have it. */
  readonly parts: readonly Uint8Array[];
  readonly size: number;
  readonly rows: number;
  /** For each column, and after a list for its items. */
  readonly nodes: readonly (readonly [length: number, nullCount: number])[];
  /** Where each buffer lies in the body. */
  readonly regions: readonly (readonly [offset: number, length: number])[];
}

const ALIGNMENT = 8;
/** Less text than this is quicker to copy than to write by itself. */
const FEWEST_BYTES_LEFT_IN_PLACE = 1 << 16;

export function encodeBody(request: RowsToEncode): EncodedBody {
  const { fields, batch, output } = request;
  const { allocate } = new BlockArena(output);
  const body = new Body(output);
  const nodes: [length: number, nullCount: number][] = [];
  const add = ({ vector, validity, offsets, data, isBorrowed, items }: ColumnBuffers): void => {
    nodes.push([vector.length, countNulls(vector)]);
    body.add(validity);
    if (offsets) body.add(offsets);
    if (data) body.add(isBorrowed && !canStay(data) ? copyOf(data, allocate) : data);
    if (items) add(items);
  };
  for (const [i, vector] of batch.columns.entries())
    add(columnBuffers(vector, fields[i].type, allocate, freshScratch(request)));
  const { parts, size, regions } = body;
  return {
    parts: output ? parts : [Buffer.concat(parts)],
    size,
    rows: batch.length,
    nodes,
    regions,
  };
}

function canStay({ buffer, byteLength }: ArrayBufferView): boolean {
  return buffer instanceof SharedArrayBuffer && byteLength >= FEWEST_BYTES_LEFT_IN_PLACE;
}

function copyOf(data: ArrayBufferView, allocate: Allocate): Uint8Array {
  const copy = allocate<Uint8Array>(Uint8Array, data.byteLength);
  copyArray(data, copy);
  return copy;
}

/** Buffers in order, each padded. An arena aligns its arrays as Arrow does, so those in `block` join into one part. */
class Body {
  readonly parts: Uint8Array[] = [];
  readonly regions: [offset: number, length: number][] = [];
  size = 0;
  private readonly block: Uint8Array | undefined;

  constructor(block: Uint8Array | undefined) {
    this.block = block;
  }

  add(data: ArrayBufferView): void {
    const { buffer, byteOffset, byteLength } = data;
    const padded = Math.ceil(byteLength / ALIGNMENT) * ALIGNMENT;
    this.regions.push([this.size, byteLength]);
    this.size += padded;
    if (buffer !== this.block?.buffer) {
      this.parts.push(bytesOf(data), new Uint8Array(padded - byteLength));
      return;
    }
    // The padding would otherwise show what the memory held before.
    this.block.fill(0, byteOffset + byteLength, byteOffset + padded);
    const start = this.parts.at(-1)?.buffer === buffer ? this.parts.pop()?.byteOffset : undefined;
    this.parts.push(this.block.subarray(start ?? byteOffset, byteOffset + padded));
  }
}
