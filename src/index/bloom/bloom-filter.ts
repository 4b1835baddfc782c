import type { ThreadContext } from '../../core/threads/tasks.js';
import type { SqlType } from '../../core/values/types.js';
import type { Scalar } from '../../core/values/values.js';
import { mixBits } from '../../core/vectors/byte-hash.js';
import { openSealed } from '../../segment/files/open-files.js';
import type { SealedFile } from '../../segment/files/sealed-file.js';
import { type FileFormat, PAYLOAD_BYTES } from '../../segment/files/sealed-format.js';
import { SealedWriter } from '../../segment/files/sealed-writer.js';
import type { PageMask } from '../../segment/rows/pages.js';
import { type ColumnReader, type FileRef, PAGE_ROWS } from '../../segment/segment.js';
import { hashRows, hashValue } from './value-hash.js';

export const BLOOM_FORMAT: FileFormat = { magic: 'BLBF', version: 1 };

/** Together these let about one page in 300 through by chance. */
export const BLOOM_BITS_PER_VALUE = 12;
const PROBES = 7;

/** All of a value's probes fall in one block of the file, so a look-up is one read. */
const BLOCK_WORDS = PAYLOAD_BYTES / 4;

/**
 * The pages' filters are interleaved: a slot holds the same bit of each, so ANDing a value's slots tests every page
 * at once. The blocks start the file.
 */
export interface BloomFooter {
  readonly blocks: number;
  /** The bits in a slot: the number of pages, rounded up to a power of two. */
  readonly slotBits: number;
}

export function openBloomFilter(context: ThreadContext, ref: FileRef, type: SqlType): BloomFilter {
  return openSealed(context, ref, BLOOM_FORMAT, (file: SealedFile<BloomFooter>) => new BloomFilter(file, type));
}

/** A Bloom filter for each page of one column of a segment. */
export class BloomFilter {
  private readonly file: SealedFile<BloomFooter>;
  private readonly type: SqlType;

  constructor(file: SealedFile<BloomFooter>, type: SqlType) {
    this.file = file;
    this.type = type;
  }

  /** The pages that may hold the value. */
  pagesWith(value: Scalar): PageMask {
    return this.pagesWithHash(hashValue(value, this.type));
  }

  /** Whether every value of the column leads to its page. */
  covers(column: ColumnReader): boolean {
    let isSound = true;
    forEachHash(column, this.type, (hash, page) => {
      isSound &&= ((this.pagesWithHash(hash) >>> page) & 1) === 1;
    });
    return isSound;
  }

  private pagesWithHash(hash: number): PageMask {
    const { footer, machine } = this.file;
    const start = blockOf(footer, hash) * PAYLOAD_BYTES;
    const shift = (this.file.locate(start, PAYLOAD_BYTES) - start) / 4;
    let pages = (1 << footer.slotBits) - 1;
    for (let probe = 0; probe < PROBES && pages !== 0; probe++) {
      const bit = slotStart(footer, hash, probe);
      pages &= machine.words[(bit >>> 5) + shift] >>> bit;
    }
    return pages;
  }
}

export function buildBloomFilter(column: ColumnReader, type: SqlType, rows: number): Uint8Array {
  const slotBits = 2 ** Math.ceil(Math.log2(Math.max(column.zones.length, 1)));
  const valuesInPage = Math.max(1, Math.min(rows, PAGE_ROWS, column.summary.distinctCount));
  const footer: BloomFooter = {
    blocks: Math.ceil((valuesInPage * BLOOM_BITS_PER_VALUE * slotBits) / (32 * BLOCK_WORDS)),
    slotBits,
  };
  const words = new Int32Array(footer.blocks * BLOCK_WORDS);
  forEachHash(column, type, (hash, page) => {
    for (let probe = 0; probe < PROBES; probe++) {
      const bit = slotStart(footer, hash, probe) + page;
      words[bit >>> 5] |= 1 << bit;
    }
  });
  const writer = new SealedWriter(BLOOM_FORMAT);
  writer.append(words);
  return writer.finish(footer);
}

function forEachHash(column: ColumnReader, type: SqlType, visit: (hash: number, page: number) => void): void {
  for (let page = 0; page < column.zones.length; page++) {
    const vector = column.page(page);
    const hashes = hashRows(vector, type);
    for (let row = 0; row < hashes.length; row++) if (!vector.nulls?.[row]) visit(hashes[row], page);
  }
}

const GOLDEN_RATIO = 0x9e37_79b9;

function blockOf({ blocks }: BloomFooter, hash: number): number {
  return ((hash >>> 16) * blocks) >>> 16;
}

/** The first bit, counted from the start of the file, of one of a value's slots. */
function slotStart(footer: BloomFooter, hash: number, probe: number): number {
  const choice = mixBits((hash + Math.imul(probe + 1, GOLDEN_RATIO)) | 0);
  const word = ((choice >>> 16) * BLOCK_WORDS) >>> 16;
  return (blockOf(footer, hash) * BLOCK_WORDS + word) * 32 + (choice & 31 & -footer.slotBits);
}
