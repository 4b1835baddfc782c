// Threads estimate costs from their own caches, so they could disagree on whether a segment is read in one go
// or page by page, and then read rows twice or never. The first to reach a segment decides for all.

const UNOPENED = 0;
const DECIDING = 1;
/** How a segment is read. No thread reads an 'answered' one, since an index aggregate has already counted its rows. */
const MODES = { paged: 2, whole: 3, answered: 4 } as const;

export type SegmentMode = keyof typeof MODES;

/** How often a waiting thread checks whether the deciding one has failed. */
const WAIT_MS = 5;

/** The segment's mode, or undefined if the caller is first, and so must call `settleMode` before it yields. */
export function awaitMode(modes: Int32Array, segment: number, checkpoint: () => void): SegmentMode | undefined {
  for (;;) {
    const state = Atomics.compareExchange(modes, segment, UNOPENED, DECIDING);
    if (state === UNOPENED) return undefined;
    if (state !== DECIDING) return state === MODES.paged ? 'paged' : 'whole';
    checkpoint();
    Atomics.wait(modes, segment, DECIDING, WAIT_MS);
  }
}

export function isAnswered(modes: Int32Array, segment: number): boolean {
  return modes[segment] === MODES.answered;
}

export function settleMode(modes: Int32Array, segment: number, mode: SegmentMode): void {
  Atomics.store(modes, segment, MODES[mode]);
  Atomics.notify(modes, segment);
}
