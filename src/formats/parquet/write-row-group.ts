import { arrayTypeOf } from '../../core/array-kernels.js';
import { bytesOf, copyViewed, dataViewOf } from '../../core/bytes.js';
import { sum } from '../../core/sum.js';
import type { Field } from '../../core/types.js';
import type { BytesVector, NumberArray, NumberVector, Vector } from '../../core/vector.js';
import { type Allocate, expandDictionary, firstRows, gatherVector } from '../../core/vector-ops.js';
import { callKernel, filled } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { BYTES, byItems } from '../../core/wasm/number-kernels.js';
import { forRange, local } from '../../core/wasm/statements.js';
import { packBooleans, packValidity } from '../binary/bits.js';
import { floatsOf } from '../binary/floats.js';
import { wordsFromIntegers } from '../binary/integers.js';
import type { RowsToEncode } from '../write/encode-in-order.js';
import { freshScratch } from '../write/scratch.js';
import { packedHeader, packValues, repeatedBit } from './hybrid.js';
import { schemaElement } from './schema.js';
import { type Dictionary, dictionaryOf } from './write-dictionary.js';
import { type Page, PageWriter } from './write-pages.js';
import { statisticsOf } from './write-statistics.js';
import type { WrittenColumn, WrittenElement } from './writer-types.js';

export interface EncodedRowGroup {
  readonly bytes: Uint8Array;
  readonly rows: number;
  /** With offsets from the start of `bytes`. */
  readonly columns: readonly WrittenColumn[];
}

/** Each column is one page, after a dictionary page if its values repeat. */
export function encodeRowGroup(request: RowsToEncode): EncodedRowGroup {
  const { fields, batch, output } = request;
  const writer = new PageWriter(output);
  const columns = fields.map((field, i) => encodeColumn(batch.columns[i], field, writer, freshScratch(request)));
  return { bytes: writer.finish(), rows: batch.length, columns };
}

function encodeColumn(vector: Vector, field: Field, writer: PageWriter, scratch: Allocate): WrittenColumn {
  const element = schemaElement(field);
  const present = withoutNulls(vector, scratch);
  const dictionary = dictionaryOf(present, field.type, scratch);
  const source = dictionary?.entries ?? present;
  const values = source.kind === 'dictionary' ? expandDictionary(source, scratch, scratch) : source;
  const plain = plainValues(values, element, scratch);
  const encoding = dictionary ? 'RLE_DICTIONARY' : 'PLAIN';
  const levels = { definition_level_encoding: 'RLE', repetition_level_encoding: 'RLE' } as const;
  const data: Page = {
    header: { type: 'DATA_PAGE', data_page_header: { num_values: vector.length, encoding, ...levels } },
    parts: [...definitionLevels(vector, scratch), ...(dictionary ? packedCodes(dictionary, scratch) : [plain])],
  };
  const entries: Page | undefined = dictionary && {
    header: { type: 'DICTIONARY_PAGE', dictionary_page_header: { num_values: values.length, encoding: 'PLAIN' } },
    parts: [plain],
  };
  return {
    type: element.type as WrittenColumn['type'],
    encodings: dictionary ? ['PLAIN', 'RLE', encoding] : ['PLAIN', 'RLE'],
    path_in_schema: [field.name],
    num_values: BigInt(vector.length),
    statistics: statisticsOf(values, vector.length - present.length, field.type, element),
    ...writer.addChunk(entries, data, scratch),
  };
}

function packedCodes({ entries, codes }: Dictionary, allocate: Allocate): Uint8Array[] {
  const width = Math.max(1, 32 - Math.clz32(entries.length - 1));
  return [Uint8Array.of(width), packedHeader(codes.length), packValues(codes, width, allocate)];
}

/** Copies the values that are not NULL, and returns how many there are. */
const keepPresent = byItems(
  (items) =>
    new Kernel(`keepPresent_${items.name}`, ['i32', 'i32', 'i32', 'i32'], 'i32', (length, values, nulls, out) => {
      const count = local(0);
      forRange(0, length, 1, (row) => {
        items.set(out, count, items.get(values, row));
        count.set(count.add(BYTES.get(nulls, row).xor(1)));
      });
      return count;
    }),
);

function presentValues<A extends NumberArray>(values: A, nulls: Uint8Array, length: number, allocate: Allocate): A {
  const out = allocate(arrayTypeOf(values), length);
  const count = callKernel(
    keepPresent(values),
    length,
    values.subarray(0, length),
    nulls.subarray(0, length),
    filled(out),
  );
  return out.subarray(0, count) as A;
}

function withoutNulls(vector: Vector, allocate: Allocate): Vector {
  const { nulls, length } = vector;
  if (!nulls) return vector;
  if (vector.kind === 'number') {
    const values = presentValues(vector.values, nulls, length, allocate);
    return { kind: 'number', length: values.length, nulls: null, values };
  }
  if (vector.kind === 'dictionary') {
    const codes = presentValues(vector.codes, nulls, length, allocate);
    return { kind: 'dictionary', length: codes.length, nulls: null, codes, dictionary: vector.dictionary };
  }
  const { offsets, bytes } = vector;
  const rows = presentValues(firstRows(length, allocate), nulls, length, allocate);
  return gatherVector({ kind: 'bytes', length, nulls: null, offsets, bytes }, rows, rows.length, allocate);
}

function definitionLevels({ nulls, length }: Vector, allocate: Allocate): Uint8Array[] {
  const runs = nulls ? [packedHeader(length), packValidity(nulls, length, allocate)] : [repeatedBit(1, length)];
  return [bytesOf(Int32Array.of(sum(runs, (run) => run.length))), ...runs];
}

function plainValues(vector: NumberVector | BytesVector, element: WrittenElement, allocate: Allocate): Uint8Array {
  const { type, type_length: size = 0 } = element;
  switch (type) {
    case 'BOOLEAN':
      return packBooleans(vector, allocate, allocate);
    case 'INT32':
    case 'INT64':
      return bytesOf(wordsFromIntegers(vector, type === 'INT32' ? 1 : 2, allocate));
    case 'FLOAT':
    case 'DOUBLE':
      return bytesOf(floatsOf(vector, type === 'FLOAT' ? 'real' : 'double', allocate));
    case 'FIXED_LEN_BYTE_ARRAY':
      return reverseEach(bytesOf(wordsFromIntegers(vector, size / 4, allocate)), size);
    default:
      return withLengths(vector as BytesVector, allocate);
  }
}

/** Makes integers of `size` bytes big-endian, in place. */
function reverseEach(bytes: Uint8Array, size: number): Uint8Array {
  const view = dataViewOf(bytes);
  for (let at = 0; at < bytes.length; at += size) {
    for (let low = at, high = at + size - 4; low < high; low += 4, high -= 4) {
      const word = view.getInt32(low, true);
      view.setInt32(low, view.getInt32(high, true));
      view.setInt32(high, word);
    }
  }
  return bytes;
}

function withLengths({ bytes, offsets, length }: BytesVector, allocate: Allocate): Uint8Array {
  const out = allocate<Uint8Array>(Uint8Array, offsets[length] - offsets[0] + 4 * length);
  const [source, target] = [dataViewOf(bytes), dataViewOf(out)];
  for (let row = 0, at = 0; row < length; row++) {
    const size = offsets[row + 1] - offsets[row];
    target.setInt32(at, size, true);
    copyViewed(source, offsets[row], offsets[row + 1], target, at + 4);
    at += 4 + size;
  }
  return out;
}
