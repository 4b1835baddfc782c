const SLAB_BYTES = 32 * 1024;
const LENGTH_BYTES = 4;
/** Below this, a loop over ASCII beats the call into Node's encoder. */
const SHORT_TEXT = 40;
const MAX_BYTES_PER_UNIT = 3;

/** Builds messages back to back. One that is begun and not ended is never sent. */
export class MessageWriter {
  private slab = Buffer.allocUnsafe(0);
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
    this.slab = Buffer.allocUnsafe(0);
    this.taken = this.ended = this.offset = 0;
  }

  begin(type: string): this {
    this.offset = this.ended;
    return this.letter(type).int32(0);
  }

  end(): void {
    this.slab.writeInt32BE(this.offset - this.ended - 1, this.ended + 1);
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
    this.offset = this.slab.writeUInt16BE(value & 0xffff, this.offset);
    return this;
  }

  int32(value: number): this {
    this.reserve(4);
    this.offset = this.slab.writeInt32BE(value | 0, this.offset);
    return this;
  }

  int64(value: bigint): this {
    this.reserve(8);
    this.offset = this.slab.writeBigInt64BE(value, this.offset);
    return this;
  }

  float32(value: number): this {
    this.reserve(4);
    this.offset = this.slab.writeFloatBE(value, this.offset);
    return this;
  }

  float64(value: number): this {
    this.reserve(8);
    this.offset = this.slab.writeDoubleBE(value, this.offset);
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
    this.slab.writeInt32BE(this.offset - this.ended - start, this.ended + start - LENGTH_BYTES);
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
    if (this.offset + count <= this.slab.length) return;
    const kept = this.offset - this.taken;
    const slab = Buffer.allocUnsafe(Math.max(SLAB_BYTES, 2 * kept + count));
    this.slab.copy(slab, 0, this.taken, this.offset);
    this.slab = slab;
    this.ended -= this.taken;
    this.offset = kept;
    this.taken = 0;
  }
}
