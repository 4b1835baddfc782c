import type { SqlType } from '../../core/values/types.js';
import { forEachByteStretch } from '../../core/vectors/byte-stretches.js';
import { countFlags } from '../../core/vectors/flags.js';
import type { BytesVector, Vector } from '../../core/vectors/vector.js';
import { BytesEncoder } from '../encoding/bytes-codec.js';
import { encodeFlags } from '../encoding/encode-numbers.js';
import { encodeMessage } from '../files/message-pack.js';
import type { SealedWriter } from '../files/sealed-writer.js';
import type { ZoneMap } from '../segment.js';
import type { ColumnDescription, PageDescription } from '../segment-format.js';
import { EMPTY_SPREAD, joinSpreads, type Spread, stretchSpread, zoneMap } from '../zone-maps.js';
import { DistinctSketch } from './distinct-sketch.js';

/** Turns one column's vectors into pages. */
export interface ColumnWriter {
  /** About how much memory is held until `finish`, for the sake of a dictionary. */
  readonly dictionaryBytes: number;
  /** Frees that memory, and stores the values without a dictionary. */
  dropDictionary(): void;
  /** Copies rows, which all belong to the current page. */
  append(vector: Vector): void;
  /** The page has at least one row. */
  endPage(): void;
  /** Follows the last `endPage`. */
  finish(): ColumnDescription;
}

/** The pages of one column that are written so far, and what is known of their values. */
export class ColumnPages {
  readonly sketch = new DistinctSketch();
  readonly type: SqlType;
  private readonly out: SealedWriter;
  private readonly pages: Uint8Array[] = [];
  private readonly zones: ZoneMap[] = [];
  private readonly bytes = new BytesEncoder();
  /** The spread of the rows in `bytes`. Undefined while it holds none. */
  private bytesSpread: Spread | undefined;
  private spread = EMPTY_SPREAD;
  private rows = 0;
  private nullCount = 0;
  private storedBytes = 0;

  constructor(out: SealedWriter, type: SqlType) {
    this.out = out;
    this.type = type;
  }

  get isEmpty(): boolean {
    return this.rows === 0;
  }

  add(
    rows: number,
    nulls: Uint8Array | null,
    spread: Spread,
    encode: (out: SealedWriter) => PageDescription['values'],
  ): void {
    const page = this.store(
      (out): PageDescription => ({ values: encode(out), nulls: nulls && encodeFlags(out, nulls, rows) }),
    );
    const nullCount = nulls ? countFlags(nulls, rows) : 0;
    this.spread = this.isEmpty ? spread : joinSpreads(this.spread, spread);
    this.pages.push(encodeMessage(page));
    this.zones.push(zoneMap(spread.bounds, nullCount));
    this.rows += rows;
    this.nullCount += nullCount;
  }

  /** Adds rows to a page of byte strings, which `endBytesPage` stores. */
  appendBytes(vector: BytesVector): void {
    forEachByteStretch(vector, (stretch) => {
      const spread = stretchSpread(stretch, this.type);
      this.bytesSpread = this.bytesSpread ? joinSpreads(this.bytesSpread, spread) : spread;
      this.sketch.addBytes(stretch);
    });
    this.bytes.append(vector);
  }

  endBytesPage(rows: number, nulls: Uint8Array | null): void {
    this.add(rows, nulls, this.bytesSpread ?? EMPTY_SPREAD, (out) => this.bytes.finish(out));
    this.bytesSpread = undefined;
  }

  /** Given the dictionary, if the pages hold positions in one. */
  finish(values?: BytesVector): ColumnDescription {
    if (values) this.bytes.append(values);
    const dictionary = values ? this.store((out) => this.bytes.finish(out)) : null;
    const { rows, nullCount, storedBytes } = this;
    const order = nullCount > 0 ? 'none' : this.spread.order;
    const distinctCount =
      values?.length ?? (order === 'strict' ? rows : Math.min(this.sketch.estimate(), rows - nullCount));
    const summary = { ...zoneMap(this.spread.bounds, nullCount), distinctCount, order, storedBytes };
    return { summary, zones: encodeMessage(this.zones), pages: this.pages, dictionary };
  }

  private store<T>(encode: (out: SealedWriter) => T): T {
    const before = this.out.size;
    const layout = encode(this.out);
    this.storedBytes += this.out.size - before;
    return layout;
  }
}
