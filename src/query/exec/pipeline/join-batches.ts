import type { Allocate } from '../../../core/vectors/vector-ops.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import { concatRelation, relationBytes, relationOf } from '../relation.js';
import type { Collected } from './collect-sink.js';

type MorselBatch = Collected['batches'][number];

/** Posting a batch to another thread costs more than copying this much of it. */
const SMALL_BYTES = 4096;
const SMALL_ROWS = 256;
const MOST_JOINED = PAGE_ROWS / SMALL_ROWS;

/**
 * Joins runs of small batches, such as a rare value gives in each of many segments. `taken` flags this thread's
 * morsels: a run ends wherever another thread's rows might come between.
 */
export function joinSmallBatches({ layouts, batches }: Collected, taken: Uint8Array, allocate: Allocate): Collected {
  const isSmall = (batch: MorselBatch): boolean =>
    batch.length <= SMALL_ROWS && relationBytes(relationOf([batch], layouts)) <= SMALL_BYTES;
  const follows = (batch: MorselBatch, { morsel }: MorselBatch): boolean =>
    batch.morsel >= morsel && !taken.subarray(morsel, batch.morsel).includes(0);

  const joined: MorselBatch[] = [];
  for (let start = 0, end = 1; start < batches.length; start = end++) {
    const stop = isSmall(batches[start]) ? Math.min(batches.length, start + MOST_JOINED) : end;
    while (end < stop && isSmall(batches[end]) && follows(batches[end], batches[end - 1])) end++;
    const run = relationOf(batches.slice(start, end), layouts);
    joined.push(end - start > 1 ? { ...concatRelation(run, allocate), morsel: batches[start].morsel } : batches[start]);
  }
  return { layouts, batches: joined };
}
