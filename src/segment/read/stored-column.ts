import { bytesOf, copyBytes } from '../../core/bytes.js';
import { isFloat, isString, type SqlType } from '../../core/values/types.js';
import {
  type ArrayType,
  arrayTypeFor,
  type BytesVector,
  type CodeArray,
  type NumberArray,
  type Vector,
} from '../../core/vectors/vector.js';
import { toBytesVector } from '../../core/vectors/vector-builder.js';
import { type Allocate, allocateNew, concatVectors, gatherVector, vectorBytes } from '../../core/vectors/vector-ops.js';
import { Slot } from '../cache.js';
import { decodeNumbers, makeArray, pickInto } from '../encoding/decode-numbers.js';
import type { BytesLayout, NumberLayout } from '../encoding/layout.js';
import { StoredStrings } from '../encoding/stored-bytes.js';
import { decodeMessage, decodeOwnMessage } from '../files/message-pack.js';
import type { SealedFile } from '../files/sealed-file.js';
import { readWanted } from '../pool/kernels.js';
import { pageLength } from '../rows/pages.js';
import {
  type ColumnReader,
  type ColumnSummary,
  type Domain,
  type KeyTable,
  PAGE_ROWS,
  type RowTest,
  type ZoneMap,
} from '../segment.js';
import type { ColumnDescription, PageDescription } from '../segment-format.js';
import { testOfColumn, testOfKeys } from './column-test.js';

const ZEROS: NumberLayout = { kind: 'packed', word: 0, width: 0, base: 0, step: 1 };

/** The array for a column's numbers or codes. Null if its values are held as bytes. */
function arrayTypeOfColumn({ summary, dictionary }: ColumnDescription, type: SqlType): ArrayType | null {
  if (dictionary) return arrayTypeFor(0, summary.distinctCount - 1);
  if (isString(type)) return null;
  if (isFloat(type)) return Float64Array;
  const { min, max } = summary.bounds ?? { min: 0, max: 0 };
  return typeof min === 'number' && typeof max === 'number' ? arrayTypeFor(min, max) : null;
}

/** Where the stretch of `rows` that shares a page with `rows[start]` ends. */
function endOfPage(rows: Int32Array, start: number, count: number): number {
  const last = rows[start] | (PAGE_ROWS - 1);
  if (rows[count - 1] <= last) return count;
  let end = count - 1;
  for (let within = start; end - within > 1; ) {
    const middle = (within + end) >>> 1;
    if (rows[middle] <= last) within = middle;
    else end = middle;
  }
  return end;
}

export class StoredColumn implements ColumnReader {
  readonly summary: ColumnSummary;
  readonly file: SealedFile;
  readonly type: SqlType;
  readonly rows: number;
  readonly arrayType: ArrayType | null;
  private readonly id: number;
  private readonly description: ColumnDescription;
  private readonly pages: (PageDescription | undefined)[] = [];
  private readonly texts: (StoredStrings | undefined)[] = [];
  private readonly dictionarySlot = new Slot<BytesVector>();
  /** While any vector still uses an evicted dictionary, later ones must get that same object. */
  private lastDictionary: WeakRef<BytesVector> | undefined;
  private unpackedZones: readonly ZoneMap[] | undefined;

  constructor(file: SealedFile, id: number, description: ColumnDescription, type: SqlType, rows: number) {
    this.summary = description.summary;
    this.file = file;
    this.id = id;
    this.description = description;
    this.type = type;
    this.rows = rows;
    this.arrayType = arrayTypeOfColumn(description, type);
  }

  get zones(): readonly ZoneMap[] {
    this.unpackedZones ??= decodeMessage<ZoneMap[]>(this.description.zones);
    return this.unpackedZones;
  }

  get hasDictionary(): boolean {
    return this.description.dictionary !== null;
  }

  dictionary(): BytesVector | null {
    const layout = this.description.dictionary;
    if (!layout) return null;
    const cached = this.dictionarySlot.get();
    if (cached) return cached;
    const dictionary =
      this.lastDictionary?.deref() ??
      new StoredStrings(this.file, `${this.id}`, layout, this.summary.distinctCount).all(null, allocateNew);
    this.lastDictionary = new WeakRef(dictionary);
    return this.file.keep(this.dictionarySlot, dictionary, vectorBytes(dictionary));
  }

  descriptionOf(page: number): PageDescription {
    this.pages[page] ??= decodeOwnMessage<PageDescription>(this.description.pages[page]);
    return this.pages[page];
  }

  page(page: number, allocate = allocateNew): Vector {
    const { file, arrayType } = this;
    const length = pageLength(page, this.rows);
    const { values: layout, nulls: nullLayout } = this.descriptionOf(page);
    const nulls = nullLayout && decodeNumbers<Uint8Array>(file, nullLayout, length, Uint8Array, allocate);
    if (layout.kind === 'bytes') return this.textOf(page, layout).all(nulls, allocate);
    const vector = this.vectorOf(
      decodeNumbers(file, layout, length, arrayType ?? Float64Array, allocate),
      nulls,
      length,
    );
    return arrayType ? vector : toBytesVector(vector);
  }

  pick(rows: Int32Array, count: number, allocate = allocateNew): Vector {
    const { arrayType } = this;
    if (arrayType && count <= PAGE_ROWS) {
      const values = this.pickNumbers(rows, count, 'values', arrayType, allocate);
      return this.vectorOf(values, this.pickNulls(rows, count, allocate), count);
    }
    if (!arrayType && count > 0 && count <= PAGE_ROWS && endOfPage(rows, 0, count) === count)
      return this.pickBytes(rows.subarray(0, count), allocate);
    const parts: Vector[] = [];
    for (let start = 0, end = 0; start < count; start = end) {
      end = Math.min(endOfPage(rows, start, count), start + PAGE_ROWS);
      const some = rows.subarray(start, end);
      parts.push(arrayType ? this.pick(some, some.length) : this.pickBytes(some, allocateNew));
    }
    return arrayType ? concatVectors(parts, this.type) : toBytesVector(concatVectors(parts, this.type));
  }

  test(domain: Domain): RowTest | undefined {
    return this.arrayType ? testOfColumn(this, domain) : undefined;
  }

  testKeys(keys: KeyTable): RowTest | undefined {
    return this.arrayType && !this.hasDictionary && !isFloat(this.type) ? testOfKeys(this, keys) : undefined;
  }

  private textOf(page: number, layout: BytesLayout): StoredStrings {
    this.texts[page] ??= new StoredStrings(this.file, `${this.id}.${page}`, layout, pageLength(page, this.rows));
    return this.texts[page];
  }

  private vectorOf(values: NumberArray, nulls: Uint8Array | null, length: number): Vector {
    const dictionary = this.dictionary();
    if (dictionary) return { kind: 'dictionary', length, nulls, codes: values as CodeArray, dictionary };
    return { kind: 'number', length, nulls, values };
  }

  private pickNulls(rows: Int32Array, count: number, allocate: Allocate): Uint8Array | null {
    if (this.summary.nullCount === 0) return null;
    const nulls = this.pickNumbers<Uint8Array>(rows, count, 'nulls', Uint8Array, allocate);
    return nulls.includes(1) ? nulls : null;
  }

  /** A first pass lists the blocks that the pool lacks, so that they are read together. */
  private pickNumbers<A extends NumberArray>(
    rows: Int32Array,
    count: number,
    part: keyof PageDescription,
    type: ArrayType<A>,
    allocate: Allocate,
  ): A {
    const { file } = this;
    return makeArray(file.machine, type, count, allocate, (kind, out) => {
      const list = this.addressOf(rows, count);
      for (let waits = false; ; waits = true) {
        let isComplete = true;
        for (let start = 0, end = 0; start < count; start = end) {
          end = endOfPage(rows, start, count);
          const page = Math.floor(rows[start] / PAGE_ROWS);
          const layout = (this.descriptionOf(page)[part] ?? ZEROS) as NumberLayout;
          const picks = { rows: list + 4 * start, count: end - start, origin: page * PAGE_ROWS };
          const to = out + start * kind.bytes;
          if (!pickInto(file, layout, pageLength(page, this.rows), picks, kind, to, waits)) isComplete = false;
        }
        if (isComplete) return;
        file.machine.use(readWanted)();
      }
    });
  }

  /** The rows must all lie in one page. */
  private pickBytes(rows: Int32Array, allocate: Allocate): Vector {
    const page = Math.floor(rows[0] / PAGE_ROWS);
    const origin = page * PAGE_ROWS;
    const count = rows.length;
    const { values: layout } = this.descriptionOf(page);
    if (layout.kind !== 'bytes') {
      const places = rows.map((row) => row - origin);
      return gatherVector(this.page(page), places, count);
    }
    const nulls = this.pickNulls(rows, count, allocate);
    const text = this.textOf(page, layout);
    return this.file.machine.scratch.frame(() =>
      text.pick({ rows: this.addressOf(rows, count), count, origin }, nulls, allocate),
    );
  }

  /** Copies the rows to the scratch stack, unless kernels can read them where they are. */
  private addressOf(rows: Int32Array, count: number): number {
    const { machine } = this.file;
    if (machine.holds(rows)) return rows.byteOffset;
    const address = machine.scratch.push(4 * count);
    copyBytes(bytesOf(rows), 0, 4 * count, machine.bytes, address);
    return address;
  }
}
