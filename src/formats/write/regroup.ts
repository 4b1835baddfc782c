import { type Borrowed, peek, sliceBorrowed } from '../../core/memory/borrowed.js';
import type { Loan } from '../../core/memory/loan.js';
import { sum } from '../../core/sum.js';
import type { Batch, DictionaryVector, Vector } from '../../core/vectors/vector.js';

const CELL_BYTES = 8;

/** An estimate, which takes a dictionary's entries to be used evenly. */
function bytesPerRow(vector: Vector, packsNumbers = false): number {
  if (vector.kind === 'number') return packsNumbers ? vector.values.BYTES_PER_ELEMENT : CELL_BYTES;
  if (vector.length === 0) return CELL_BYTES;
  if (vector.kind === 'dictionary') return bytesPerRow(vector.dictionary);
  return CELL_BYTES + (vector.offsets[vector.length] - vector.offsets[0]) / vector.length;
}

export function estimatedBytes(batch: Borrowed<Batch>, packsNumbers = false): number {
  return batch.length * sum(peek(batch).columns, (vector) => bytesPerRow(vector, packsNumbers));
}

/** A batch of this many rows is joined to no other, which would copy it and undo its dictionaries. */
const ENOUGH_ROWS = 1 << 15;

/** A run has at most so many rows, and about so many bytes. */
export interface RunLimits {
  readonly rows: number;
  readonly bytes: number;
  /** Whether the format stores a number, or a dictionary's code, in about the bytes that its vector does. */
  readonly packsNumbers?: boolean;
}

/** An encoder works on a column at a time, and makes a few copies of it. */
const MOST_COLUMN_BYTES = 6 * 2 ** 20;

function shareOfRun(batch: Borrowed<Batch>, { rows, bytes, packsNumbers }: RunLimits): number {
  const widest = peek(batch).columns.reduce((most, vector) => Math.max(most, bytesPerRow(vector)), 0);
  return Math.max(
    batch.length / rows,
    estimatedBytes(batch, packsNumbers) / bytes,
    (batch.length * widest) / MOST_COLUMN_BYTES,
  );
}

/** A batch that is neither cut nor joined keeps its dictionaries, so it may be a run although its plain text is not. */
function fitsWhenCoded(batch: Borrowed<Batch>, limits: RunLimits): boolean {
  if (!limits.packsNumbers) return false;
  const saved = sum(peek(batch).columns, (vector) => (vector.kind === 'dictionary' ? savedByCodes(vector) : 0));
  return shareOfRun(batch, { ...limits, bytes: limits.bytes + saved }) <= 1;
}

function savedByCodes({ codes, dictionary, length }: DictionaryVector): number {
  return Math.max(0, (length - dictionary.length) * bytesPerRow(dictionary) - length * codes.BYTES_PER_ELEMENT);
}

/** Cuts large batches evenly, and gathers small ones, into runs. */
export async function* regroup(batches: Loan['batches'], limits: RunLimits): AsyncGenerator<Borrowed<Batch>[]> {
  let run: Borrowed<Batch>[] = [];
  let filled = 0;
  for await (const batch of batches) {
    const { length } = batch;
    if (length === 0) continue;
    const share = shareOfRun(batch, limits);
    const standsAlone = length >= ENOUGH_ROWS || share >= 1 / 2;
    if (run.length > 0 && (standsAlone || filled + share > 1)) {
      yield run;
      [run, filled] = [[], 0];
    }
    if (standsAlone) {
      const step = fitsWhenCoded(batch, limits) ? length : Math.ceil(length / Math.ceil(share));
      for (let start = 0; start < length; start += step)
        yield [sliceBorrowed(batch, start, Math.min(start + step, length))];
    } else {
      run.push(batch);
      filled += share;
    }
  }
  if (run.length > 0) yield run;
}
