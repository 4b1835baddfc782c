import { BumpAllocator } from '../core/bump-allocator.js';
import { type Allocate, allocateNew } from '../core/vector-ops.js';
import { Slot } from './cache.js';
import { allocateToCache } from './cache-memory.js';
import type { SealedFile } from './sealed-file.js';

/** In a large table most pieces are needed once in a long while. Keeping those costs more than decoding them again. */
const DECODES_BEFORE_KEEPING = 2;

/** The thread's last piece that was not kept. One look-up asks for its piece several times running. */
const last: { owner: unknown; piece: number; value: unknown } = { owner: null, piece: 0, value: null };
/** Holds that piece, since allocating would cost as much as decoding it. */
const lastMemory = new BumpAllocator(new ArrayBuffer(64 << 10));

/** Small parts of a file that are decoded apart, by number. Only those that are needed again and again are cached. */
export class Pieces<T> {
  private readonly file: SealedFile;
  private readonly decode: (piece: number, allocate: Allocate) => T;
  private readonly bytesOf: (value: T) => number;
  private readonly slots: (Slot<T> | undefined)[];
  private readonly decodes: Uint8Array;

  constructor(file: SealedFile, count: number, decode: Pieces<T>['decode'], bytesOf: Pieces<T>['bytesOf']) {
    this.file = file;
    this.decode = decode;
    this.bytesOf = bytesOf;
    this.slots = new Array(count).fill(undefined);
    this.decodes = new Uint8Array(count);
  }

  /** Valid until the thread next asks any `Pieces` for one. */
  get(piece: number): T {
    return this.slots[piece]?.get() ?? this.load(piece);
  }

  /** As `get`, for a pass over all the pieces, which is no reason to cache them. */
  getOnce(piece: number): T {
    return this.slots[piece]?.get() ?? this.decodeAsLast(piece);
  }

  /** A piece that the caller may hold on to. */
  getLasting(piece: number): T {
    return this.slots[piece]?.get() ?? this.keepIfDue(piece) ?? this.decode(piece, allocateNew);
  }

  private load(piece: number): T {
    if (last.owner === this && last.piece === piece) return last.value as T;
    return this.keepIfDue(piece) ?? this.decodeAsLast(piece);
  }

  private decodeAsLast(piece: number): T {
    last.owner = null;
    lastMemory.used = 0;
    last.value = this.decode(piece, lastMemory.allocate);
    last.owner = this;
    last.piece = piece;
    return last.value as T;
  }

  private keepIfDue(piece: number): T | undefined {
    if (this.decodes[piece]++ < DECODES_BEFORE_KEEPING) return undefined;
    this.decodes[piece] = 0;
    const value = this.decode(piece, allocateToCache);
    this.slots[piece] ??= new Slot();
    return this.file.keep(this.slots[piece], value, this.bytesOf(value));
  }
}
