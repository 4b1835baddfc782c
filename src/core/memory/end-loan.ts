/** The tests set this, so that reading memory after its loan gives a wrong answer every time, and not now and then. */
const OVERWRITES = process.env.BITLOOM_OVERWRITE_LOANS === '1';

/** Buffers fill from the front, and touching all of a large one would make its unused pages real. */
const MOST_OVERWRITTEN_BYTES = 4 * 2 ** 20;

/**
 * Never valid in UTF-8, and far out of range as a code, an offset or a NULL flag.
 * It is an array because Node fills shared memory ten times faster with one than with a number.
 */
const JUNK = Uint8Array.of(0xf7);

/** Says that nobody will read what these bytes now hold. Whatever reuses a buffer calls this as it takes it back. */
export function endLoan(buffer: ArrayBufferLike, start = 0, end = buffer.byteLength): void {
  if (OVERWRITES && end > start) Buffer.from(buffer, start, Math.min(end - start, MOST_OVERWRITTEN_BYTES)).fill(JUNK);
}
