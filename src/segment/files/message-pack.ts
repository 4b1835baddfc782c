// This entry leaves out the optional native decoder, which takes longer to load than it would save.
import { Packr, RESET_BUFFER_MODE } from 'msgpackr/pack';

/** Plain MessagePack, but for integers past 64 bits. */
const packr = new Packr({ useRecords: false, useBigIntExtension: true, variableMapSize: true });

const MARK_BYTES = Buffer.from('\uFEFF');
const FIXSTR = 0xa0;
const FIRST_TAGGED = 0xc0;
const STR8 = 0xd9;
const STR32 = 0xdb;

/** By first byte, from 0xc0: how many bytes state the item's length, and how many more it always has. */
const LENGTH_BYTES = [0, 0, 0, 0, 1, 2, 4, 1, 2, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 0, 0, 0, 0];
const FIXED_BYTES = [0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 2, 3, 5, 9, 17, 0, 0, 0, 2, 4, 2, 4];

export function encodeMessage(value: unknown): Buffer {
  return packr.pack(value);
}

/** As `encodeMessage`, into memory that the next call of either will overwrite. */
export function encodeMessageBriefly(value: unknown): Buffer {
  return packr.pack(value, RESET_BUFFER_MODE);
}

/** As `decodeMessage`, for one that holds none of a user's text. */
export function decodeOwnMessage<T>(message: Uint8Array): T {
  return packr.unpack(message);
}

/** Decoded byte strings may be views of the input. */
export function decodeMessage<T>(message: Uint8Array): T {
  const bytes = Buffer.from(message.buffer, message.byteOffset, message.length);
  return packr.unpack(bytes.includes(MARK_BYTES) ? withMarksKept(bytes) : message);
}

/**
 * Without its native decoder, msgpackr takes the U+FEFF that starts a long string for a byte order mark, and
 * drops it. This copy of a message has a spare one in each string that would lose its own.
 */
function withMarksKept(bytes: Buffer): Buffer {
  const pieces: Buffer[] = [];
  let copied = 0;
  for (let at = 0; at < bytes.length; ) {
    const tag = bytes[at];
    const lengthBytes = LENGTH_BYTES[tag - FIRST_TAGGED] ?? 0;
    const start = at + 1 + lengthBytes;
    const shortLength = tag >= FIXSTR && tag < FIRST_TAGGED ? tag - FIXSTR : (FIXED_BYTES[tag - FIRST_TAGGED] ?? 0);
    const end = start + shortLength + (lengthBytes > 0 ? bytes.readUIntBE(at + 1, lengthBytes) : 0);
    if (tag >= STR8 && tag <= STR32 && losesMark(bytes.subarray(at, end), start - at)) {
      const header = Buffer.from([STR32, 0, 0, 0, 0]);
      header.writeUInt32BE(end - start + MARK_BYTES.length, 1);
      pieces.push(bytes.subarray(copied, at), header, MARK_BYTES);
      copied = start;
    }
    at = end;
  }
  return Buffer.concat([...pieces, bytes.subarray(copied)]);
}

function losesMark(item: Buffer, headerBytes: number): boolean {
  const text = item.subarray(headerBytes);
  return MARK_BYTES.equals(text.subarray(0, MARK_BYTES.length)) && packr.unpack(Buffer.from(item)) !== text.toString();
}
