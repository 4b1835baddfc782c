import type { BytesVector } from '../../../core/vectors/vector.js';

/**
 * A test's result for each entry of a dictionary. Consecutive frames share a dictionary, so only the latest is kept.
 */
export class EntryFlags {
  private readonly test: (entries: BytesVector) => Uint8Array;
  private dictionary: BytesVector | undefined;
  private flags: Uint8Array | null = null;
  private spent = 0;

  constructor(test: (entries: BytesVector) => Uint8Array) {
    this.test = test;
  }

  /**
   * The flags, or null until testing row by row has cost as much as testing every entry. `cost` is what this frame
   * would cost row by row, counted in tests of one entry.
   */
  of(dictionary: BytesVector, cost: number): Uint8Array | null {
    if (dictionary !== this.dictionary) {
      this.dictionary = dictionary;
      this.flags = null;
      this.spent = 0;
    }
    this.spent += cost;
    if (this.spent >= dictionary.length && dictionary.length > 0) this.flags ??= this.test(dictionary);
    return this.flags;
  }
}
