// A probe key with table-wide codes is searched for once a value, and then looked up in an array like an integer.
import type { Task } from '../../../core/tasks.js';
import { type BytesVector, sliceVector } from '../../../core/vector.js';
import { copyNumbers } from '../../../core/vector-ops.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import { frameOfPlaces } from '../../compile/frame.js';
import type { Layout } from '../../compile/layout.js';
import { scopeOfPlaces } from '../../compile/scope.js';
import type { Expr } from '../../expr/expr.js';
import { column } from '../../expr/trees.js';
import { KeySearch } from '../hash/key-search.js';
import { withScratch } from '../memory/scratch.js';
import type { OpenPipeline } from '../pipeline/open-pipeline.js';
import type { Scheduler } from '../pipeline/scheduler.js';
import { CodedColumns } from '../scan/coded-columns.js';
import { searchedChains } from './hashed-chains.js';
import type { Chains, JoinTable } from './join-table.js';

/** Nanoseconds to search a table for one value. */
const SEARCH_COST = 50;
/** With fewer rows than this for each value, many values would be searched for in vain. */
const MIN_ROWS_PER_VALUE = 4;

/** The table and keys to probe with: by code if enough rows will get past the join filters, and else as they are. */
export async function probeByCode(
  scheduler: Scheduler,
  pipeline: OpenPipeline,
  table: JoinTable,
  keys: readonly Expr[],
  unfilteredRows: number,
): Promise<{ table: JoinTable; keys: readonly Expr[] }> {
  const { source } = pipeline;
  if (source.kind !== 'scan' || table.chains?.kind !== 'hashed' || keys.length !== 1 || table.keys[0].nullsMatch)
    return { table, keys };
  const rows = source.joinFilters.reduce((left, { passRate }) => left * Math.min(passRate, 1), unfilteredRows);
  const coded = await CodedColumns.of(scheduler, pipeline, keys, rows);
  const coding = coded.codings.get(0);
  if (!coding || coding.dictionary.length * MIN_ROWS_PER_VALUE > rows) {
    pipeline.source = source;
    return { table, keys };
  }
  const { dictionary, layout } = coding;
  const { length } = dictionary;
  const heads = scheduler.allocator('a join')(Int32Array, length);
  const share = Math.ceil(length / scheduler.parallelism(SEARCH_COST * length));
  const requests = Array.from({ length: Math.ceil(length / share) }, (_, i) => ({
    table,
    layout,
    values: sliceVector(dictionary, i * share, Math.min((i + 1) * share, length)),
    out: heads.subarray(i * share),
  }));
  await scheduler.runTasks(findHeads, requests, SEARCH_COST * length);
  const chains: Chains = { kind: 'direct', min: 0, max: length - 1, heads, next: table.chains.next };
  return { table: { ...table, chains }, keys: coded.exprs };
}

interface HeadsRequest {
  readonly table: JoinTable;
  readonly layout: Layout;
  readonly values: BytesVector;
  /** Is given the head of each value's chain. */
  readonly out: Int32Array;
}

export const findHeads: Task<HeadsRequest, void> = {
  name: 'query.find-heads',
  run({ table, layout, values, out }, context): void {
    const keys = [column(0, 'key', layout.type)];
    const chains = searchedChains(table, (table.chains as Chains).heads, keys);
    const search = new KeySearch(scopeOfPlaces([layout]), keys, chains);
    for (let start = 0; start < values.length; start += PAGE_ROWS) {
      const some = sliceVector(values, start, Math.min(start + PAGE_ROWS, values.length));
      const frame = frameOfPlaces({ length: some.length, columns: [some] });
      withScratch(context, ({ allocate }) => copyNumbers(search.run(frame, allocate), some.length, out, start));
    }
  },
};
