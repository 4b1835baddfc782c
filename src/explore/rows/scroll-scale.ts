// Browsers cap an element's height, so a long grid scrolls a shorter one. An offset counts pixels of the rows laid
// end to end, and a position counts pixels of that element.

/** Below this, every browser keeps positions exact. */
const MAX_POSITION = 8_000_000;
/** This near to either end, positions and offsets move together, so the wheel reaches the first and last rows. */
const EDGE = 100_000;
/** A wheel or a finger moves less than this at a time, and the scrollbar's thumb more. */
const LONGEST_STEP = 2000;

export class ScrollScale {
  readonly lastOffset: number;
  readonly lastPosition: number;

  constructor(lastOffset: number) {
    this.lastOffset = Math.max(lastOffset, 0);
    this.lastPosition = Math.min(this.lastOffset, MAX_POSITION);
  }

  clamp(offset: number): number {
    return Math.max(Math.min(offset, this.lastOffset), 0);
  }

  positionOf(offset: number): number {
    return rescale(offset, this.lastOffset, this.lastPosition);
  }

  /** A step moves the rows as far as it goes, so that it skips none. A jump goes to that share of the rows. */
  offsetAfter(offset: number, from: number, to: number): number {
    if (to <= 0) return 0;
    if (to > this.lastPosition - 1) return this.lastOffset;
    const isStep = this.lastOffset > this.lastPosition && Math.abs(to - from) < LONGEST_STEP;
    return this.clamp(isStep ? offset + to - from : rescale(to, this.lastPosition, this.lastOffset));
  }
}

function rescale(value: number, end: number, newEnd: number): number {
  if (end === newEnd || value <= EDGE) return value;
  if (value >= end - EDGE) return newEnd - (end - value);
  return EDGE + ((value - EDGE) * (newEnd - 2 * EDGE)) / (end - 2 * EDGE);
}
