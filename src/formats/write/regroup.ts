import { type Batch, sliceBatch, type Vector } from '../../core/vector.js';

const CELL_BYTES = 8;

/** An estimate, which takes a dictionary's entries to be used evenly. */
function bytesPerRow(vector: Vector): number {
  if (vector.kind === 'number' || vector.length === 0) return CELL_BYTES;
  if (vector.kind === 'dictionary') return bytesPerRow(vector.dictionary);
  return CELL_BYTES + (vector.offsets[vector.length] - vector.offsets[0]) / vector.length;
}

/** Joining batches undoes their dictionaries, so a batch of this many rows is joined to no later one. */
const ENOUGH_ROWS = 1 << 15;

/** Cuts and gathers batches into runs of at most `maxRows`, and of about `maxBytes`. */
export async function* regroup(
  batches: AsyncIterable<Batch> | Iterable<Batch>,
  maxRows: number,
  maxBytes: number,
): AsyncGenerator<Batch[]> {
  let run: Batch[] = [];
  let rows = 0;
  let bytes = 0;
  for await (const batch of batches) {
    const rowBytes = batch.columns.reduce((sum, vector) => sum + bytesPerRow(vector), 1);
    for (let start = 0; start < batch.length; ) {
      const count = Math.min(batch.length - start, maxRows - rows, Math.ceil((maxBytes - bytes) / rowBytes));
      run.push(sliceBatch(batch, start, start + count));
      start += count;
      rows += count;
      bytes += count * rowBytes;
      if (rows < maxRows && bytes < maxBytes && batch.length < ENOUGH_ROWS) continue;
      yield run;
      [run, rows, bytes] = [[], 0, 0];
    }
  }
  if (rows > 0) yield run;
}
