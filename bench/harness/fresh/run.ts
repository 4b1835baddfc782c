// Fresh mode: a new process for each engine, no warm-up, and each query once.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { buildSync } from 'esbuild';
import { runModule } from '../child.js';
import { ResidentFiles } from '../resident-files.js';
import { geometricMean, median, SUBJECT, type Taken } from '../results.js';
import { type Call, checkAnswers, peersFirst } from '../timing.js';
import type { FreshDatabase, Job, JobReport } from './job.js';

/** By contender. One is named `bitloom`. A `dialect` rewrites each query for its engine, off the clock. */
export type FreshDatabases = Readonly<Record<string, FreshDatabase & { dialect?(query: string): string }>>;

export interface ProcessRun extends JobReport {
  readonly peakMegabytes: number;
}

/** By contender: a run for each list of queries. */
export type FreshRuns = Readonly<Record<string, readonly ProcessRun[]>>;

/** Each engine has its own program, so that neither's memory includes the other's library. */
export function runInNewProcess(job: Job): ProcessRun {
  const { outputFiles } = buildSync({
    entryPoints: [`bench/harness/fresh/in-${job.engine}.ts`],
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    external: ['bitloom'],
    write: false,
  });
  const folder = mkdtempSync(join(tmpdir(), 'bitloom-bench-'));
  try {
    const file = join(folder, 'job');
    writeFileSync(file, serialize(job));
    const { peakMegabytes } = runModule(outputFiles[0].text, file);
    return { ...deserialize(readFileSync(file)), peakMegabytes };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Runs each list in a new process of each contender, and throws if their answers differ. */
export async function runFresh(databases: FreshDatabases, lists: readonly (readonly string[])[]): Promise<FreshRuns> {
  const order = peersFirst(databases);
  const runs = Object.fromEntries(order.map((contender): [string, ProcessRun[]] => [contender, []]));
  const files = new ResidentFiles();
  for (const contender of order) files.keep(contender, databases[contender].path);
  for (const queries of lists) {
    let expected: Call<string>[] | undefined;
    for (const contender of order) {
      await files.refresh(contender);
      const { dialect = String, ...database } = databases[contender];
      const run = runInNewProcess({ ...database, queries: queries.map((query) => dialect(query)) });
      const calls = run.calls.map((call, i) => ({ ...call, input: queries[i] }));
      if (expected) checkAnswers(contender, calls, order[0], expected);
      expected ??= calls;
      runs[contender].push(run);
    }
  }
  return runs;
}

/** Pools the processes' times: of all their queries, or of the one at `position` in each list. */
export function pooledTimes(runs: FreshRuns, position?: number): Taken {
  const timesOf = (contender: string): number[] =>
    runs[contender].flatMap(({ calls }) => (position === undefined ? calls : [calls[position]])).map(({ ms }) => ms);
  const contenders = Object.keys(runs);
  const peers = contenders.filter((contender) => contender !== SUBJECT).map(timesOf);
  return {
    figures: Object.fromEntries(contenders.map((name) => [name, { value: geometricMean(timesOf(name)) }])),
    ratios: timesOf(SUBJECT).map((ms, i) => Math.min(...peers.map((times) => times[i])) / ms),
  };
}

/** By name: the median megabytes of each contender's processes. What the system does not tell is left out. */
export function resourcesUsed(runs: FreshRuns): Record<string, Record<string, number>> {
  const medians = (megabytes: (run: ProcessRun) => number): Record<string, number> =>
    Object.fromEntries(Object.entries(runs).map(([contender, its]) => [contender, median(its.map(megabytes))]));
  return {
    ...(runs[SUBJECT][0].bytesRead && { 'bytes read': medians(({ bytesRead }) => (bytesRead?.total ?? 0) / 1e6) }),
    'peak memory': medians(({ peakMegabytes }) => peakMegabytes),
  };
}
