import { bytesOf, copyBytes } from '../../core/bytes.js';
import { countNulls } from '../binary/bits.js';
import { Arena } from '../blocks.js';
import type { RowsToEncode } from '../write/encode-in-order.js';
import { allocatorOf, freshScratch } from '../write/scratch.js';
import { columnBuffers } from './column-buffers.js';

/** The body of a record batch, and what its header must say. */
export interface EncodedBody {
  readonly bytes: Uint8Array;
  readonly rows: number;
  readonly nullCounts: readonly number[];
  /** Where each buffer lies in `bytes`. */
  readonly regions: readonly (readonly [offset: number, length: number])[];
}

export function encodeBody(request: RowsToEncode): EncodedBody {
  const first = fillBody(request, request.output ?? new Uint8Array(0));
  return 'sizeNeeded' in first ? (fillBody(request, new Uint8Array(first.sizeNeeded)) as EncodedBody) : first;
}

/** An arena aligns its arrays as Arrow does its buffers, so they are made where they belong. */
function fillBody(request: RowsToEncode, output: Uint8Array): EncodedBody | { readonly sizeNeeded: number } {
  const { fields, batch } = request;
  const arena = new Arena(output);
  const allocate = allocatorOf(arena);
  const regions: [number, number][] = [];
  for (const [i, vector] of batch.columns.entries()) {
    const { validity, offsets, data } = columnBuffers(vector, fields[i].type, allocate, freshScratch(request));
    const isBorrowed = fields[i].type.kind === 'text' && vector.kind === 'bytes';
    const placed = isBorrowed ? allocate<Uint8Array>(Uint8Array, data.byteLength) : data;
    if (isBorrowed) copyBytes(bytesOf(data), 0, data.byteLength, bytesOf(placed), 0);
    for (const buffer of [validity, offsets, placed]) if (buffer) regions.push([buffer.byteOffset, buffer.byteLength]);
  }
  if (arena.bytes > output.length) return { sizeNeeded: arena.bytes };
  // The padding would otherwise show what the memory held before.
  for (const [offset, length] of regions) output.fill(0, offset + length, offset + Math.ceil(length / 8) * 8);
  return {
    bytes: output.subarray(0, arena.bytes),
    rows: batch.length,
    nullCounts: batch.columns.map(countNulls),
    regions,
  };
}
