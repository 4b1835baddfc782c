import { ByteWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { compressSync } from 'snappy';
import { copyBytes, dataViewOf } from '../../core/bytes.js';
import { rank } from '../../core/rank.js';
import { type Field, isFloat, type SqlType } from '../../core/types.js';
import { type Batch, type NumberVector, sliceVector, type Vector } from '../../core/vector.js';
import { gatherVector, plainBytes } from '../../core/vector-ops.js';
import { packBooleans, packValidity } from '../binary/bits.js';
import { wordsFromIntegers } from '../binary/integers.js';
import { Arena } from '../blocks.js';
import { packedHeader, packValues, repeatedBit } from './hybrid.js';
import { schemaElement } from './schema.js';
import type { WrittenColumn, WrittenElement, WrittenPageHeader } from './writer-types.js';

export interface RowGroupRequest {
  readonly fields: readonly Field[];
  readonly batch: Batch;
  readonly output: Uint8Array | undefined;
}

export interface EncodedRowGroup {
  readonly bytes: Uint8Array;
  readonly rows: number;
  /** With offsets from the start of `bytes`. */
  readonly columns: readonly WrittenColumn[];
}

/** A column's first rows show whether a dictionary is worth trying. */
const TRIAL_ROWS = 2048;
const MAX_TRIAL_DISTINCT = 0.8;
/** A dictionary is kept if its average entry serves this many rows. */
const MIN_REPEATS = 4;

/** Each column is one Snappy page, after a dictionary page if its values repeat. */
export function encodeRowGroup({ fields, batch, output }: RowGroupRequest): EncodedRowGroup {
  const pages = new Pages();
  const columns = fields.map((field, i) => encodeColumn(batch.columns[i], field, pages));
  const bytes = new Arena(output).allocate(Uint8Array, pages.size);
  let at = 0;
  for (const part of pages.parts) {
    bytes.set(part, at);
    at += part.length;
  }
  return { bytes, rows: batch.length, columns };
}

class Pages {
  readonly parts: Uint8Array[] = [];
  size = 0;
  uncompressedSize = 0;

  add(header: Omit<WrittenPageHeader, 'uncompressed_page_size' | 'compressed_page_size'>, parts: Uint8Array[]): void {
    const content = parts.length === 1 ? parts[0] : Buffer.concat(parts);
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

function encodeColumn(vector: Vector, field: Field, pages: Pages): WrittenColumn {
  const element = schemaElement(field);
  const { size: start, uncompressedSize: uncompressedStart } = pages;
  const present = withoutNulls(vector);
  const ranked = dictionaryOf(present, field.type);
  let values: Uint8Array[];
  if (ranked) {
    const entries = { num_values: ranked.values.length, encoding: 'PLAIN' } as const;
    pages.add({ type: 'DICTIONARY_PAGE', dictionary_page_header: entries }, [plainValues(ranked.values, element)]);
    const width = Math.max(1, 32 - Math.clz32(ranked.values.length - 1));
    values = [Uint8Array.of(width), packedHeader(present.length), packValues(ranked.codes, width)];
  } else values = [plainValues(present, element)];
  const dataStart = pages.size;
  const encoding = ranked ? 'RLE_DICTIONARY' : 'PLAIN';
  const header = {
    num_values: vector.length,
    encoding,
    definition_level_encoding: 'RLE',
    repetition_level_encoding: 'RLE',
  } as const;
  pages.add({ type: 'DATA_PAGE', data_page_header: header }, [definitionLevels(vector), ...values]);
  return {
    type: element.type as WrittenColumn['type'],
    encodings: ranked ? ['PLAIN', 'RLE', encoding] : ['PLAIN', 'RLE'],
    path_in_schema: [field.name],
    codec: 'SNAPPY',
    num_values: BigInt(vector.length),
    total_uncompressed_size: BigInt(pages.uncompressedSize - uncompressedStart),
    total_compressed_size: BigInt(pages.size - start),
    data_page_offset: BigInt(dataStart),
    dictionary_page_offset: ranked && BigInt(start),
    statistics: { null_count: BigInt(vector.length - present.length) },
  };
}

function withoutNulls(vector: Vector): Vector {
  const { nulls, length } = vector;
  if (!nulls) return vector;
  const rows = new Int32Array(length);
  let count = 0;
  for (let row = 0; row < length; row++) if (nulls[row] === 0) rows[count++] = row;
  return gatherVector({ ...vector, nulls: null }, rows, count);
}

function dictionaryOf(vector: Vector, type: SqlType): ReturnType<typeof rank> | undefined {
  // Ranking takes -0 for 0.
  if (isFloat(type) || type.kind === 'boolean' || vector.length === 0) return undefined;
  const trial = sliceVector(vector, 0, Math.min(vector.length, TRIAL_ROWS));
  if (vector.kind !== 'dictionary' && rank([trial]).values.length > trial.length * MAX_TRIAL_DISTINCT) return undefined;
  const ranked = rank([vector]);
  return ranked.values.length * MIN_REPEATS <= vector.length ? ranked : undefined;
}

function definitionLevels({ nulls, length }: Vector): Uint8Array {
  const runs = nulls ? [packedHeader(length), packValidity(nulls, length)] : [repeatedBit(1, length)];
  const levels = Buffer.concat([new Uint8Array(4), ...runs]);
  levels.writeUInt32LE(levels.length - 4);
  return levels;
}

function plainValues(vector: Vector, { type, type_length: size = 0 }: WrittenElement): Uint8Array {
  switch (type) {
    case 'BOOLEAN':
      return packBooleans(vector);
    case 'INT32':
    case 'INT64':
      return new Uint8Array(wordsFromIntegers(vector, type === 'INT32' ? 1 : 2).buffer);
    case 'FLOAT':
    case 'DOUBLE': {
      const values = (vector as NumberVector).values.subarray(0, vector.length);
      return new Uint8Array((type === 'FLOAT' ? new Float32Array(values) : new Float64Array(values)).buffer);
    }
    case 'FIXED_LEN_BYTE_ARRAY':
      return toBigEndian(new Uint8Array(wordsFromIntegers(vector, size / 4).buffer), size);
    default:
      return withLengths(vector);
  }
}

function toBigEndian(bytes: Uint8Array, size: number): Uint8Array {
  const reversed = new Uint8Array(bytes.length);
  for (let at = 0; at < bytes.length; at += size) {
    for (let i = 0; i < size; i++) reversed[at + i] = bytes[at + size - 1 - i];
  }
  return reversed;
}

/** From this length on, a native copy beats a loop. */
const LONG_TEXT = 256;

function withLengths(vector: Vector): Uint8Array {
  const { bytes, offsets, length } = plainBytes(vector);
  const out = new Uint8Array(offsets[length] - offsets[0] + 4 * length);
  const view = dataViewOf(out);
  const from = dataViewOf(bytes);
  for (let row = 0, at = 0; row < length; row++) {
    const size = offsets[row + 1] - offsets[row];
    view.setInt32(at, size, true);
    const words = size < LONG_TEXT ? size & ~3 : 0;
    for (let i = 0; i < words; i += 4) view.setInt32(at + 4 + i, from.getInt32(offsets[row] + i, true), true);
    copyBytes(bytes, offsets[row] + words, offsets[row + 1], out, at + 4 + words);
    at += 4 + size;
  }
  return out;
}
