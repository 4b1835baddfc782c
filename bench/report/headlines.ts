import { formatRatio, meanRatio, type SuiteResults } from '../harness/results.js';

export interface Bar {
  readonly label: string;
  readonly ratio: number;
  readonly text: string;
}

/** The groups that the README shows. They are chosen by subject, not by outcome: a loss is drawn like a win. */
const HEADLINES: readonly { readonly label: string; readonly suite: string; readonly group?: RegExp }[] = [
  { label: 'Count, equality on an indexed column', suite: 'counts', group: /equality/i },
  { label: 'Count, several indexed columns', suite: 'counts', group: /several/i },
  { label: 'Rows and aggregates through indexes', suite: 'slices' },
  { label: 'Selective star joins', suite: 'stars' },
  { label: 'TPC-H, 22 queries, with indexes', suite: 'tpch' },
  { label: 'TPC-H, 22 queries, no indexes', suite: 'tpch-unindexed' },
  { label: 'Scans, no useful index', suite: 'scans' },
  { label: 'Index builds', suite: 'index-builds' },
  { label: 'Loads, in each file format', suite: 'loads' },
];

/** A bar for each headline that has been measured at scale 1: the mean ratio of times in its suite's first matching group. */
export function headlines(results: readonly SuiteResults[]): Bar[] {
  return HEADLINES.flatMap(({ label, suite, group: pattern = /./ }) => {
    const groups = results.find((result) => result.suite === suite && result.scale === 1)?.groups;
    if (groups === undefined) return [];
    const group = groups.find(({ name }) => pattern.test(name));
    const times = group?.measurements.filter(({ unit }) => unit === 'ms') ?? [];
    const ratio = times.some(({ failure }) => failure) ? undefined : meanRatio({ name: label, measurements: times });
    if (ratio === undefined) throw new Error(`the results of ${suite} have no whole group for "${label}"`);
    return [{ label, ratio, text: formatRatio(ratio) }];
  });
}
