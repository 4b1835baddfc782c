import { FatalError, protocolViolation } from '../../errors.js';

export interface WireMessage {
  /** One letter, or '' for the packets that start a connection. */
  readonly type: string;
  readonly body: Buffer;
}

const LENGTH_BYTES = 4;
const NOTHING = Buffer.alloc(0);

/** Cuts a stream of bytes into messages. Memory follows the bytes that have come, not the length that is claimed. */
export class Framer {
  /** False until the start-up packet has been read. */
  typed = false;
  maxSize: number;
  private head: Buffer = NOTHING;
  private offset = 0;
  /** Joined to `head` only when they complete what is needed, so each byte is copied once. */
  private later: Buffer[] = [];
  private size = 0;

  constructor(maxSize: number) {
    this.maxSize = maxSize;
  }

  get buffered(): number {
    return this.size;
  }

  push(chunk: Buffer): void {
    this.later.push(chunk);
    this.size += chunk.length;
  }

  /** The next message's type, if that much has come. */
  peekType(): string | undefined {
    return this.gather(1) ? String.fromCharCode(this.head[this.offset]) : undefined;
  }

  take(): WireMessage | undefined {
    const typeBytes = this.typed ? 1 : 0;
    if (!this.gather(typeBytes + LENGTH_BYTES)) return undefined;
    const length = this.head.readUInt32BE(this.offset + typeBytes);
    if (length < LENGTH_BYTES) throw protocolViolation(`a message cannot have the length ${length}`);
    if (length > this.maxSize) {
      throw new FatalError('limit', `a message of ${length} bytes is over the limit of ${this.maxSize}`, '54000');
    }
    if (!this.gather(typeBytes + length)) return undefined;
    const { head, offset } = this;
    const end = offset + typeBytes + length;
    this.size -= end - offset;
    this.head = end === head.length ? NOTHING : head;
    this.offset = end === head.length ? 0 : end;
    const type = this.typed ? String.fromCharCode(head[offset]) : '';
    return { type, body: head.subarray(offset + typeBytes + LENGTH_BYTES, end) };
  }

  /** Makes the next `count` bytes contiguous, if they have come. */
  private gather(count: number): boolean {
    if (this.head.length - this.offset >= count) return true;
    if (this.size < count) return false;
    const parts = this.head === NOTHING ? this.later : [this.head.subarray(this.offset), ...this.later];
    this.head = parts.length === 1 ? parts[0] : Buffer.concat(parts);
    this.offset = 0;
    this.later = [];
    return true;
  }
}
