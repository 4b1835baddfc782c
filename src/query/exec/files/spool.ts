import { type Borrowed, peek } from '../../../core/memory/borrowed.js';
import { appendTo, type SpillFile } from '../../../core/system/spill-file.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { expandDictionary } from '../../../core/vectors/vector-ops.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import type { SpooledRun } from '../../logical/files.js';
import { arraysOf, encodePiece, pieceBytes } from '../spill/piece.js';

/** Writes rows to a temporary file a page at a time, each column apart so that it can be read alone. */
export function spoolBatch(batch: Borrowed<Batch>, spool: SpillFile): SpooledRun[] {
  const columns = peek(batch).columns.map((vector) =>
    vector.kind === 'dictionary' ? expandDictionary(vector) : vector,
  );
  const runs: SpooledRun[] = [];
  for (let start = 0; start < batch.length; start += PAGE_ROWS) {
    const length = Math.min(PAGE_ROWS, batch.length - start);
    const pieces = columns.map((vector) => {
      const arrays = arraysOf([vector], start, start + length);
      const encoded = new Uint8Array(pieceBytes(arrays));
      encodePiece(arrays, encoded);
      return { position: appendTo(spool, encoded), bytes: encoded.length, length };
    });
    runs.push({ pieces });
  }
  return runs;
}
