import { compareBytes } from '../../core/bytes.js';
import { sortRows } from '../../core/sorting/sort-rows.js';
import { compareScalars } from '../../core/values/values.js';
import type { BytesVector, CodeArray, Vector } from '../../core/vectors/vector.js';
import { toBytesVector } from '../../core/vectors/vector-builder.js';

/** Orders row `i` of one side against row `j` of the other. */
export type RowComparator = (i: number, j: number) => number;

function bytesAndCodes(vector: Vector): [BytesVector, CodeArray | null] {
  return vector.kind === 'dictionary' ? [vector.dictionary, vector.codes] : [toBytesVector(vector), null];
}

function valueComparator(a: Vector, b: Vector): RowComparator {
  if (a.kind === 'number' && b.kind === 'number') {
    const [left, right] = [a.values, b.values];
    return (i, j) => {
      const difference = left[i] - right[j];
      return Number.isNaN(difference) ? compareScalars(left[i], right[j]) : difference;
    };
  }
  const [left, leftCodes] = bytesAndCodes(a);
  const [right, rightCodes] = a === b ? [left, leftCodes] : bytesAndCodes(b);
  return (i, j) => {
    const x = leftCodes ? leftCodes[i] : i;
    const y = rightCodes ? rightCodes[j] : j;
    return compareBytes(
      left.bytes,
      left.offsets[x],
      left.offsets[x + 1],
      right.bytes,
      right.offsets[y],
      right.offsets[y + 1],
    );
  };
}

/** In a key, NULL equals itself and comes first. */
export function columnComparator(a: Vector, b: Vector): RowComparator {
  const compare = valueComparator(a, b);
  if (!a.nulls && !b.nulls) return compare;
  return (i, j) => {
    const [leftNull, rightNull] = [a.nulls?.[i] ?? 0, b.nulls?.[j] ?? 0];
    return leftNull || rightNull ? rightNull - leftNull : compare(i, j);
  };
}

export function keyComparator(a: readonly Vector[], b: readonly Vector[]): RowComparator {
  const comparators = a.map((column, place) => columnComparator(column, b[place]));
  return comparators.reduceRight((later, first) => (i, j) => first(i, j) || later(i, j));
}

/** The rows in the order that `keyComparator` defines. Equal keys keep the order they had. */
export function keyOrder(keys: readonly Vector[]): Int32Array {
  return sortRows(
    keys.map((vector) => ({ vector, descending: false, nullsFirst: true })),
    keys[0].length,
  );
}
