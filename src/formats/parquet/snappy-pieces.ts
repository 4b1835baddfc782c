// Snappy's encoders work in blocks of 64 KiB, and refer back only within one. So a long stream can be cut between
// blocks, and each part decompressed alone.
import { expandTags, HEADER_BYTES, MAX_SHORT_LITERAL, startOfTags } from './snappy.js';

const BLOCK_BYTES = 2 ** 16;
const READ_BYTES = 2 ** 19;

const MAX_TAG_BYTES = 5;

/**
 * Decompresses the stream that `stored` reads ranges of. The format does not promise the blocks, so what cannot be
 * cut comes from `whole`, which also reports any damage.
 */
export function* snappyPieces(
  stored: (from: number, to: number) => Uint8Array,
  whole: () => Uint8Array,
): Generator<Uint8Array, void> {
  let at = startOfTags(stored(0, HEADER_BYTES));
  let done = 0;
  for (let part = stored(at, at + READ_BYTES); part.length > 0; part = stored(at, at + READ_BYTES)) {
    const [length, size] = wholeBlocks(part);
    const piece = new Uint8Array(size);
    if (length === 0 || !expandTags(part.subarray(0, length), piece)) return yield whole().subarray(done);
    at += length;
    done += size;
    yield piece;
  }
}

/** The length of the tags that make whole blocks or end the stream, and the size that they decompress to. */
function wholeBlocks(part: Uint8Array): [length: number, size: number] {
  let length = 0;
  let blocksSize = 0;
  let at = 0;
  let size = 0;
  while (at < part.length) {
    const tag = part[at];
    const kind = tag & 3;
    let count = (kind === 1 ? 3 + ((tag >> 2) & 7) : tag >> 2) + 1;
    if (kind !== 0) at += kind === 3 ? MAX_TAG_BYTES : 1 + kind;
    else {
      const extra = Math.max(0, count - MAX_SHORT_LITERAL);
      if (at + extra >= part.length) break;
      if (extra > 0) count = 1;
      for (let i = 0; i < extra; i++) count += part[at + 1 + i] * 256 ** i;
      at += 1 + extra + count;
    }
    size += count;
    if ((size & (BLOCK_BYTES - 1)) === 0 && at <= part.length) {
      length = at;
      blocksSize = size;
    }
  }
  return at === part.length && at < READ_BYTES ? [at, size] : [length, blocksSize];
}
