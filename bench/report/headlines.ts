import { formatRatio, meanRatio, type SuiteResults } from '../harness/results.js';

/** The times in a suite's first matching group: all of them, or one workload's. */
interface Source {
  readonly suite: string;
  readonly group?: RegExp;
  readonly workload?: string;
}

/** One-off work, such as a load, has no warm-up and no process of its own. */
const MODES = ['fresh', 'warm', 'one-off'] as const;
export type Mode = (typeof MODES)[number];

export interface Bar {
  readonly label: string;
  readonly mode: Mode;
  readonly ratio: number;
  readonly text: string;
}

const SUPPLIER = "one supplier's rows";

type Headlines = Readonly<Record<string, Partial<Record<Mode, Source>>>>;

/** A suite whose fresh and warm groups start with the same words. */
function freshAndWarm(suite: string, subject: string): Record<'fresh' | 'warm', Source> {
  return {
    fresh: { suite, group: new RegExp(`^${subject}.*new process`) },
    warm: { suite, group: new RegExp(`^${subject}.*warm`) },
  };
}

function desk(size: string): Record<'fresh' | 'warm', Source> {
  return {
    fresh: { suite: 'desk', group: new RegExp(`^The ${size} desk, once`) },
    warm: { suite: 'desk', group: new RegExp(`^The ${size} desk, over`) },
  };
}

/** The work that the README draws. It is chosen by subject, not by outcome: a loss is drawn like a win. */
const IN_CHART: Headlines = {
  'Count, several indexed columns': {
    fresh: { suite: 'fresh', workload: 'counts' },
    warm: { suite: 'counts', group: /several/i },
  },
  'Sum, several indexed columns': { fresh: { suite: 'fresh', workload: 'sums' } },
  'Count by tags, words and JSON': freshAndWarm('search', 'Counts'),
  "One supplier's rows": {
    fresh: { suite: 'fresh', workload: SUPPLIER },
    warm: { suite: 'slices', workload: SUPPLIER },
  },
  'TPC-H, 22 queries, with indexes': { fresh: { suite: 'fresh-tpch' }, warm: { suite: 'tpch' } },
  "Analysts' queries": freshAndWarm('analytics', 'Stored tables'),
  'Files queried in place': freshAndWarm('analytics', 'Files in place'),
  'Index builds': { 'one-off': { suite: 'index-builds' } },
  'Loads, in each file format': { 'one-off': { suite: 'loads' } },
};

export const CHARTED: readonly string[] = Object.keys(IN_CHART);

const HEADLINES: Headlines = {
  ...IN_CHART,
  'Count, equality on an indexed column': { warm: { suite: 'counts', group: /equality/i } },
  'Percentile of an indexed column': freshAndWarm('analytics', 'An indexed column'),
  'A search page': freshAndWarm('search', 'A search page'),
  'TPC-H, 22 queries, no indexes': { warm: { suite: 'tpch-unindexed' } },
  'Other shapes, after those queries': { fresh: { suite: 'fresh-tpch', group: /other shapes/i } },
  'Groupings, over their first 20 runs': { fresh: { suite: 'groupings' } },
  'Help-desk queries, 2 million rows': desk('large'),
  'Help-desk queries, 20,000 rows': desk('small'),
  'Selective star joins': { warm: { suite: 'stars' } },
  Audiences: { warm: { suite: 'audiences' } },
  'Scans, no useful index': { warm: { suite: 'scans' } },
  'Ten times the memory limit': { 'one-off': { suite: 'spilling' } },
  'Exports, in each file format': { 'one-off': { suite: 'exports' } },
  'Start, count and exit': { 'one-off': { suite: 'startup' } },
};

function measuredRatio(results: readonly SuiteResults[], label: string, source: Source): number | undefined {
  const { suite, group: pattern = /./, workload } = source;
  const groups = results.find((result) => result.suite === suite && result.scale === 1)?.groups;
  if (groups === undefined) return undefined;
  const measurements = groups.find(({ name }) => pattern.test(name))?.measurements ?? [];
  const times = measurements.filter(({ name, unit }) => unit === 'ms' && (workload === undefined || name === workload));
  const ratio = times.some(({ failure }) => failure) ? undefined : meanRatio({ name: label, measurements: times });
  if (ratio === undefined) throw new Error(`the results of ${suite} have no whole group for "${label}"`);
  return ratio;
}

/** A bar for each headline and mode that has been measured at scale 1, with fresh before warm. */
export function headlines(results: readonly SuiteResults[]): Bar[] {
  return Object.entries(HEADLINES).flatMap(([label, sources]) =>
    MODES.flatMap((mode) => {
      const ratio = sources[mode] && measuredRatio(results, label, sources[mode]);
      if (ratio === undefined) return [];
      return [{ label, mode, ratio, text: mode === 'one-off' ? formatRatio(ratio) : `${formatRatio(ratio)} ${mode}` }];
    }),
  );
}
