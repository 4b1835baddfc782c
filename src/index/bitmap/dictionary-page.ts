import type { BytesVector, NumberArray, NumberVector } from '../../core/vectors/vector.js';
import { copyNumbers } from '../../core/vectors/vector-ops.js';
import { pack, widthOf } from '../../segment/encoding/bit-packing.js';
import { withDoubles } from '../../segment/encoding/scratch.js';
import type { SealedWriter } from '../../segment/files/sealed-writer.js';
import { SEQUENCE, UNPACKED } from './layout.js';

// A page describes itself, so that the footer need not grow with the dictionary. It is made of ascending sequences:
// the first number as a double, then a width, the least gap, and each gap above that, bit-packed. If the gaps are not
// all whole and below 2^31, the width is `UNPACKED` and the numbers follow as doubles.

export type SortedValues = NumberVector | BytesVector;

export interface DictionaryPage {
  readonly values: SortedValues;
  /** For each value, the number of the segment's rows that have a lesser one. */
  readonly rowsBefore: Int32Array;
}

export function writePage(writer: SealedWriter, { values, rowsBefore }: DictionaryPage): void {
  writeSequence(writer, rowsBefore, values.length);
  writeValues(writer, values);
}

export function writeValues(writer: SealedWriter, values: SortedValues): void {
  if (values.kind === 'number') writeSequence(writer, values.values, values.length);
  else {
    const { offsets, bytes, length } = values;
    writeSequence(
      writer,
      offsets.subarray(0, length + 1).map((offset) => offset - offsets[0]),
      length + 1,
    );
    writer.append(bytes.subarray(offsets[0], offsets[length]));
  }
}

function writeSequence(writer: SealedWriter, numbers: NumberArray, count: number): void {
  const header = new DataView(new ArrayBuffer(SEQUENCE.bytes));
  header.setFloat64(SEQUENCE.first, numbers[0], true);
  writer.append(header);
  withDoubles(count, (gaps) => {
    copyNumbers(numbers, count, gaps);
    const range = toGaps(gaps, count);
    const width = range ? widthOf(range.max - range.min) : UNPACKED;
    header.setInt32(SEQUENCE.width, width, true);
    header.setInt32(SEQUENCE.leastGap, range?.min ?? 0, true);
    writer.append(range ? pack(gaps, count - 1, width, range.min, 1) : Float64Array.from(numbers.subarray(0, count)));
  });
}

/** Replaces each number but the last by the gap to the next. Null if those cannot be packed. */
function toGaps(numbers: Float64Array, count: number): { min: number; max: number } | null {
  if (count < 2 || !Number.isSafeInteger(numbers[0]) || !Number.isSafeInteger(numbers[count - 1])) return null;
  let min = Infinity;
  let max = 0;
  for (let i = 0; i < count - 1; i++) {
    const gap = numbers[i + 1] - numbers[i];
    if (gap !== (gap | 0) || numbers[i + 1] !== Math.floor(numbers[i + 1])) return null;
    if (gap < min) min = gap;
    if (gap > max) max = gap;
    numbers[i] = gap;
  }
  return { min, max };
}
