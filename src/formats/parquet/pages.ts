import { readSync } from 'node:fs';
import { copyBytes, dataViewOf } from '../../core/bytes.js';
import { crc32 } from '../../core/system/addons.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { withKernelArrays } from '../../core/wasm/arrays.js';
import { currentMachine } from '../../core/wasm/machine.js';
import type { SharedFile } from '../input/stored-bytes.js';
import { zlib } from '../zlib.js';
import type { ReadMore } from './byte-arrays.js';
import type { CompressionCodec, Compressors, PageHeader } from './hyparquet/reader.js';
import { decompressPage, parquetHeader } from './hyparquet/reader.js';
import type { PageMemory } from './page-memory.js';
import type { ColumnChunk } from './slices.js';
import { decompressSnappy } from './snappy.js';
import { snappyPieces } from './snappy-pieces.js';

/** Native decoders where there are any. */
const DECOMPRESSORS: Compressors = {
  GZIP: (input, length) => zlib().gunzipSync(input, { maxOutputLength: length + 1 }),
  BROTLI: (input, length) => zlib().brotliDecompressSync(input, { maxOutputLength: length + 1 }),
};

/** The other decoders take a moment to start, so each is loaded for the first file that needs it. */
export async function prepareCodec(codec: CompressionCodec): Promise<void> {
  if (codec === 'UNCOMPRESSED' || codec === 'SNAPPY' || DECOMPRESSORS[codec]) return;
  if (codec === 'ZSTD') {
    // This one is three times as fast as the library's.
    const decoder = new (await import('zstddec')).ZSTDDecoder();
    await decoder.init();
    DECOMPRESSORS.ZSTD = (input, length) => decoder.decode(input, length);
  } else DECOMPRESSORS[codec] = (await import('hyparquet-compressors')).compressors[codec];
}

export function readRange(file: SharedFile, start: number, end: number): Uint8Array<ArrayBuffer> {
  return readInto(file, start, end, (length) => new Uint8Array(Buffer.allocUnsafeSlow(length).buffer));
}

function readInto<B extends Uint8Array>(
  { descriptor, size }: SharedFile,
  start: number,
  end: number,
  room: (length: number) => B,
): B {
  if (!(start >= 0 && start <= end && end <= size)) throw new RangeError('an offset points outside the file');
  const bytes = room(end - start);
  for (let done = 0; done < bytes.length; ) {
    const count = readSync(descriptor, bytes, done, bytes.length - done, start + done);
    if (count === 0) throw new RangeError('the file has been cut short');
    done += count;
  }
  return bytes;
}

/** A column's pages in one row group, and the memory that each of its data pages is read into. */
export interface OpenChunk {
  readonly file: SharedFile;
  readonly chunk: ColumnChunk;
  readonly memory: PageMemory;
}

export interface StoredPage {
  readonly header: PageHeader;
  /**
   * The page after its header. The levels of a version 2 page come first, as they are never compressed. A data page
   * lasts until the chunk's next is read.
   */
  read(): {
    readonly repetitions: Uint8Array;
    readonly definitions: Uint8Array;
    readonly content: Uint8Array;
  };
  /** For a page that is long and can be decompressed a piece at a time: reads its content so. */
  readonly readMore?: ReadMore;
}

type Room = (length: number) => Uint8Array;

const ownRoom: Room = (length) => new Uint8Array(length);

const MAX_PAGE_BYTES = 2 ** 30;

/** DuckDB puts a column's whole row group in one page, which for long text is hundreds of megabytes. */
const LONG_PAGE_BYTES = 8 * 2 ** 20;

/** Nearly always enough. A header can be longer, since it may hold the least and the greatest value. */
const HEADER_BYTES = 1024;

/** Walks one column's pages in a row group, reading only their headers. */
export function* chunkPages({ file, chunk, memory }: OpenChunk): Generator<StoredPage> {
  const last = Math.min(chunk.end, file.size);
  for (let at = chunk.start; at < last; ) {
    const [header, start] = readHeader(file, at, last, HEADER_BYTES);
    const end = start + header.compressed_page_size;
    if (!(end >= start)) throw new RangeError('a page has no size');
    const readTo = (keep: Room): ReturnType<StoredPage['read']> =>
      withKernelArrays(currentMachine(), (arrays) => {
        const compressed = chunk.codec !== 'UNCOMPRESSED' && header.data_page_header_v2?.is_compressed !== false;
        const stored = readInto(file, start, end, compressed ? (length) => arrays.allocate(Uint8Array, length) : keep);
        return unpack(stored, header, chunk, compressed ? keep : undefined);
      });
    // A page that has a checksum is read whole, so that none of it is used before that is verified.
    const long =
      header.crc === undefined &&
      chunk.codec === 'SNAPPY' &&
      header.data_page_header &&
      header.uncompressed_page_size > LONG_PAGE_BYTES;
    const stored = (from: number, to: number): Uint8Array => readRange(file, start + from, Math.min(start + to, end));
    const pieces = long && snappyPieces(stored, () => readTo(ownRoom).content);
    yield {
      header,
      read: () => readTo(header.dictionary_page_header ? ownRoom : (length) => memory.take(length)),
      readMore: pieces ? pieceReader(pieces, memory) : undefined,
    };
    at = end;
  }
}

function pieceReader(pieces: Iterator<Uint8Array, void>, memory: PageMemory): ReadMore {
  return (unread) => {
    const piece = pieces.next().value;
    return piece ? memory.extend(unread, piece) : undefined;
  };
}

function readHeader(file: SharedFile, at: number, last: number, size: number): [PageHeader, end: number] {
  const reader = { view: dataViewOf(readRange(file, at, Math.min(at + size, last))), offset: 0 };
  try {
    return [parquetHeader(reader), at + reader.offset];
  } catch (error) {
    if (at + size >= last) throw error;
    return readHeader(file, at, last, size * 16);
  }
}

/** `keep` is given if the page is compressed, and then nothing of `stored` is used afterwards. */
function unpack(
  stored: Uint8Array,
  header: PageHeader,
  { codec, path }: ColumnChunk,
  keep: Room | undefined,
): ReturnType<StoredPage['read']> {
  if (header.crc !== undefined && crc32(stored) !== header.crc >>> 0) {
    throw new RangeError(`a page of column ${quoteForMessage(path[0])} fails its checksum`);
  }
  const v2 = header.data_page_header_v2;
  const levelBytes = v2 ? v2.repetition_levels_byte_length + v2.definition_levels_byte_length : 0;
  const size = header.uncompressed_page_size - levelBytes;
  if (!(size >= 0 && size <= MAX_PAGE_BYTES)) throw new RangeError('a page has an impossible size');
  if (!(levelBytes >= 0 && levelBytes <= stored.length)) throw new RangeError('a page is shorter than its levels');
  if (!keep && stored.length !== levelBytes + size) throw new RangeError('a page is not of its stated size');
  const page = keep?.(levelBytes + size) ?? stored;
  const content = page.subarray(levelBytes);
  if (keep) {
    copyBytes(stored, 0, levelBytes, page, 0);
    if (size > 0) decompress(stored.subarray(levelBytes), codec, content);
  }
  return {
    repetitions: page.subarray(0, v2?.repetition_levels_byte_length ?? 0),
    definitions: page.subarray(v2?.repetition_levels_byte_length, levelBytes),
    content,
  };
}

function decompress(input: Uint8Array, codec: CompressionCodec, output: Uint8Array): void {
  if (codec === 'SNAPPY') decompressSnappy(input, output);
  else copyBytes(decompressPage(input, output.length, codec, DECOMPRESSORS), 0, output.length, output, 0);
}
