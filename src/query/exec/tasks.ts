import type { Task } from '../../core/threads/tasks.js';
import { listDistinct } from './aggregate/distinct-bits.js';
import { mergeGroups } from './aggregate/merge-groups.js';
import { groupPartitions } from './aggregate/partitions.js';
import { selectPercentiles } from './aggregate/percentiles.js';
import { tallyShare } from './filter-pass.js';
import { layOutJoinTable } from './join/join-table.js';
import { linkChains } from './join/link-chains.js';
import { uniteKeyBits } from './key-bits.js';
import { releaseArena } from './memory/arena.js';
import { runPipeline } from './pipeline/run.js';
import { fetchColumns } from './scan/fetch-rows.js';
import { makeTableDictionary } from './scan/table-dictionary.js';
import { searchShare } from './search/search-tallier.js';
import { findKeyRanges } from './sort/key-ranges.js';
import { sortRange } from './sort/sort-relation.js';
import { fillTotals } from './table-totals.js';
import { computeWindow } from './window/compute-window.js';

export const queryTasks: readonly Task<never, unknown>[] = [
  runPipeline,
  layOutJoinTable,
  linkChains,
  mergeGroups,
  groupPartitions,
  selectPercentiles,
  uniteKeyBits,
  listDistinct,
  findKeyRanges,
  sortRange,
  fetchColumns,
  makeTableDictionary,
  computeWindow,
  fillTotals,
  tallyShare,
  searchShare,
  releaseArena,
];
