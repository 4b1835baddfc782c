import { BitloomError } from '../../core/errors.js';
import { rankInterned } from '../../core/sorting/rank.js';
import { sum } from '../../core/sum.js';
import { ByteInterner } from '../../core/vectors/byte-interner.js';
import { isNullAt } from '../../core/vectors/byte-stretches.js';
import {
  arrayTypeFor,
  type BytesVector,
  type CodeArray,
  type DictionaryVector,
  type Vector,
} from '../../core/vectors/vector.js';
import { expandDictionary, plainBytes, totalLength } from '../../core/vectors/vector-ops.js';
import { callKernel, filled, updated, withKernelArrays } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { BYTES, byItems, INTS } from '../../core/wasm/number-kernels.js';
import { forRange } from '../../core/wasm/statements.js';
import type { I32 } from '../../core/wasm/values.js';
import { encodeIntegers } from '../encoding/encode-numbers.js';
import { profileNumbers } from '../encoding/number-profile.js';
import { withInts } from '../encoding/scratch.js';
import { fillNullRows, PageBuffers, PendingRows } from '../read/page-buffers.js';
import { MAX_VALUE_BYTES } from '../segment.js';
import type { ColumnDescription } from '../segment-format.js';
import { boundsAt, EMPTY_SPREAD, numberSpread } from '../zone-maps.js';
import type { ColumnPages, ColumnWriter } from './column-pages.js';

/** Past this many values, a dictionary is kept only while they repeat, so that unique ones are given up early. */
const TRIAL_VALUES = 1 << 16;
const MAX_DICTIONARY_VALUES = 1 << 18;

/** Reading any row loads the whole dictionary. */
const MAX_DICTIONARY_BYTES = 8 << 20;

/** A dictionary pays only if the average value occurs this often. */
const MIN_REPEATS = 2;

/** What an interner takes for each value besides its bytes: an offset, and slots in a hash table. */
const ENTRY_BYTES = 24;

/** A page whose codes are in order of first sight: their final order is known only when the segment ends. */
type DraftPage = Pick<DictionaryVector, 'length' | 'nulls' | 'codes'>;

const buffers = new PageBuffers<Int32Array>(Int32Array);

/** Writes text or wide integers: with a dictionary while the values are few, and as compressed bytes if they prove many. */
export class BytesWriter implements ColumnWriter {
  private readonly pages: ColumnPages;
  private readonly rows = new PendingRows();
  /** Null once the dictionary is given up. */
  private interner: ByteInterner | null;
  private codes = buffers.empty;
  private drafts: DraftPage[] = [];

  constructor(pages: ColumnPages) {
    this.pages = pages;
    // A dictionary serves all of a column's pages or none.
    this.interner = pages.isEmpty ? new ByteInterner() : null;
  }

  get dictionaryBytes(): number {
    const { interner, drafts } = this;
    if (!interner) return 0;
    const draftBytes = sum(drafts, ({ codes, nulls }) => codes.byteLength + (nulls?.length ?? 0));
    return interner.byteLength + interner.size * ENTRY_BYTES + draftBytes;
  }

  append(vector: Vector): void {
    const { interner } = this;
    checkValueSizes(vector);
    if (interner) this.intern(interner, vector);
    else this.pages.appendBytes(plainBytes(vector));
    this.rows.append(vector);
    if (interner && !this.isPromising(interner)) this.dropDictionary();
  }

  private isPromising({ size, byteLength }: ByteInterner): boolean {
    if (size > MAX_DICTIONARY_VALUES || byteLength > MAX_DICTIONARY_BYTES) return false;
    return size <= TRIAL_VALUES || size * MIN_REPEATS <= totalLength(this.drafts) + this.rows.length;
  }

  endPage(): void {
    if (this.interner) this.drafts.push(this.draft(this.interner));
    else this.pages.endBytesPage(this.rows.length, this.rows.flags());
    this.rows.clear();
  }

  finish(): ColumnDescription {
    const { interner } = this;
    if (!interner) return this.pages.finish();
    const rows = totalLength(this.drafts);
    if (interner.size === 0 || interner.size * MIN_REPEATS > rows) {
      this.dropDictionary();
      return this.pages.finish();
    }
    const { values, codes } = rankInterned(interner);
    for (const draft of this.drafts) this.addCodes(draft, codes, values);
    this.codes = buffers.release(this.codes);
    return this.pages.finish(values);
  }

  private intern(interner: ByteInterner, vector: Vector): void {
    const at = this.rows.length;
    this.codes = buffers.grow(this.codes, at + vector.length);
    if (vector.kind === 'dictionary' && vector.dictionary.length <= vector.length) {
      internByEntry(interner, vector, this.codes.subarray(at));
    } else interner.internAll(plainBytes(vector), this.codes, at);
  }

  /** The current page, in as little memory as it can take. */
  private draft(interner: ByteInterner): DraftPage {
    const { length } = this.rows;
    const nulls = this.rows.flags();
    fillNullRows(this.codes, nulls, length);
    const codes = new (arrayTypeFor(0, interner.size))(length) as CodeArray;
    codes.set(this.codes.subarray(0, length));
    return { length, nulls, codes };
  }

  dropDictionary(): void {
    const { interner } = this;
    if (!interner) return;
    const dictionary = interner.values();
    const expand = (draft: DraftPage): BytesVector => expandDictionary({ kind: 'dictionary', dictionary, ...draft });
    for (const draft of this.drafts) {
      this.pages.appendBytes(expand(draft));
      this.pages.endBytesPage(draft.length, draft.nulls);
    }
    this.pages.appendBytes(expand(this.draft(interner)));
    this.interner = null;
    this.drafts = [];
    this.codes = buffers.release(this.codes);
  }

  private addCodes({ length, nulls, codes }: DraftPage, places: Int32Array, dictionary: BytesVector): void {
    withInts(length, (values) => {
      callKernel(translate(codes), length, codes, places, filled(values));
      const profile = profileNumbers(values, length);
      const allNull = nulls !== null && !nulls.subarray(0, length).includes(0);
      const bounds = boundsAt(dictionary, profile.min, profile.max, this.pages.type);
      const spread = allNull ? EMPTY_SPREAD : { ...numberSpread(profile, length), bounds };
      this.pages.add(length, nulls, spread, (out) => encodeIntegers(out, values, length, profile));
    });
  }
}

/** Gives each code's number in `table`. */
const translate = byItems(
  (items) =>
    new Kernel(`translate_${items.name}`, ['i32', 'i32', 'i32', 'i32'], null, (count, codes, table, to) =>
      forRange(0, count, 1, (row) => INTS.set(to, row, INTS.get(table, items.get(codes, row) as I32))),
    ),
);

/** NULLs fall at random, so this takes no branch on them: such a row marks the spare entry that comes first. */
const markUsed = byItems(
  (items) =>
    new Kernel(`markUsed_${items.name}`, ['i32', 'i32', 'i32', 'i32'], null, (count, codes, nulls, unused) =>
      forRange(0, count, 1, (row) =>
        BYTES.set(unused, (items.get(codes, row) as I32).add(1).and(isNullAt(nulls, row).sub(1)), 0),
      ),
    ),
);

/** Looks each entry of the vector's dictionary up once, and only if a row uses it. The entries may be in any order. */
function internByEntry(interner: ByteInterner, vector: DictionaryVector, out: Int32Array): void {
  const { dictionary, length, nulls } = vector;
  withKernelArrays(currentMachine(), (arrays) => {
    const codes = arrays.addressOf(vector.codes.subarray(0, length));
    const unused = new Uint8Array(1 + dictionary.length).fill(1);
    callKernel(markUsed(vector.codes), length, codes, nulls?.subarray(0, length) ?? null, updated(unused));
    const known = new Int32Array(dictionary.length);
    interner.internAll({ ...dictionary, nulls: unused.subarray(1) }, known, 0);
    callKernel(translate(vector.codes), length, codes, known, filled(out.subarray(0, length)));
  });
}

function checkValueSizes(vector: Vector): void {
  if (vector.kind === 'number') return;
  const { offsets, length } = vector.kind === 'dictionary' ? vector.dictionary : vector;
  if (offsets[length] - offsets[0] <= MAX_VALUE_BYTES) return;
  for (let row = 0; row < vector.length; row++) {
    if (vector.nulls?.[row]) continue;
    const entry = vector.kind === 'dictionary' ? vector.codes[row] : row;
    const size = offsets[entry + 1] - offsets[entry];
    if (size > MAX_VALUE_BYTES) {
      const message = `a text value of ${size} bytes is over the limit of ${MAX_VALUE_BYTES / 2 ** 20} MiB`;
      throw new BitloomError('limit', message, { sqlState: '54000' });
    }
  }
}
