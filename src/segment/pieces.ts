import { type Allocate, allocateNew } from '../core/vector-ops.js';
import { Slot } from './cache.js';
import { allocateToCache } from './cache-memory.js';
import type { SealedFile } from './sealed-file.js';

/** In a large table most pieces are needed once in a long while. Keeping those costs more than decoding them again. */
const DECODES_BEFORE_KEEPING = 2;

/** The thread's last piece that was not kept. One look-up asks for its piece several times running. */
const last: { owner: unknown; piece: number; value: unknown } = { owner: null, piece: 0, value: null };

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

  get(piece: number): T {
    return this.slots[piece]?.get() ?? this.load(piece);
  }

  private load(piece: number): T {
    if (last.owner === this && last.piece === piece) return last.value as T;
    if (this.decodes[piece]++ < DECODES_BEFORE_KEEPING) {
      const value = this.decode(piece, allocateNew);
      last.owner = this;
      last.piece = piece;
      last.value = value;
      return value;
    }
    this.decodes[piece] = 0;
    const value = this.decode(piece, allocateToCache);
    this.slots[piece] ??= new Slot();
    return this.file.keep(this.slots[piece], value, this.bytesOf(value));
  }
}
