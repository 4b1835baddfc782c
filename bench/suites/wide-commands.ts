import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { EVENT_INDEXES, events, randomTests } from '../datasets/events.js';
import type { Bench, Suite } from '../harness/bench.js';
import { type ChildRun, runBitloom, runDuckDb } from '../harness/child.js';
import { bitloomDatabase, duckDbDatabase } from '../harness/databases.js';
import type { SUBJECT } from '../harness/results.js';

type Commands = Readonly<Record<typeof SUBJECT | 'duckdb', (filter: string) => ChildRun>>;

/** Records the time of a new process, and the most memory that any of its runs had. */
async function compareProcesses(bench: Bench, name: string, runs: number, commands: Commands): Promise<void> {
  const peaks: Record<string, number> = {};
  const contenders = Object.entries(commands).map(([contender, command]) => [
    contender,
    async (filter: string) => {
      const { stdout, peakMegabytes } = command(filter);
      peaks[contender] = Math.max(peaks[contender] ?? 0, peakMegabytes);
      return stdout;
    },
  ]);
  const input = (random: RandomSequence): string => randomTests(random, 2).join(' AND ');
  await bench.compare({
    name,
    target: 1,
    runs: bench.quick ? 1 : runs,
    input,
    contenders: Object.fromEntries(contenders),
  });
  if (bench.wants(name)) await bench.measure({ name: `${name}: peak memory`, unit: 'MB' }, async () => peaks);
}

export const suite: Suite = {
  title: 'The 100-column event table from the command line',
  async run(bench) {
    const dataset = events(bench.scale);
    const file = await dataset.tables[0].file();
    const ours = await bitloomDatabase(dataset, EVENT_INDEXES);
    const theirs = await duckDbDatabase(dataset);
    const compareSql = (name: string, runs: number, sql: (filter: string) => string): Promise<void> =>
      compareProcesses(bench, name, runs, {
        bitloom: (filter) => runBitloom('sql', ours, sql(filter), '--format', 'csv', '--no-header'),
        duckdb: (filter) => runDuckDb(theirs, sql(filter), { readOnly: true }),
      });

    bench.group('A new process for each command');
    await compareSql('count', 9, (filter) => `SELECT count(*) FROM events WHERE ${filter}`);
    await compareSql(
      'breakdown',
      9,
      (filter) => `SELECT os, count(*), sum(price) FROM events WHERE ${filter} GROUP BY os ORDER BY os`,
    );
    await compareSql(
      'export of a slice to Parquet',
      3,
      (filter) => `COPY (SELECT * FROM events WHERE ${filter}) TO '${bench.scratch('slice.parquet')}'`,
    );
    await compareProcesses(bench, 'load, with types inferred', 1, {
      bitloom: () => runBitloom('load', bench.scratch('bitloom'), 'events', file),
      duckdb: () => runDuckDb(bench.scratch('events.duckdb'), `CREATE TABLE events AS FROM '${file}'; CHECKPOINT`),
    });
  },
};
