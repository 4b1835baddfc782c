import type { SchemaElement } from 'hyparquet';
import type { SqlType } from '../../core/values/types.js';
import type { Vector } from '../../core/vectors/vector.js';
import { allocateNew } from '../../core/vectors/vector-ops.js';
import { callKernel } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { INTS } from '../../core/wasm/number-kernels.js';
import { forRange, local } from '../../core/wasm/statements.js';
import { type Json, leafJson } from '../binary/nested-json.js';
import type { FileType } from '../binary/read-as.js';
import { splitByteArray } from './byte-arrays.js';
import { HybridReader } from './hybrid.js';
import { chunkPages, type OpenChunk, type StoredPage } from './pages.js';
import { storedValues } from './read-page.js';
import { leafType } from './schema.js';
import { decodeValues } from './values.js';

/**
 * How deep a place in a schema lies. `definition` counts the fields down to it that may be absent or empty, and
 * `repetition` those that repeat.
 */
export interface Levels {
  readonly definition: number;
  readonly repetition: number;
}

/** A page can hold millions of entries, so they are decoded this many at a time. */
const RUN_ENTRIES = 16_384;

export interface EntryRun {
  readonly definitions: Int32Array;
  readonly repetitions: Int32Array;
  /** Of the entries that have one. They are decoded only if asked for, which must be before the next run is. */
  values(): Vector;
}

/**
 * A cursor over the entries of one innermost field of a nested column. There is an entry for each value, and one for
 * each NULL or empty list on the way down to it.
 */
export class LeafCursor {
  private readonly declared: FileType;
  private readonly whole: SqlType;
  private readonly deepest: Levels;
  private readonly runs: Iterator<EntryRun, void>;
  /** Undefined past the last entry. */
  private run: EntryRun | undefined;
  private spell: ((nth: number) => Json) | undefined;
  private entry = 0;
  private valuesPassed = 0;

  constructor(open: OpenChunk, element: SchemaElement, deepest: Levels, whole: SqlType) {
    this.declared = leafType(element) as FileType;
    this.whole = whole;
    this.deepest = deepest;
    this.runs = runsOfChunk(open, element, deepest);
    this.nextRun();
  }

  /** How many of the fields that may be absent are there. */
  get definition(): number {
    return this.current.definitions[this.entry];
  }

  /** The depth of the list that this entry continues, or 0 if it starts a row. */
  get repetition(): number {
    return this.run?.repetitions[this.entry] ?? 0;
  }

  takeValue(): Json {
    if (this.definition !== this.deepest.definition) throw new RangeError('the fields of a nested value disagree');
    this.spell ??= leafJson(this.declared, this.whole, () => this.current.values());
    const json = this.spell(this.valuesPassed);
    this.advance();
    return json;
  }

  advance(): void {
    if (this.definition === this.deepest.definition) this.valuesPassed++;
    if (++this.entry === this.current.definitions.length) this.nextRun();
  }

  skipRow(): void {
    do this.advance();
    while (this.repetition > 0);
  }

  private get current(): EntryRun {
    if (!this.run) throw new RangeError('a column has fewer rows than its row group');
    return this.run;
  }

  private nextRun(): void {
    this.run = this.runs.next().value ?? undefined;
    this.spell = undefined;
    this.entry = 0;
    this.valuesPassed = 0;
  }
}

/** `deepest` has the levels of `element`. */
export function* runsOfChunk(open: OpenChunk, element: SchemaElement, deepest: Levels): Generator<EntryRun, void> {
  let dictionary: Vector | undefined;
  let entriesLeft = open.chunk.values;
  for (const page of chunkPages(open)) {
    const { dictionary_page_header: words, data_page_header: v1, data_page_header_v2: v2 } = page.header;
    if (words) dictionary = decodeValues(page.read().content, 'PLAIN', words.num_values, element);
    const count = (v1 ?? v2)?.num_values ?? 0;
    if (!(count >= 0 && count <= entriesLeft)) throw new RangeError('a page has more values than its column');
    if (count > 0) yield* runsOfPage(page, count, dictionary, element, deepest);
    entriesLeft -= count;
    if (entriesLeft === 0) return;
  }
}

const countLevel = new Kernel('countLevel', ['i32', 'i32', 'i32'], 'i32', (count, levels, level) => {
  const total = local(0);
  forRange(0, count, 1, (entry) => total.set(total.add(INTS.get(levels, entry).eq(level))));
  return total;
});

function* runsOfPage(
  page: StoredPage,
  count: number,
  dictionary: Vector | undefined,
  element: SchemaElement,
  deepest: Levels,
): Generator<EntryRun, void> {
  const { encoding = 'PLAIN' } = page.header.data_page_header ?? page.header.data_page_header_v2 ?? {};
  const { repetitions, definitions, content } = splitPage(page, deepest);
  const present = (levels: Int32Array): number => callKernel(countLevel, levels.length, levels, deepest.definition);
  const stored = (): number => present(levelReader(definitions, deepest.definition).read(new Int32Array(count)));
  const values = storedValues(content, encoding, element, dictionary, stored);
  const repetitionReader = levelReader(repetitions, deepest.repetition);
  const definitionReader = levelReader(definitions, deepest.definition);
  for (let start = 0; start < count; start += RUN_ENTRIES) {
    const length = Math.min(RUN_ENTRIES, count - start);
    const levels = definitionReader.read(new Int32Array(length));
    let decoded: Vector | undefined;
    yield {
      definitions: levels,
      repetitions: repetitionReader.read(new Int32Array(length)),
      values(): Vector {
        decoded ??= values.read(present(levels), allocateNew);
        return decoded;
      },
    };
    if (!decoded) values.skip(present(levels));
  }
}

function levelReader(bytes: Uint8Array, deepest: number): HybridReader {
  return new HybridReader(bytes, 32 - Math.clz32(deepest));
}

/** In version 1 the levels come before the values, each kind after its length, unless they can only be 0. */
function splitPage(page: StoredPage, deepest: Levels): Record<'repetitions' | 'definitions' | 'content', Uint8Array> {
  const parts = page.read();
  if (page.header.data_page_header_v2) return parts;
  const split = (level: number, bytes: Uint8Array): Uint8Array[] =>
    level === 0 ? [new Uint8Array(0), bytes] : splitByteArray(bytes);
  const [repetitions, rest] = split(deepest.repetition, parts.content);
  const [definitions, content] = split(deepest.definition, rest);
  return { repetitions, definitions, content };
}
