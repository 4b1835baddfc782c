import type { ArrayType, BytesVector, NumberVector, Vector } from '../core/vector.js';
import type { VectorBuilder } from '../core/vector-builder.js';
import type { Allocate } from '../core/vector-ops.js';
import { Slot } from './cache.js';
import { BytesPicker, decodeBytes } from './encoding/bytes-codec.js';
import { decodeNumbers, numberAt } from './encoding/decode-numbers.js';
import { type NumberLayout, TEXT_BLOCK_BYTES } from './encoding/layout.js';
import type { SealedFile } from './sealed-file.js';
import type { PageDescription } from './segment-format.js';

/** Decoding a page of numbers costs about as much as reading this many of its rows in place. */
const PICKS_PER_DECODE = 1024;
/** The same, where a row is found by a search or a sum. */
const SLOW_PICKS_PER_DECODE = 128;

function pickAllowance(values: PageDescription['values']): number {
  if (values.kind === 'bytes') return SLOW_PICKS_PER_DECODE / 4 + values.size / TEXT_BLOCK_BYTES / 2;
  return values.kind === 'delta' || values.kind === 'runs' ? SLOW_PICKS_PER_DECODE : PICKS_PER_DECODE;
}

/** One page of one column, and the slot that caches it decoded. Rows are numbered within the page. */
export class StoredPage extends Slot<Vector> {
  /** The cache's `pageBytesRead` when the page was last read whole. */
  readAt = -Infinity;
  private readonly file: SealedFile;
  private readonly description: PageDescription;
  private readonly picker: BytesPicker | null;
  private readonly pickAllowance: number;
  private picked = 0;

  constructor(file: SealedFile, description: PageDescription) {
    super();
    const { values } = description;
    this.file = file;
    this.description = description;
    this.picker = values.kind === 'bytes' ? new BytesPicker(file, values) : null;
    this.pickAllowance = pickAllowance(values);
  }

  /**
   * Whether to decode the page rather than read `count` more rows one by one. It is, once such reads have cost as
   * much as decoding would: that never costs over twice the better choice, and makes a busy page fast.
   */
  worthDecoding(count: number): boolean {
    this.picked += count;
    if (this.picked <= this.pickAllowance) return false;
    this.picked = 0;
    return true;
  }

  decode(length: number, type: ArrayType, allocate?: Allocate): NumberVector | BytesVector {
    const { file, description } = this;
    const { values } = description;
    const nulls = description.nulls && decodeNumbers<Uint8Array>(file, description.nulls, length, Uint8Array, allocate);
    if (values.kind === 'bytes') return decodeBytes(file, values, length, nulls, allocate);
    return { kind: 'number', length, nulls, values: decodeNumbers(file, values, length, type, allocate) };
  }

  isNull(row: number): boolean {
    const { nulls } = this.description;
    return nulls !== null && numberAt(this.file, nulls, row) === 1;
  }

  /** For a page of numbers or codes. */
  numberAt(row: number): number {
    return numberAt(this.file, this.description.values as NumberLayout, row);
  }

  pushTo(builder: VectorBuilder, row: number): void {
    if (this.isNull(row)) builder.push(null);
    else if (this.picker) this.picker.pushTo(builder, row);
    else builder.push(this.numberAt(row));
  }
}
