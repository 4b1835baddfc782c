// The pool's look-up, as kernels, so that other kernels can read a file without returning to JavaScript.
//
// A slab has a frame for each of its 4 KiB. Blocks that were read together form a run, whose content lies end to end.
// The hash table leads from a block to its frame, but is only a hint: the slab's directory decides, once it is pinned.

import { DIRECTORY_BYTES, HASH_TABLE_BYTES, SHARED, SLAB_BITS, SLAB_BYTES } from '../../core/wasm/heap.js';
import { Kernel, threadField } from '../../core/wasm/kernel.js';
import { copyMemory, drop, finish, forRange, local, loop, store, when } from '../../core/wasm/statements.js';
import { atomicAdd, constant, type I32, least, load, select } from '../../core/wasm/values.js';
import { BLOCK_BYTES, CHECKSUM_BYTES, PAYLOAD_BYTES } from '../files/sealed-format.js';

/** Enough for a page of 32-bit values, wherever it starts. */
export const MAX_RUN_BLOCKS = 72;
export const MAX_RANGE_BYTES = (MAX_RUN_BLOCKS - 1) * PAYLOAD_BYTES;
export const MAX_WANTED_RUNS = 1024;

const FRAMES_PER_SLAB = SLAB_BYTES / BLOCK_BYTES;
/** A frame's entry in the directory: its source's key, its block, and how many blocks of its run follow and precede it. */
const ENTRY = { key: 0, block: 8, following: 12, preceding: 14, bytes: DIRECTORY_BYTES / FRAMES_PER_SLAB };
/** Each holds four frame numbers. */
const BUCKET_BYTES = 16;

/** i64: the key of the source that kernels read. */
export const SOURCE_KEY = threadField(8);
/** i32: the address of a slab that this thread has pinned for reading, or 0. */
export const PINNED = threadField(4);
/**
 * The last run of blocks found: its start and end as content offsets, and the shift that turns such an offset into an
 * address. An end of 0 means that none was found.
 */
export const FOUND = threadField(12);
export const RUN = { start: 0, end: 4, shift: 8 };
/** i32: a number of runs to read. Then the first block and the end block of each. */
export const WANTED = threadField(8 * (MAX_WANTED_RUNS + 1));

const blockOf = (offset: I32): I32 => offset.div(PAYLOAD_BYTES);
const entryOf = (frame: I32): I32 => frame.mul(ENTRY.bytes).add(SHARED.directories);
const pinsOf = (slab: I32): I32 => slab.shr(SLAB_BITS - 2).add(SHARED.pins);

/** Neighbouring blocks get neighbouring buckets, so a run touches few pages of the table. */
function bucketOf(block: I32): I32 {
  const place = load.i32(SOURCE_KEY.address).add(block).mul(BUCKET_BYTES);
  return place.and(HASH_TABLE_BYTES - 1).add(SHARED.hashTable);
}

function describes(entry: I32, block: I32): I32 {
  return load.atomicI64(entry, ENTRY.key).eq(load.i64(SOURCE_KEY.address)).and(load.i32(entry, ENTRY.block).eq(block));
}

function forEachWay(bucket: I32, write: (way: I32, frame: I32, entry: I32) => void): void {
  forRange(bucket, bucket.add(BUCKET_BYTES), 4, (way) => {
    const frame = local(load.i32(way));
    write(way, frame, local(entryOf(frame)));
  });
}

/** The address of a range of the source's content, or 0 if it is not in the pool. Valid until the thread's next search. */
export const find = new Kernel('find', ['i32', 'i32'], 'i32', (offset, length) => {
  const missing = constant('i32', 0);
  const isInLastRun = offset
    .ge(load.i32(FOUND.address, RUN.start))
    .and(offset.add(length).le(load.i32(FOUND.address, RUN.end)));
  when(isInLastRun, () => finish(offset.add(load.i32(FOUND.address, RUN.shift))));
  const block = local(blockOf(offset));
  forEachWay(local(bucketOf(block)), (_, frame, entry) => {
    when(describes(entry, block), () => {
      const address = local(frame.mul(BLOCK_BYTES));
      const slab = local(address.and(-SLAB_BYTES));
      when(slab.ne(load.i32(PINNED.address)), () => {
        drop(atomicAdd(pinsOf(load.i32(PINNED.address)), -1));
        store.i32(PINNED.address, slab);
        store.i32(FOUND.address, 0, RUN.end);
        const wasBeingEmptied = atomicAdd(pinsOf(slab), 1).shr(31);
        when(wasBeingEmptied.or(describes(entry, block).eq(0)), () => {
          drop(atomicAdd(pinsOf(slab), -1));
          store.i32(PINNED.address, 0);
          finish(missing);
        });
        store.i32(slab.shr(SLAB_BITS - 2), load.i32(missing, SHARED.clock), SHARED.usedAt);
      });
      const preceding = local(load.u16(entry, ENTRY.preceding));
      const end = local(block.add(load.u16(entry, ENTRY.following)).add(1).mul(PAYLOAD_BYTES));
      when(offset.add(length).gt(end), () => finish(missing));
      const shift = local(address.sub(preceding.mul(CHECKSUM_BYTES)).sub(block.mul(PAYLOAD_BYTES)));
      store.i32(FOUND.address, block.sub(preceding).mul(PAYLOAD_BYTES), RUN.start);
      store.i32(FOUND.address, end, RUN.end);
      store.i32(FOUND.address, shift, RUN.shift);
      finish(offset.add(shift));
    });
  });
  return missing;
});

/** Adds a range to the list for `readWanted`, unless the pool has it. Ranges that adjoin become one run. */
export const want = new Kernel('want', ['i32', 'i32'], null, (offset, length) => {
  length.set(least(length, MAX_RANGE_BYTES));
  when(find.call(offset, length), () => finish());
  const first = local(blockOf(offset));
  const end = local(blockOf(offset.add(length).sub(1)).add(1));
  const count = local(load.i32(WANTED.address));
  const last = local(WANTED.address.add(count.mul(8)));
  const [lastFirst, lastEnd] = [local(load.i32(last)), local(load.i32(last, 4))];
  when(count.ne(0).and(first.ge(lastFirst)).and(first.le(lastEnd)).and(end.sub(lastFirst).le(MAX_RUN_BLOCKS)), () => {
    store.i32(last, select(end.gt(lastEnd), end, lastEnd), 4);
    finish();
  });
  when(count.eq(MAX_WANTED_RUNS), () => finish());
  store.i32(last, first, 8);
  store.i32(last, end, 12);
  store.i32(WANTED.address, count.add(1));
});

/** Supplied by the pool. */
export const readRuns = new Kernel('readRuns', [], null);

/** The one caller of `readRuns`, because V8 compiles an adapter for each module that calls JavaScript. */
export const readWanted = new Kernel('readWanted', [], null, () => {
  when(load.i32(WANTED.address), () => readRuns.call());
});

/** As `find`, but reads a missing range, and with it what follows up to `ahead` bytes in all. */
export const fetch = new Kernel('fetch', ['i32', 'i32', 'i32'], 'i32', (offset, length, ahead) => {
  const address = local(0);
  loop((leaveIf) => {
    address.set(find.call(offset, length));
    leaveIf(address);
    want.call(offset, select(ahead.gt(length), ahead, length));
    readWanted.call();
  });
  return address;
});

/** Turns blocks as a file has them into their content. */
export const dropChecksums = new Kernel('dropChecksums', ['i32', 'i32'], null, (address, blocks) => {
  forRange(1, blocks, 1, (i) =>
    copyMemory(address.add(i.mul(PAYLOAD_BYTES)), address.add(i.mul(BLOCK_BYTES)), PAYLOAD_BYTES),
  );
});

/** Shows all threads a run, which lies at `address` in a slab that this thread has pinned. */
export const publish = new Kernel('publish', ['i32', 'i32', 'i32'], null, (address, first, blocks) => {
  forRange(0, blocks, 1, (i) => {
    const block = local(first.add(i));
    const frame = local(address.div(BLOCK_BYTES).add(i));
    const entry = local(entryOf(frame));
    const following = local(blocks.sub(i).sub(1));
    store.i32(entry, block, ENTRY.block);
    store.u16(entry, following, ENTRY.following);
    store.u16(entry, i, ENTRY.preceding);
    store.atomicI64(entry, load.i64(SOURCE_KEY.address), ENTRY.key);
    enterHint.call(block, frame, following);
  });
});

/**
 * If the pool has two copies of a block, the hint goes to the copy with more blocks following it, which serves more
 * reads.
 */
const enterHint = new Kernel('enterHint', ['i32', 'i32', 'i32'], null, (block, frame, following) => {
  const bucket = local(bucketOf(block));
  const chosen = local(bucket.add(frame.mul(4).and(BUCKET_BYTES - 1)));
  forEachWay(bucket, (way, other, entry) => {
    when(describes(entry, block), () => {
      when(load.u16(entry, ENTRY.following).le(following), () => store.i32(way, frame));
      finish();
    });
    const itsPlace = load.i32(entry, ENTRY.key).add(load.i32(entry, ENTRY.block)).mul(BUCKET_BYTES);
    const isStale = itsPlace
      .and(HASH_TABLE_BYTES - 1)
      .add(SHARED.hashTable)
      .ne(bucket);
    when(other.eq(0).or(isStale), () => chosen.set(way));
  });
  store.i32(chosen, frame);
});

/** Lets a kernel read many ranges with a search only for each run. Any other search makes it stale. */
export class PoolWindow {
  readonly start = local(0);
  readonly end = local(0);
  /** From a content offset to its address. */
  readonly shift = local(0);

  /** `offset` and `length` should be cheap to evaluate again. */
  at(offset: I32, length: I32 | number, ahead: I32 | number = length): I32 {
    when(this.lacks(offset, length), () => this.moveTo(offset, fetch.call(offset, length, ahead)));
    return offset.add(this.shift);
  }

  lacks(offset: I32, length: I32 | number): I32 {
    return offset.lt(this.start).or(offset.add(length).gt(this.end));
  }

  /** `address` is where the last search found `offset`. */
  moveTo(offset: I32, address: I32): void {
    this.shift.set(address.sub(offset));
    this.start.set(load.i32(FOUND.address, RUN.start));
    this.end.set(load.i32(FOUND.address, RUN.end));
  }
}
