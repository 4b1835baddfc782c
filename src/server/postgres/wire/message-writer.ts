import type { ResultColumn } from '../../../api/results/result-column.js';

const NO_BYTES = Buffer.alloc(0);
const SLAB_BYTES = 32 * 1024;
const LENGTH_BYTES = 4;
/** Below this, a loop over ASCII beats the call into Node's encoder. */
const SHORT_TEXT = 40;
const MAX_BYTES_PER_UNIT = 3;

/** Builds messages back to back. One that is begun and not ended is never sent. */
export class MessageWriter {
  private slab = NO_BYTES;
  private view = new DataView(NO_BYTES.buffer);
  /** Whole messages lie from `taken` to `ended`, and the one being built from there to `offset`. */
  private taken = 0;
  private ended = 0;
  private offset = 0;

  get pending(): number {
    return this.ended - this.taken;
  }

  /** The whole messages so far. Their bytes are not written to again. */
  take(): Buffer {
    const bytes = this.slab.subarray(this.taken, this.ended);
    this.taken = this.ended;
    return bytes;
  }

  /** Lets go of the room that a large result needed. */
  shrink(): void {
    if (this.pending > 0 || this.slab.length <= SLAB_BYTES) return;
    this.use(NO_BYTES);
    this.taken = this.ended = this.offset = 0;
  }

  begin(type: string): this {
    this.offset = this.ended;
    return this.letter(type).int32(0);
  }

  end(): void {
    this.view.setInt32(this.ended + 1, this.offset - this.ended - 1);
    this.ended = this.offset;
  }

  letter(letter: string): this {
    this.reserve(1);
    this.slab[this.offset++] = letter.charCodeAt(0);
    return this;
  }

  /** Signed or not: the low 16 bits. */
  int16(value: number): this {
    this.reserve(2);
    this.view.setInt16(this.offset, value);
    this.offset += 2;
    return this;
  }

  int32(value: number): this {
    this.reserve(4);
    this.view.setInt32(this.offset, value);
    this.offset += 4;
    return this;
  }

  int64(value: number | bigint): this {
    if (typeof value === 'number') return this.int32(Math.floor(value / 2 ** 32)).int32(value);
    this.reserve(8);
    this.view.setBigInt64(this.offset, value);
    this.offset += 8;
    return this;
  }

  float32(value: number): this {
    this.reserve(4);
    this.view.setFloat32(this.offset, value);
    this.offset += 4;
    return this;
  }

  float64(value: number): this {
    this.reserve(8);
    this.view.setFloat64(this.offset, value);
    this.offset += 8;
    return this;
  }

  bytes(bytes: Uint8Array): this {
    this.reserve(bytes.length);
    this.slab.set(bytes, this.offset);
    this.offset += bytes.length;
    return this;
  }

  /** Ended by a zero byte, so one within it is replaced. */
  string(text: string): this {
    return this.text(text.includes('\0') ? text.replaceAll('\0', '\ufffd') : text).letter('\0');
  }

  /** Text after its length in bytes. */
  sizedText(text: string): this {
    const start = this.startSized();
    return this.text(text).endSized(start);
  }

  /** The text of a column's value, after its length in bytes. */
  sizedValue(column: ResultColumn, row: number): this {
    this.reserve(LENGTH_BYTES + column.mostBytes(row));
    const start = this.offset + LENGTH_BYTES;
    const end = column.writeText(row, this.view, start);
    if (end < 0) return this.sizedText(column.text(row));
    this.view.setInt32(this.offset, end - start);
    this.offset = end;
    return this;
  }

  /** What `write` writes, after its length in bytes. */
  sized(write: () => void): this {
    const start = this.startSized();
    write();
    return this.endSized(start);
  }

  text(text: string): this {
    const short = text.length < SHORT_TEXT;
    this.reserve(text.length < SLAB_BYTES ? text.length * MAX_BYTES_PER_UNIT : Buffer.byteLength(text));
    this.offset += short && this.copyAscii(text) ? text.length : this.slab.write(text, this.offset);
    return this;
  }

  /** Gives a place in the message, which stays right if the message moves to a larger slab. */
  private startSized(): number {
    return this.int32(0).offset - this.ended;
  }

  private endSized(start: number): this {
    this.view.setInt32(this.ended + start - LENGTH_BYTES, this.offset - this.ended - start);
    return this;
  }

  private copyAscii(text: string): boolean {
    const { slab, offset } = this;
    for (let at = 0; at < text.length; at++) {
      const unit = text.charCodeAt(at);
      if (unit > 0x7f) return false;
      slab[offset + at] = unit;
    }
    return true;
  }

  private reserve(count: number): void {
    if (this.offset + count > this.slab.length) this.grow(count);
  }

  private use(slab: typeof NO_BYTES): void {
    this.slab = slab;
    this.view = new DataView(slab.buffer, slab.byteOffset, slab.length);
  }

  private grow(count: number): void {
    const kept = this.offset - this.taken;
    const slab = Buffer.allocUnsafe(Math.max(SLAB_BYTES, 2 * kept + count));
    this.slab.copy(slab, 0, this.taken, this.offset);
    this.use(slab);
    this.ended -= this.taken;
    this.offset = kept;
    this.taken = 0;
  }
}
