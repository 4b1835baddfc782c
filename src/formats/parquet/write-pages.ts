import { ByteWriter } from 'hyparquet-writer';
import { copyBytes } from '../../core/bytes.js';
import { sum } from '../../core/sum.js';
import { snappy } from '../../core/system/addons.js';
import { withCapacity } from '../../core/vectors/vector-builder.js';
import { type Allocate, totalLength } from '../../core/vectors/vector-ops.js';
import type { WrittenColumn, WrittenPageHeader } from './hyparquet/writer.js';
import { writePageHeader } from './hyparquet/writer.js';

export interface PageToWrite {
  readonly header: Omit<WrittenPageHeader, 'uncompressed_page_size' | 'compressed_page_size'>;
  /** Its content, end to end. */
  readonly parts: readonly Uint8Array[];
}

type ChunkPlace = Pick<
  WrittenColumn,
  'codec' | 'total_uncompressed_size' | 'total_compressed_size' | 'data_page_offset' | 'dictionary_page_offset'
>;

/** A column is compressed if samples show that it would lose this share of its size. */
const LEAST_SAVING = 1 / 20;
const SAMPLE_SHARE = 1 / 64;
const FEWEST_SAMPLE_BYTES = 1024;
/** A part this short is not sampled. */
const LONGEST_HEADER_BYTES = 64;

/** Lays out a row group's pages. They go in `block` for as long as they fit. */
export class PageWriter {
  private bytes: Uint8Array;
  private size = 0;
  private readonly header = new ByteWriter();

  constructor(block: Uint8Array = new Uint8Array(0)) {
    this.bytes = block;
  }

  /** Adds one column's pages, and tells where they are. */
  addChunk(dictionary: PageToWrite | undefined, data: PageToWrite, scratch: Allocate): ChunkPlace {
    const compresses = isCompressible([...(dictionary?.parts ?? []), ...data.parts]);
    const start = this.size;
    const dictionarySize = dictionary ? this.addPage(dictionary, compresses, scratch) : 0;
    const dataStart = this.size;
    const dataSize = this.addPage(data, compresses, scratch);
    return {
      codec: compresses ? 'SNAPPY' : 'UNCOMPRESSED',
      total_uncompressed_size: BigInt(dictionarySize + dataSize),
      total_compressed_size: BigInt(this.size - start),
      data_page_offset: BigInt(dataStart),
      dictionary_page_offset: dictionary && BigInt(start),
    };
  }

  finish(): Uint8Array {
    return this.bytes.subarray(0, this.size);
  }

  /** Returns the size that the page and its header have uncompressed. */
  private addPage({ header, parts }: PageToWrite, compresses: boolean, scratch: Allocate): number {
    const size = totalLength(parts);
    const stored = compresses ? [snappy().compressSync(join(parts, scratch<Uint8Array>(Uint8Array, size)))] : parts;
    this.header.offset = this.header.index = 0;
    writePageHeader(this.header, {
      ...header,
      uncompressed_page_size: size,
      compressed_page_size: totalLength(stored),
    });
    const written = [this.header.getBytes(), ...stored];
    const end = this.size + totalLength(written);
    this.bytes = withCapacity(this.bytes, end);
    join(written, this.bytes.subarray(this.size));
    this.size = end;
    return written[0].length + size;
  }
}

function join(parts: readonly Uint8Array[], target: Uint8Array): Uint8Array {
  let at = 0;
  for (const part of parts) {
    copyBytes(part, 0, part.length, target, at);
    at += part.length;
  }
  return target;
}

/** Packed codes and random digits gain nothing, and Snappy takes longer to find that out than they take to make. */
function isCompressible(parts: readonly Uint8Array[]): boolean {
  const saving = sum(parts, (part) => {
    if (part.length < LONGEST_HEADER_BYTES) return 0;
    const size = Math.max(FEWEST_SAMPLE_BYTES, Math.floor(part.length * SAMPLE_SHARE));
    const start = Math.max(0, (part.length - size) >> 1);
    const sample = part.subarray(start, start + size);
    return part.length * (1 - snappy().compressSync(sample).length / sample.length);
  });
  return saving > LEAST_SAVING * totalLength(parts);
}
