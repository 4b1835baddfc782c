// A result in column form, for the front end that puts each value in a message. The package does not export this.
import { copyViewed, dataViewOf } from '../../core/bytes.js';
import { parseValue, spellElement } from '../../core/values/text-values.js';
import { type TimeZone, timeZone, UTC } from '../../core/values/time-zones.js';
import { type SqlType, scaleOf } from '../../core/values/types.js';
import type { Scalar } from '../../core/values/values.js';
import {
  type CodeArray,
  type NumberArray,
  type NumberVector,
  type Vector,
  valueAt,
} from '../../core/vectors/vector.js';
import { vectorOf } from '../../core/vectors/vector-builder.js';
import { wordsFromIntegers } from '../../formats/binary/integers.js';
import { spellDoubles, writeSpelled } from '../../formats/write/spell-doubles.js';
import { Kind, kindOf, NO_NUMBERS, NO_TEXT, NO_WORDS } from '../../formats/write/value-kinds.js';
import { writeAscii, writeLong, writeNumber } from '../../formats/write/value-writers.js';
import { typeSpelled } from '../values/typed-value.js';
import { type Cursor, READ_COLUMNS } from './cursor.js';

/** The longest number or timestamp, and what its writer may put past its end. */
const MAX_NUMBER_BYTES = 64;

/** Values are spelled as PostgreSQL sends them, so a boolean is `t` or `f`. Only `isNull` takes a row that is NULL. */
export class ResultColumn {
  readonly type: SqlType;
  private readonly vector: Vector;
  private readonly zone: TimeZone;
  private readonly kind: Kind;
  private readonly scale: number;
  private readonly nulls: Uint8Array | null;
  private readonly numbers: NumberArray = NO_NUMBERS;
  private readonly codes: CodeArray | null = null;
  private readonly offsets: Int32Array = NO_WORDS;
  /** The two words of each 64-bit value. */
  private readonly words: Int32Array = NO_WORDS;
  private readonly bytes: DataView = NO_TEXT;
  /** Made when the first double is wanted as text. */
  private spelled: Int32Array | undefined;

  constructor(vector: Vector, type: SqlType, zone: TimeZone) {
    this.type = type;
    this.vector = vector;
    this.zone = zone;
    this.scale = scaleOf(type);
    this.nulls = vector.nulls;
    const kind = kindOf(vector, type, zone === UTC || type.kind !== 'timestamptz');
    this.kind = kind === Kind.json ? Kind.text : kind;
    if (vector.kind === 'number') this.numbers = vector.values;
    else if (this.kind === Kind.long) this.words = wordsFromIntegers(vector, 2);
    else if (this.kind === Kind.text) {
      const { offsets, bytes } = vector.kind === 'bytes' ? vector : vector.dictionary;
      this.offsets = offsets;
      this.bytes = dataViewOf(bytes);
      if (vector.kind === 'dictionary') this.codes = vector.codes;
    }
  }

  /** A column of one value, given as text. The type is spelled as in SQL. */
  static of(text: string | null, spelledType: string, zoneName: string): ResultColumn {
    const [type, zone] = [typeSpelled(spelledType), timeZone(zoneName)];
    return new ResultColumn(vectorOf([text === null ? null : parseValue(text, type, zone)], type), type, zone);
  }

  isNull(row: number): boolean {
    return this.nulls !== null && this.nulls[row] !== 0;
  }

  value(row: number): Scalar {
    return this.numbers === NO_NUMBERS ? (valueAt(this.vector, row, this.type) as Scalar) : this.numbers[row];
  }

  text(row: number): string {
    return spellElement(this.value(row), this.type, this.zone) as string;
  }

  /** The room that `writeText` needs. */
  mostBytes(row: number): number {
    if (this.kind !== Kind.text) return MAX_NUMBER_BYTES;
    const entry = this.codes === null ? row : this.codes[row];
    return this.offsets[entry + 1] - this.offsets[entry];
  }

  /** Writes `text(row)` with no string made, and returns its end. Returns -1 for a value that needs the string. */
  writeText(row: number, out: DataView, at: number): number {
    const { kind, offsets } = this;
    if (kind === Kind.text) {
      const entry = this.codes === null ? row : this.codes[row];
      copyViewed(this.bytes, offsets[entry], offsets[entry + 1], out, at);
      return at + offsets[entry + 1] - offsets[entry];
    }
    if (kind === Kind.other) return -1;
    if (kind === Kind.long) return writeLong(this.words[2 * row], this.words[2 * row + 1], this.scale, out, at);
    if (kind === Kind.boolean) return writeAscii(this.numbers[row] ? 't' : 'f', out, at);
    if (kind !== Kind.double) return writeNumber(kind, this.numbers[row], this.scale, out, at);
    this.spelled ??= spellDoubles(this.vector as NumberVector);
    return writeSpelled(this.spelled, row, out, at);
  }
}

/** Rows `start` up to `start + length` of the columns. */
export interface ResultRows {
  readonly columns: readonly ResultColumn[];
  readonly start: number;
  readonly length: number;
}

export const NO_ROWS: ResultRows = { columns: [], start: 0, length: 0 };

/** Starts to read a cursor. Each call of the result gives some more rows, and none only at the end. */
export function rowReader(cursor: Cursor): () => Promise<ResultRows> {
  const { fields, zone, batches } = cursor[READ_COLUMNS]();
  return async () => {
    const next = await batches.next();
    if (next.done) return NO_ROWS;
    const { columns, length } = next.value;
    return { columns: columns.map((vector, at) => new ResultColumn(vector, fields[at].type, zone)), start: 0, length };
  };
}
