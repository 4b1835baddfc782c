import { withDictionary } from '../../../core/sorting/rank.js';
import type { Task } from '../../../core/threads/tasks.js';
import { isExact, isString, TEXT } from '../../../core/values/types.js';
import type { BytesVector, NumberVector, Vector } from '../../../core/vectors/vector.js';
import { type Allocate, constantVector, vectorBytes } from '../../../core/vectors/vector-ops.js';
import type { HashBits } from '../../compile/expressions/write-hash.js';
import { dictionaryLayout, heldBounds, type Layout } from '../../compile/layout.js';
import { affordableBits, type KeyBits } from '../key-bits.js';
import { Arenas } from '../memory/arena.js';
import type { Scheduler } from '../pipeline/scheduler.js';
import { concatColumn, type Relation } from '../relation.js';
import { type DirectChains, directChains, keyBitsOf } from './direct-chains.js';
import { hashBuildRows, linkTable, type UnlinkedTable } from './link-chains.js';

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
  /** The probe's one key will have the same table-wide dictionary, if this side's has one. */
  readonly byCode: boolean;
  readonly expectedProbeRows: number;
  /** Only whether a key exists matters: not which rows have it, nor how many. */
  readonly existenceOnly: boolean;
  /** The join outputs none of the build side's columns, so it needs no chains unless a key repeats. */
  readonly keysOnly: boolean;
  /** Adds a row of NULLs, for probe rows that an outer join keeps without a match. */
  readonly padded: boolean;
  readonly wantsFilters: boolean;
}

/** A chain of rows for each key, and no `next` if no key repeats. Entries are row numbers from 1; 0 ends a chain. */
export type Chains =
  DirectChains | { readonly kind: 'hashed'; readonly heads: Int32Array; readonly next: Int32Array | null };

/** A join's build side, in shared memory. */
export interface JoinTable {
  /** Not counting the row of padding, which comes last. */
  readonly length: number;
  readonly columns: readonly Vector[];
  readonly layouts: readonly Layout[];
  /** `nullsMatch` is kept only if some row has a NULL there. */
  readonly keys: readonly BuildKey[];
  /** For each key that is an integer, or is joined by its code, within a modest range. */
  readonly keyBits: readonly (KeyBits | null)[];
  /** About how many rows a probe that matches finds. */
  readonly rowsPerKey: number;
  /** Null if there is one key and `keyBits` tells the probe all that it needs. */
  readonly chains: Chains | null;
  /** A one-hash Bloom filter of the rows' keys. Absent if there is one key and it has `keyBits`. */
  readonly hashBits: HashBits | null;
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
    const affordable = affordableBits(length + request.expectedProbeRows / 2);
    const numbered = keys.map(({ column, nullsMatch }) =>
      nullsMatch ? undefined : asIntegers(columns[column], request.relation.layouts[column], request),
    );
    const keyBits = numbered.map((key, i) => {
      const layout = layouts[keys[i].column];
      const known = key?.dictionary ? heldBounds(layout) : layout;
      const bits = key && keyBitsOf(key.integers, known, affordable, allocate);
      return bits ? { ...bits, dictionary: key.dictionary } : null;
    });
    const table = { length, columns, layouts, keys, keyBits, hashBits: null, rowsPerKey: 1 };
    const bits = keys.length === 1 ? keyBits[0] : null;
    if (bits && (request.existenceOnly || (request.keysOnly && bits.count === length)))
      return { ...table, chains: null };
    const chains = bits && numbered[0] && directChains(numbered[0].integers, bits, allocate);
    if (chains) return { ...table, rowsPerKey: Math.max(length / (bits.count || 1), 1), chains };
    return hashBuildRows(table, request.wantsFilters && !bits && keys.length > 0, allocate);
  },
};

/** A key's values if they are integers, or its codes if the probe's will be comparable. The padding is left out. */
function asIntegers(
  vector: Vector,
  { type, dictionary }: Layout,
  { byCode, relation: { length } }: BuildRequest,
): { integers: NumberVector; dictionary: BytesVector | null } | undefined {
  if (vector.kind === 'number')
    return isExact(type) ? { integers: { ...vector, length }, dictionary: null } : undefined;
  if (!byCode || !dictionary || vector.kind !== 'dictionary') return undefined;
  return { integers: { kind: 'number', length, nulls: vector.nulls, values: vector.codes }, dictionary };
}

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
    // The padding is a coded vector, as a constant of text is. A wide integer with a dictionary needs the same form.
    const padding = padded ? [constantVector(null, dictionary ? TEXT : type, 1)] : [];
    const vector = concatColumn(relation, i, allocate, ...padding);
    return isRepeated && isString(type) && !dictionary && vectorBytes(vector) <= MAX_CODED_BYTES
      ? withDictionary(vector)
      : vector;
  });
  const layouts = relation.layouts.map((layout, i): Layout => {
    const vector = columns[i];
    const nullable = layout.nullable || padded;
    const isCoded = isString(layout.type) && vector.kind === 'dictionary' && vector.dictionary.length > 0;
    return isCoded ? dictionaryLayout(layout.type, nullable, vector.dictionary) : { ...layout, nullable };
  });
  return { columns, layouts };
}
