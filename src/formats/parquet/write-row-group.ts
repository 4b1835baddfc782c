import { bytesOf } from '../../core/bytes.js';
import { elementType, type Field } from '../../core/values/types.js';
import { arrayTypeOf } from '../../core/vectors/array-kernels.js';
import { listsFromArrays } from '../../core/vectors/array-vectors.js';
import type { BytesVector, NumberArray, NumberVector, Vector } from '../../core/vectors/vector.js';
import { type Allocate, expandDictionary, firstRows, gatherVector } from '../../core/vectors/vector-ops.js';
import { callKernel, filled, withKernelArrays } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { BYTES, byItems } from '../../core/wasm/number-kernels.js';
import { forRange, local } from '../../core/wasm/statements.js';
import { packBooleans } from '../binary/bits.js';
import { bytesFromBytea } from '../binary/byte-values.js';
import { floatsOf } from '../binary/floats.js';
import { bigEndianIntegers, wordsFromIntegers } from '../binary/integers.js';
import { toParquetIntervals } from '../binary/intervals.js';
import { convertVector } from '../convert.js';
import type { RowsToEncode } from '../write/encode-in-order.js';
import { withLengths } from './byte-arrays.js';
import { packedHeader } from './hybrid.js';
import type { WrittenColumn, WrittenElement } from './hyparquet/writer.js';
import { packValues } from './pack-values.js';
import { type Dictionary, dictionaryOf } from './write-dictionary.js';
import { listLevels, rowLevels } from './write-levels.js';
import { type PageToWrite, PageWriter } from './write-pages.js';
import { intervalsAsText, valueElement, valuePath } from './write-schema.js';
import { statisticsOf } from './write-statistics.js';

export interface EncodedRowGroup {
  readonly bytes: Uint8Array;
  readonly rows: number;
  /** With offsets from the start of `bytes`. Undefined for intervals that Parquet's own type cannot hold. */
  readonly columns: readonly (WrittenColumn | undefined)[];
  /** Each column of intervals again, as text. Only the last row group settles which of the two the footer names. */
  readonly asText: readonly (WrittenColumn | undefined)[];
}

/** Each column is one page, after a dictionary page if its values repeat. */
export function encodeRowGroup({ fields, batch, output }: RowsToEncode): EncodedRowGroup {
  const writer = new PageWriter(output);
  // Kernels do most of the work, so a column's working arrays lie where they need not be copied for them.
  const encode = (vector: Vector, field: Field): WrittenColumn | undefined =>
    withKernelArrays(currentMachine(), ({ allocate }) => encodeColumn(vector, field, writer, allocate));
  const columns = fields.map((field, i) => encode(batch.columns[i], field));
  const asText = fields.map((field, i) => {
    const text = intervalsAsText(field);
    return text && encode(convertVector(batch.columns[i], field.type, text.type), text);
  });
  return { bytes: writer.finish(), rows: batch.length, columns, asText };
}

function encodeColumn(vector: Vector, field: Field, writer: PageWriter, scratch: Allocate): WrittenColumn | undefined {
  const type = elementType(field.type) ?? field.type;
  const lists = field.type.kind === 'array' ? listsFromArrays(vector, type) : undefined;
  const element = valueElement(field);
  const present = withoutNulls(lists?.items ?? vector, scratch);
  const dictionary = dictionaryOf(present, type, scratch);
  const source = dictionary?.entries ?? present;
  const values = source.kind === 'dictionary' ? expandDictionary(source, scratch, scratch) : source;
  const plain = plainValues(type.kind === 'bytea' ? bytesFromBytea(values) : values, element, scratch);
  if (!plain) return undefined;
  const encoding = dictionary ? 'RLE_DICTIONARY' : 'PLAIN';
  const levels = lists ? listLevels(lists, scratch) : rowLevels(vector, scratch);
  const levelEncodings = { definition_level_encoding: 'RLE', repetition_level_encoding: 'RLE' } as const;
  const data: PageToWrite = {
    header: { type: 'DATA_PAGE', data_page_header: { num_values: levels.entries, encoding, ...levelEncodings } },
    parts: [...levels.parts, ...(dictionary ? packedCodes(dictionary, scratch) : [plain])],
  };
  const entries: PageToWrite | undefined = dictionary && {
    header: { type: 'DICTIONARY_PAGE', dictionary_page_header: { num_values: values.length, encoding: 'PLAIN' } },
    parts: [plain],
  };
  return {
    type: element.type as WrittenColumn['type'],
    encodings: dictionary ? ['PLAIN', 'RLE', encoding] : ['PLAIN', 'RLE'],
    path_in_schema: valuePath(field),
    num_values: BigInt(levels.entries),
    statistics: statisticsOf(
      source.kind === 'dictionary' ? source : values,
      levels.entries - present.length,
      type,
      element,
    ),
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

function plainValues(
  vector: NumberVector | BytesVector,
  element: WrittenElement,
  allocate: Allocate,
): Uint8Array | undefined {
  const { type, type_length: size = 0 } = element;
  if (element.converted_type === 'INTERVAL') {
    const words = toParquetIntervals(vector);
    return words && bytesOf(words);
  }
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
      return bigEndianIntegers(vector, size, allocate);
    default:
      return withLengths(vector as BytesVector, allocate);
  }
}
