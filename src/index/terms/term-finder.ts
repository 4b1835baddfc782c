import { dataViewOf, MAX_BYTES_PER_UNIT, writeText } from '../../core/bytes.js';
import { ByteInterner } from '../../core/vectors/byte-interner.js';
import { withCapacity } from '../../core/vectors/vector-builder.js';

/** Finds the terms of one column's values, and numbers them. The kinds of term index differ only in their finder. */
export abstract class TermFinder {
  /** It may hold terms that no row turned out to have. */
  readonly terms = new ByteInterner();
  /** The first `count` are the codes of the terms found since the caller reset it. They may repeat. */
  found: Int32Array = new Int32Array(64);
  count = 0;
  private spelled: Uint8Array = new Uint8Array(64);
  private spelledView = dataViewOf(this.spelled);

  /** Adds the terms of one value to `found`. `view` spans the same memory as `bytes`. */
  abstract find(bytes: Uint8Array, view: DataView, start: number, end: number): void;

  protected add(code: number): void {
    if (this.count === this.found.length) this.found = withCapacity(this.found, this.count + 1);
    this.found[this.count++] = code;
  }

  protected codeOf(term: string): number {
    const end = this.spell(term);
    return this.terms.intern(this.spelled, this.spelledView, 0, end);
  }

  /** -1 for a term that has no code yet. */
  protected knownCodeOf(term: string): number {
    const end = this.spell(term);
    return this.terms.find(this.spelledView, 0, end);
  }

  private spell(term: string): number {
    if (term.length * MAX_BYTES_PER_UNIT > this.spelled.length) {
      this.spelled = withCapacity(this.spelled, term.length * MAX_BYTES_PER_UNIT);
      this.spelledView = dataViewOf(this.spelled);
    }
    return writeText(term, this.spelled, 0);
  }
}
