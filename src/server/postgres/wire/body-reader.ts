import { isUtf8 } from 'node:buffer';
import { BitloomError } from '../../../api/index.js';

export function decodeClientText(bytes: Buffer): string {
  const text = bytes.toString();
  if (!text.includes('\ufffd') || isUtf8(bytes)) return text;
  throw new BitloomError('data', 'the text is not valid UTF-8', { sqlState: '22021' });
}

export function malformed(reason: string): BitloomError {
  return new BitloomError('invalid', `the message is malformed: ${reason}`, { sqlState: '08P01' });
}

/** Reads the fields of a message in turn, and never past its end. */
export class BodyReader {
  private readonly body: Buffer;
  private offset = 0;

  constructor(body: Buffer) {
    this.body = body;
  }

  letter(): string {
    return String.fromCharCode(this.body[this.advance(1)]);
  }

  int16(): number {
    return this.body.readInt16BE(this.advance(2));
  }

  uint16(): number {
    return this.body.readUInt16BE(this.advance(2));
  }

  int32(): number {
    return this.body.readInt32BE(this.advance(4));
  }

  uint32(): number {
    return this.body.readUInt32BE(this.advance(4));
  }

  bytes(count: number): Buffer {
    return this.body.subarray(this.advance(count), this.offset);
  }

  string(): string {
    const end = this.body.indexOf(0, this.offset);
    if (end < 0) throw malformed('a string has no end');
    const text = end === this.offset ? '' : decodeClientText(this.body.subarray(this.offset, end));
    this.offset = end + 1;
    return text;
  }

  /** Bytes after their length, where -1 stands for NULL. */
  value(): Buffer | null {
    const length = this.int32();
    return length === -1 ? null : this.bytes(length);
  }

  /** Items after their count. */
  list<T>(item: () => T, count = this.uint16()): T[] {
    const items: T[] = [];
    while (items.length < count) items.push(item());
    return items;
  }

  end(): void {
    if (this.offset < this.body.length) throw malformed('bytes follow its last field');
  }

  private advance(count: number): number {
    const start = this.offset;
    if (count < 0 || count > this.body.length - start) throw malformed('a field runs past its end');
    this.offset += count;
    return start;
  }
}
