// `string_agg` and its kin over a frame.

import { copyBytes } from '../../../core/bytes.js';
import { checkTextLength } from '../../../core/text/long-text.js';
import { CHARACTER_COST, spend } from '../../../core/threads/work-meter.js';
import type { BytesVector } from '../../../core/vectors/vector.js';
import { checkVectorBytes } from '../../../core/vectors/vector.js';
import { toBytesVector } from '../../../core/vectors/vector-builder.js';
import { allocateBytes } from '../../../core/vectors/vector-ops.js';
import { foldValues } from './folds.js';
import { framesOf } from './frames.js';
import type { WindowFunction } from './window-input.js';

/** One row, or two runs of rows end to end. Joining runs copies no text. */
interface TextRun {
  readonly firstRow: number;
  /** In bytes, with a separator between each two rows. */
  readonly size: number;
  readonly halves: readonly [TextRun, TextRun] | undefined;
}

function sizeAt({ nulls, offsets }: BytesVector, row: number): number {
  return nulls?.[row] ? 0 : offsets[row + 1] - offsets[row];
}

/** All the texts are measured first, so that the memory limit refuses them before any is written. */
export const joinFrames: WindowFunction = (input, allocate) => {
  const { length } = input.rows;
  const [values, separators] = input.args.slice(0, 2).map(toBytesVector);
  const frames = framesOf(input);
  const forEachRun = (emit: (row: number, run: TextRun | null) => void): void =>
    foldValues<TextRun>(
      input,
      frames,
      (row) => (values.nulls?.[row] ? null : { firstRow: row, size: sizeAt(values, row), halves: undefined }),
      (a, b) => ({ firstRow: a.firstRow, size: a.size + sizeAt(separators, b.firstRow) + b.size, halves: [a, b] }),
      emit,
    );

  const nulls = allocate(Uint8Array, length);
  const offsets = allocate(Int32Array, length + 1).fill(0);
  let total = 0;
  forEachRun((row, run) => {
    const size = run?.size ?? 0;
    checkTextLength(size);
    total += size;
    checkVectorBytes(total);
    nulls[row] = run ? 0 : 1;
    offsets[row + 1] = size;
  });
  for (let row = 0; row < length; row++) offsets[row + 1] += offsets[row];

  const bytes = allocateBytes(total, allocate);
  let end = 0;
  const append = (text: BytesVector, row: number): void => {
    const size = sizeAt(text, row);
    copyBytes(text.bytes, text.offsets[row], text.offsets[row] + size, bytes, end);
    end += size;
  };
  forEachRun((row, whole) => {
    if (!whole?.size) return;
    end = offsets[row];
    const pending = [whole];
    for (let run = pending.pop(); run; run = pending.pop()) {
      spend(CHARACTER_COST);
      if (run.halves) pending.push(run.halves[1], run.halves[0]);
      else {
        if (run.firstRow !== whole.firstRow) append(separators, run.firstRow);
        append(values, run.firstRow);
      }
    }
  });
  return { kind: 'bytes', length, nulls, offsets, bytes };
};
