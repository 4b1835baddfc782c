import type { Scan } from '../../logical/plan.js';
import type { SearchPass } from '../../physical/search.js';
import { createProfile } from '../access/profile.js';
import type { ExecuteOptions } from '../execute.js';
import { Executor } from '../executor.js';
import { QueryProfile } from '../query-profile.js';
import { SegmentPass } from '../segment-pass.js';
import { type Marks, markRows } from './mark-rows.js';
import { type SearchSpec, SearchTallier, type SearchTallies, searchShare } from './search-tallier.js';

/** Runs a search pass over a scan's table, and lends its results to `use`. The rows that it kept are freed after that. */
export async function withSearchPass<T>(
  scan: Scan,
  pass: SearchPass,
  options: ExecuteOptions,
  use: (tallies: SearchTallies) => Promise<T>,
): Promise<T> {
  const executor = new Executor(options, new QueryProfile(false));
  try {
    return await use(await runPass(executor, scan, pass));
  } finally {
    await executor.close();
  }
}

/** If kernels cannot evaluate some part, a scan does so for the segments that are left, and the pass goes on from that. */
async function runPass(executor: Executor, scan: Scan, pass: SearchPass): Promise<SearchTallies> {
  const { options, scheduler, settings } = executor;
  const marks = new Map<number, Marks>();
  let earlier: SearchTallies | undefined;
  for (let left: Set<number> | undefined; ; ) {
    await scheduler.pause();
    const spec: SearchSpec = { pass, settings, arena: scheduler.arena, left, marks };
    const tallier = new SearchTallier(spec, options.pool.context);
    const run = new SegmentPass(searchShare, scan.table, spec, tallier, options, createProfile(false));
    let unanswered: readonly number[];
    try {
      unanswered = await run.from(0);
    } finally {
      if (run.usedWorkers) scheduler.noteWorkers();
    }
    if (earlier) tallier.merge(earlier);
    earlier = tallier.tallies;
    left = new Set(unanswered.filter((segment) => spec.left?.has(segment) ?? true));
    if (left.size === 0) return earlier;
    for (const part of earlier.needScans)
      if (!marks.has(part)) marks.set(part, await markRows(executor, { ...scan, filters: pass.parts[part] }, left));
  }
}
