import { perArrayKind } from '../../../core/array-kernels.js';
import { numberRange } from '../../../core/number-range.js';
import { withDictionary } from '../../../core/rank.js';
import type { Task } from '../../../core/tasks.js';
import { isExact, TEXT } from '../../../core/types.js';
import type { NumberArray, NumberVector, Vector } from '../../../core/vector.js';
import { type Allocate, constantVector, vectorBytes } from '../../../core/vector-ops.js';
import { dictionaryLayout, type Layout } from '../../compile/layout.js';
import { affordableBits, type KeyBits } from '../key-bits.js';
import { Arenas } from '../memory/arena.js';
import type { Scheduler } from '../pipeline/scheduler.js';
import { concatColumn, type Relation } from '../relation.js';
import { hashRows, linkTable, type UnlinkedTable } from './link-chains.js';

/** An array with a slot for each possible key is used if it has at most this many slots a row. */
const DIRECT_SLOTS_PER_ROW = 4;
const ALWAYS_DIRECT_SLOTS = 1 << 14;

/** A small table's text is given a dictionary if its rows will be repeated often, so that only codes are copied. */
const MAX_CODED_ROWS = 4096;
const MAX_CODED_BYTES = 1 << 17;
const MIN_USES_TO_CODE = 64;

export interface BuildKey {
  /** Its place among the relation's columns. */
  readonly column: number;
  readonly nullsMatch: boolean;
}

export interface BuildRequest {
  readonly arena: number;
  readonly relation: Relation;
  readonly keys: readonly BuildKey[];
  readonly expectedProbeRows: number;
  /** Only whether a key exists matters: not which rows have it, nor how many. */
  readonly existenceOnly: boolean;
  /** None of the rows' columns is read, so only repeats of a key would make the chains matter. */
  readonly keysOnly: boolean;
  /** Adds a row of NULLs, for probe rows that an outer join keeps without a match. */
  readonly padded: boolean;
  readonly wantsFilters: boolean;
}

/** A chain of rows for each key, and no `next` if no key repeats. Entries are row numbers from 1; 0 ends a chain. */
export type Chains = { readonly heads: Int32Array; readonly next: Int32Array | null } & (
  | { readonly kind: 'direct'; readonly min: number; readonly max: number }
  | { readonly kind: 'hashed' }
);

/** A join's build side, in shared memory. */
export interface JoinTable {
  /** Not counting the row of padding, which comes last. */
  readonly length: number;
  readonly columns: readonly Vector[];
  readonly layouts: readonly Layout[];
  /** `nullsMatch` is kept only if some row has a NULL there. */
  readonly keys: readonly BuildKey[];
  /** For each key that is an integer within a modest range. */
  readonly keyBits: readonly (KeyBits | null)[];
  /** About how many rows a probe that matches finds. */
  readonly rowsPerKey: number;
  /** Null if the one key's bits say all that the probe needs. */
  readonly chains: Chains | null;
  /** A bit for the hash of each row's keys, unless the one key has exact bits. */
  readonly hashBits: { readonly words: Int32Array; readonly shift: number } | null;
}

/** Nanoseconds to copy a value of the build side, and to hash a row or put it in an array. */
const COPY_COST = 1;
const INSERT_COST = 6;

export async function buildJoinTable(scheduler: Scheduler, request: BuildRequest): Promise<JoinTable> {
  const { length, layouts } = request.relation;
  const [table] = await scheduler.runTasks(
    layOutJoinTable,
    [request],
    length * (INSERT_COST + COPY_COST * layouts.length),
  );
  return 'hashes' in table ? linkTable(scheduler, table) : table;
}

export const layOutJoinTable: Task<BuildRequest, JoinTable | UnlinkedTable> = {
  name: 'query.join-build',
  run(request, context): JoinTable | UnlinkedTable {
    const { length } = request.relation;
    const allocate = context.local(Arenas).get(request.arena).allocator('a join');
    const { columns, layouts } = buildColumns(request, allocate);
    const keys = request.keys.map(({ column, nullsMatch }) => ({
      column,
      nullsMatch: nullsMatch && (columns[column].nulls?.subarray(0, length).includes(1) ?? false),
    }));
    const affordable = affordableBits(length + request.expectedProbeRows / 4);
    const keyBits = keys.map(({ column, nullsMatch }) => {
      const vector = columns[column];
      const usable = vector.kind === 'number' && isExact(layouts[column].type) && !nullsMatch;
      return usable ? keyBitsOf({ ...vector, length }, affordable, allocate) : null;
    });
    const table = { length, columns, layouts, keys, keyBits, hashBits: null, rowsPerKey: 1 };
    const bits = keys.length === 1 ? keyBits[0] : null;
    if (bits && (request.existenceOnly || (request.keysOnly && bits.count === length)))
      return { ...table, chains: null };
    if (bits && bits.max - bits.min < ALWAYS_DIRECT_SLOTS + DIRECT_SLOTS_PER_ROW * length) {
      return {
        ...table,
        rowsPerKey: Math.max(length / (bits.count || 1), 1),
        chains: directChains(columns[keys[0].column] as NumberVector, length, bits, allocate),
      };
    }
    return hashRows(table, request.wantsFilters && !bits && keys.length > 0, allocate);
  },
};

/** A table that can tell only whether it has a key. */
export function tableOfKeys(bits: KeyBits): JoinTable {
  const keys = [{ column: 0, nullsMatch: false }];
  return {
    length: bits.count,
    columns: [],
    layouts: [],
    keys,
    keyBits: [bits],
    rowsPerKey: 1,
    chains: null,
    hashBits: null,
  };
}

function buildColumns(
  { relation, padded, expectedProbeRows }: BuildRequest,
  allocate: Allocate,
): Pick<JoinTable, 'columns' | 'layouts'> {
  const isRepeated = relation.length <= MAX_CODED_ROWS && relation.length * MIN_USES_TO_CODE < expectedProbeRows;
  const columns = relation.layouts.map(({ type, dictionary }, i) => {
    // A constant of text is a code, which a dictionary of wide integers needs too.
    const padding = padded ? [constantVector(null, dictionary ? TEXT : type, 1)] : [];
    const vector = concatColumn(relation, i, allocate, ...padding);
    return isRepeated && type.kind === 'text' && !dictionary && vectorBytes(vector) <= MAX_CODED_BYTES
      ? withDictionary(vector)
      : vector;
  });
  const layouts = relation.layouts.map((layout, i): Layout => {
    const vector = columns[i];
    const nullable = layout.nullable || padded;
    const isCoded = layout.type.kind === 'text' && vector.kind === 'dictionary' && vector.dictionary.length > 0;
    return isCoded ? dictionaryLayout(layout.type, nullable, vector.dictionary) : { ...layout, nullable };
  });
  return { columns, layouts };
}

const setBits = perArrayKind(
  (values: NumberArray, nulls: Uint8Array | null, length: number, min: number, words: Int32Array): number => {
    let distinct = 0;
    for (let row = 0; row < length; row++) {
      if (nulls !== null && nulls[row] !== 0) continue;
      const bit = (values[row] - min) | 0;
      const word = words[bit >>> 5];
      distinct += (~word >>> bit) & 1;
      words[bit >>> 5] = word | (1 << bit);
    }
    return distinct;
  },
);

function keyBitsOf(vector: NumberVector, affordable: number, allocate: Allocate): KeyBits | null {
  const range = numberRange([vector]);
  const { min, max } = range.min <= range.max ? range : { min: 0, max: 0 };
  if (max - min >= affordable) return null;
  const words = allocate(Int32Array, ((max - min) >>> 5) + 1).fill(0);
  return { min, max, words, count: setBits(vector.values)(vector.values, vector.nulls, vector.length, min, words) };
}

/** Going backwards leaves each chain in row order. */
const linkDirect = perArrayKind(
  (
    values: NumberArray,
    nulls: Uint8Array | null,
    length: number,
    min: number,
    heads: Int32Array,
    next: Int32Array | null,
  ): void => {
    for (let row = length - 1; row >= 0; row--) {
      if (nulls !== null && nulls[row] !== 0) continue;
      const slot = (values[row] - min) | 0;
      if (next !== null) next[row] = heads[slot];
      heads[slot] = row + 1;
    }
  },
);

function directChains(
  { values, nulls }: NumberVector,
  length: number,
  { min, max, count }: KeyBits,
  allocate: Allocate,
): Chains {
  const heads = allocate(Int32Array, max - min + 1).fill(0);
  const next = count === length ? null : allocate(Int32Array, length);
  linkDirect(values)(values, nulls, length, min, heads, next);
  return { kind: 'direct', min, max, heads, next };
}
