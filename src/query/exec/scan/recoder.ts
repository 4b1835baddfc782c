import { perArrayKind } from '../../../core/array-kernels.js';
import { compareBytes } from '../../../core/bytes.js';
import type { BytesVector, CodeArray, DictionaryVector, Vector } from '../../../core/vector.js';
import { withCapacity } from '../../../core/vector-builder.js';
import { plainBytes } from '../../../core/vector-ops.js';
import { rememberLast } from '../../functions/function.js';

const translate = perArrayKind((codes: CodeArray, length: number, places: Uint16Array, out: Uint16Array): void => {
  for (let row = 0; row < length; row++) out[row] = places[codes[row]];
});

/**
 * Recodes a segment's text with the table-wide `dictionary`, which holds every value of every segment.
 * A result is valid until the next call.
 */
export function recoder(dictionary: BytesVector): (vector: Vector) => DictionaryVector {
  const placesOfEntries = rememberLast((entries: BytesVector) => placesIn(dictionary, entries));
  let codes: Uint16Array = new Uint16Array(0);
  const codesOf = (vector: Vector): CodeArray => {
    if (vector.kind === 'dictionary' && vector.dictionary.length === dictionary.length) return vector.codes;
    if (vector.kind !== 'dictionary') return placesOfPlainText(dictionary, vector);
    // A few rows are quicker to look up than all of their dictionary.
    if (vector.length < vector.dictionary.length / 2) return placesIn(dictionary, plainBytes(vector));
    codes = withCapacity(codes, vector.length);
    translate(vector.codes)(vector.codes, vector.length, placesOfEntries(vector.dictionary), codes);
    return codes;
  };
  return (vector) => ({
    kind: 'dictionary',
    length: vector.length,
    nulls: vector.nulls,
    codes: codesOf(vector),
    dictionary,
  });
}

const recodedPages = new WeakMap<Vector, { readonly dictionary: BytesVector; readonly places: Uint16Array }>();

/** Only a small segment has no dictionary. Its one page is cached, so its places are kept with it. */
function placesOfPlainText(dictionary: BytesVector, vector: Vector): Uint16Array {
  const known = recodedPages.get(vector);
  if (known?.dictionary === dictionary) return known.places;
  const places = placesIn(dictionary, plainBytes(vector));
  recodedPages.set(vector, { dictionary, places });
  return places;
}

function placesIn({ bytes, offsets, length }: BytesVector, entries: BytesVector): Uint16Array {
  const places = new Uint16Array(entries.length);
  for (let entry = 0; entry < entries.length; entry++) {
    const [start, end] = [entries.offsets[entry], entries.offsets[entry + 1]];
    let first = 0;
    for (let last = length - 1; first < last; ) {
      const middle = (first + last) >>> 1;
      if (compareBytes(bytes, offsets[middle], offsets[middle + 1], entries.bytes, start, end) < 0) first = middle + 1;
      else last = middle;
    }
    places[entry] = first;
  }
  return places;
}
