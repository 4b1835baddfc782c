import { stat } from 'node:fs/promises';
import { open } from 'bitloom';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import {
  BUILD_FTS5,
  CATALOGUE_INDEXES,
  catalogue,
  duckDbCatalogue,
  LANCE_INDEXES,
  lanceCatalogue,
  sqliteCatalogue,
} from '../datasets/catalogue.js';
import { COUNTS, type Request, searchPage } from '../datasets/catalogue-queries.js';
import type { Bench, Suite } from '../harness/bench.js';
import { bitloomDatabase, createIndexes } from '../harness/databases.js';
import { connectDuckDb } from '../harness/duckdb.js';
import { folderBytes } from '../harness/folders.js';
import type { FreshDatabases } from '../harness/fresh/run.js';
import { type LanceTable, openLanceTable } from '../harness/lancedb.js';
import { hasPeers } from '../harness/peers.js';
import { rowsOf } from '../harness/search-rows.js';
import { openSqlite } from '../harness/sqlite.js';
import type { Outcome } from '../harness/timing.js';

type Peer = Exclude<keyof Request, 'bitloom'>;
type Paths = { readonly [Engine in keyof Request]: string };
type Workload = (random: RandomSequence) => Request;

const PAGE = 'words, two filters, five facets, 20 rows';
const FRESH_RUNS = 10;

export const suite: Suite = {
  title: 'Tags, words and JSON',
  async run(bench) {
    const dataset = catalogue(bench.scale);
    const paths: Paths = {
      bitloom: await bitloomDatabase(dataset, CATALOGUE_INDEXES),
      duckdb: await duckDbCatalogue(dataset),
      ...(hasPeers() && { sqlite: await sqliteCatalogue(dataset), lancedb: await lanceCatalogue(dataset) }),
    };
    await timeFresh(bench, paths);
    await timeWarm(bench, paths);
    if (paths.sqlite && paths.lancedb) await timeBuilds(bench, paths as Required<Paths>);
  },
};

/** The peers that are installed, and have a way to answer the workload. */
function peersOf(workload: Workload, paths: Paths): Peer[] {
  const sample = workload(new RandomSequence(0, ''));
  return (['duckdb', 'sqlite', 'lancedb'] as const).filter((peer) => sample[peer] && paths[peer]);
}

async function timeFresh(bench: Bench, paths: Paths): Promise<void> {
  const time = (name: string, workload: Workload): Promise<void> => {
    const engines = ['bitloom', ...peersOf(workload, paths).filter((peer) => peer !== 'lancedb')] as const;
    const databases: FreshDatabases = Object.fromEntries(
      engines.map((engine) => [
        engine,
        { engine, path: paths[engine] as string, dialect: (text: string) => JSON.parse(text)[engine] },
      ]),
    );
    const list = (random: RandomSequence): string[] =>
      Array.from({ length: FRESH_RUNS }, () => JSON.stringify(workload(random)));
    return bench.fresh(`fresh: ${name}`, databases, list, { cheap: false, resources: false });
  };
  bench.group(`Counts: the first ${FRESH_RUNS} in a new process`, { mean: 10 });
  for (const [name, workload] of Object.entries(COUNTS)) await time(name, workload);
  bench.group(`A search page: the first ${FRESH_RUNS} in a new process`, { floor: 10 });
  await time(PAGE, searchPage);
}

async function timeWarm(bench: Bench, paths: Paths): Promise<void> {
  for (const [engine, path] of Object.entries(paths)) bench.files.keep(engine, path);
  const bitloom = await open(paths.bitloom, { readOnly: true });
  const duckdb = await connectDuckDb(paths.duckdb, { readOnly: true });
  const sqlite = paths.sqlite ? openSqlite(paths.sqlite) : undefined;
  const lance = paths.lancedb ? await openLanceTable(paths.lancedb, 'films') : undefined;
  const answerers: Record<Peer, (request: Request) => Promise<Outcome>> = {
    duckdb: (request) => duckdb.rows(request.duckdb),
    sqlite: async (request) => sqlite?.prepare(request.sqlite as string).all(),
    lancedb: (request) => countInLance(lance as LanceTable, request.lancedb ?? {}),
  };
  const time = (name: string, input: Workload, peers: readonly Peer[]): Promise<void> => {
    const contenders = Object.fromEntries(peers.map((peer) => [peer, answerers[peer]]));
    return bench.compare({
      name,
      input,
      contenders: { bitloom: (request) => rowsOf(bitloom, request.bitloom), ...contenders },
    });
  };
  bench.group('Counts, warm', { mean: 10 });
  for (const [name, workload] of Object.entries(COUNTS)) await time(name, workload, peersOf(workload, paths));
  bench.group('A search page, warm', { floor: 10 });
  await time(PAGE, searchPage, peersOf(searchPage, paths));
  bench.files.clear();
  await bitloom.close();
  duckdb.close();
  sqlite?.close();
}

/** Its search for words gives rows, and has no count of its own. */
async function countInLance(table: LanceTable, { words, filter }: NonNullable<Request['lancedb']>): Promise<number> {
  if (words === undefined) return table.countRows(filter as string);
  const search = table
    .query()
    .fullTextSearch(words)
    .select(['_score'])
    .limit(2 ** 31 - 1);
  return (await (filter ? search.where(filter) : search).toArrow()).numRows;
}

async function timeBuilds(bench: Bench, paths: Required<Paths>): Promise<void> {
  if (!bench.wants('index of')) return;
  const [bitloomPath, sqlitePath, lancePath] = await Promise.all(
    [paths.bitloom, paths.sqlite, paths.lancedb].map((path) => bench.scratchCopy(path)),
  );
  const [bitloom, sqlite, lance] = [
    await open(bitloomPath),
    openSqlite(sqlitePath),
    await openLanceTable(lancePath, 'films'),
  ];
  const builds = [
    { name: 'index of tags', column: 'genres', inLance: ['genres'] },
    { name: 'index of words', column: 'title', inLance: ['title'] },
    { name: 'index of JSON', column: 'props', inLance: ['lang', 'rating'] },
  ] as const;
  const sizes: Record<string, Record<string, number>> = {};
  bench.group('Time to build', { floor: 2 });
  for (const { name, column, inLance } of builds) {
    const isWords = column === 'title';
    const bytesOf = async (contender: string): Promise<number> => {
      if (contender === 'bitloom')
        return (await bitloom.info())[0].indexes.find((index) => index.name === column)?.bytes ?? 0;
      return contender === 'sqlite' ? (await stat(sqlitePath)).size : folderBytes(lancePath);
    };
    const before: Record<string, number> = {};
    const contenders = {
      bitloom: async () => void (await createIndexes(bitloom, { films: [isWords ? { words: column } : column] })),
      async lancedb(): Promise<undefined> {
        for (const each of inLance) await lance.createIndex(each, { config: LANCE_INDEXES[each](), replace: true });
      },
      ...(isWords && { sqlite: async () => void sqlite.exec(BUILD_FTS5) }),
    };
    const drop = async (contender: string): Promise<void> => {
      if (contender === 'bitloom')
        await bitloom.query(`DROP INDEX ${column} ON films`).then(() => bitloom.waitForJobs());
      if (contender === 'sqlite') sqlite.exec('DROP TABLE words; VACUUM');
      before[contender] = await bytesOf(contender);
    };
    await bench.compare({ name, runs: bench.quick ? 1 : 3, before: drop, contenders });
    sizes[name] = {};
    for (const contender of Object.keys(before))
      sizes[name][contender] = ((await bytesOf(contender)) - before[contender]) / 1e6;
  }
  bench.group('Size', { floor: 1 });
  for (const [name, megabytes] of Object.entries(sizes))
    await bench.measure({ name, unit: 'MB' }, async () => megabytes);
  await bitloom.close();
  sqlite.close();
}
