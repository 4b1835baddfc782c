// How a sequence of values is stored. Layouts nest, and every one ends in bit-packed words.

/** Value i is `base + step * code`, where the code is the i-th field of `width` bits from content word `word` on. */
export interface PackedLayout {
  readonly kind: 'packed';
  readonly word: number;
  readonly width: number;
  readonly base: number;
  readonly step: number;
}

/**
 * A page of deltas also stores one value in this many in full. From such an anchor, a row is found with a short sum.
 */
export const ANCHOR_ROWS = 64;

/** Each value's difference from the one before. The first difference means nothing. */
export interface DeltaLayout {
  readonly kind: 'delta';
  readonly anchors: PackedLayout | SplitLayout;
  readonly deltas: PackedLayout;
}

/** `count` runs of equal values, and the row at which each ends. */
export interface RunsLayout {
  readonly kind: 'runs';
  readonly count: number;
  readonly values: NumberLayout;
  readonly ends: PackedLayout;
}

/** `count` distinct values, and each row's position among them. */
export interface DictionaryLayout {
  readonly kind: 'dictionary';
  readonly count: number;
  readonly values: NumberLayout;
  readonly codes: NumberLayout;
}

/** Two 32-bit halves: of a whole number `high * 2^32 + low` for 'split', of a double's bits for 'bits'. */
export interface SplitLayout {
  readonly kind: 'split' | 'bits';
  readonly high: NumberLayout;
  readonly low: NumberLayout;
}

/** Doubles that are exactly some whole number divided by `divisor`, as prices and measurements tend to be. */
export interface ScaledLayout {
  readonly kind: 'scaled';
  readonly divisor: number;
  readonly integers: NumberLayout;
}

export type NumberLayout = PackedLayout | DeltaLayout | RunsLayout | DictionaryLayout | SplitLayout | ScaledLayout;

/** Picking one value decompresses this much, in about 5 µs. Twice as much would compress 4% better. */
export const TEXT_BLOCK_BYTES = 8192;

/** Byte strings end to end, `size` bytes in all, cut into blocks of `TEXT_BLOCK_BYTES` that are compressed apart. */
export interface BytesLayout {
  readonly kind: 'bytes';
  readonly size: number;
  /** Where each value starts, and last of all `size`. */
  readonly offsets: NumberLayout;
  /** The content offset of each block, and last of all the end. */
  readonly blocks: NumberLayout;
}
