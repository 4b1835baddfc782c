import { ByteWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { compressSync } from 'snappy';
import { bytesOf, copyBytes, copyViewed, dataViewOf } from '../../core/bytes.js';
import { sum } from '../../core/sum.js';
import type { Field } from '../../core/types.js';
import type { BytesVector, NumberVector, Vector } from '../../core/vector.js';
import { type Allocate, expandDictionary, gatherVector } from '../../core/vector-ops.js';
import { packBooleans, packValidity } from '../binary/bits.js';
import { floatsOf } from '../binary/floats.js';
import { wordsFromIntegers } from '../binary/integers.js';
import { Arena } from '../blocks.js';
import type { RowsToEncode } from '../write/encode-in-order.js';
import { allocatorOf, freshScratch } from '../write/scratch.js';
import { packedHeader, packValues, repeatedBit } from './hybrid.js';
import { schemaElement } from './schema.js';
import { dictionaryOf } from './write-dictionary.js';
import { statisticsOf } from './write-statistics.js';
import type { WrittenColumn, WrittenElement, WrittenPageHeader } from './writer-types.js';

export interface EncodedRowGroup {
  readonly bytes: Uint8Array;
  readonly rows: number;
  /** With offsets from the start of `bytes`. */
  readonly columns: readonly WrittenColumn[];
}

/** Each column is one Snappy page, after a dictionary page if its values repeat. */
export function encodeRowGroup(request: RowsToEncode): EncodedRowGroup {
  const { fields, batch, output } = request;
  const pages = new Pages();
  const columns = fields.map((field, i) => encodeColumn(batch.columns[i], field, pages, freshScratch(request)));
  return { bytes: joinBytes(pages.parts, allocatorOf(new Arena(output))), rows: batch.length, columns };
}

function joinBytes(parts: readonly Uint8Array[], allocate: Allocate): Uint8Array {
  const joined = allocate<Uint8Array>(
    Uint8Array,
    sum(parts, (part) => part.length),
  );
  let at = 0;
  for (const part of parts) {
    copyBytes(part, 0, part.length, joined, at);
    at += part.length;
  }
  return joined;
}

class Pages {
  readonly parts: Uint8Array[] = [];
  size = 0;
  uncompressedSize = 0;

  add(header: Omit<WrittenPageHeader, 'uncompressed_page_size' | 'compressed_page_size'>, content: Uint8Array): void {
    const compressed = compressSync(content);
    const writer = new ByteWriter();
    writePageHeader(writer, {
      ...header,
      uncompressed_page_size: content.length,
      compressed_page_size: compressed.length,
    });
    this.parts.push(writer.getBytes(), compressed);
    this.size += writer.offset + compressed.length;
    this.uncompressedSize += writer.offset + content.length;
  }
}

function encodeColumn(vector: Vector, field: Field, pages: Pages, scratch: Allocate): WrittenColumn {
  const element = schemaElement(field);
  const { size: start, uncompressedSize: uncompressedStart } = pages;
  const present = withoutNulls(vector, scratch);
  const dictionary = dictionaryOf(present, field.type, scratch);
  const source = dictionary?.entries ?? present;
  const values = source.kind === 'dictionary' ? expandDictionary(source, scratch, scratch) : source;
  let data = [plainValues(values, element, scratch)];
  if (dictionary) {
    const entries = { num_values: values.length, encoding: 'PLAIN' } as const;
    pages.add({ type: 'DICTIONARY_PAGE', dictionary_page_header: entries }, data[0]);
    const width = Math.max(1, 32 - Math.clz32(values.length - 1));
    data = [Uint8Array.of(width), packedHeader(present.length), packValues(dictionary.codes, width, scratch)];
  }
  const dataStart = pages.size;
  const encoding = dictionary ? 'RLE_DICTIONARY' : 'PLAIN';
  const header = {
    num_values: vector.length,
    encoding,
    definition_level_encoding: 'RLE',
    repetition_level_encoding: 'RLE',
  } as const;
  const content = joinBytes([...definitionLevels(vector, scratch), ...data], scratch);
  pages.add({ type: 'DATA_PAGE', data_page_header: header }, content);
  return {
    type: element.type as WrittenColumn['type'],
    encodings: dictionary ? ['PLAIN', 'RLE', encoding] : ['PLAIN', 'RLE'],
    path_in_schema: [field.name],
    codec: 'SNAPPY',
    num_values: BigInt(vector.length),
    total_uncompressed_size: BigInt(pages.uncompressedSize - uncompressedStart),
    total_compressed_size: BigInt(pages.size - start),
    data_page_offset: BigInt(dataStart),
    dictionary_page_offset: dictionary && BigInt(start),
    statistics: statisticsOf(values, vector.length - present.length, field.type, element),
  };
}

function withoutNulls(vector: Vector, allocate: Allocate): Vector {
  const { nulls, length } = vector;
  if (!nulls) return vector;
  const rows = allocate<Int32Array>(Int32Array, length);
  let count = 0;
  for (let row = 0; row < length; row++) {
    rows[count] = row;
    count += nulls[row] ^ 1;
  }
  return gatherVector({ ...vector, nulls: null }, rows, count, allocate);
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
