import { DESK_INDEXES, supportDesk } from '../datasets/support-desk.js';
import { SHAPE_QUERIES, SUBQUERIES, VALUE_QUERIES, WINDOW_QUERIES } from '../datasets/support-queries.js';
import type { Bench, Queries, Suite } from '../harness/bench.js';
import { runBitloom, runDuckDb } from '../harness/child.js';
import { bitloomDatabase, duckDbDatabase, freshDatabases } from '../harness/databases.js';
import type { Dataset } from '../harness/dataset.js';
import { startBitloom } from '../harness/servers.js';

const QUERIES: Queries = { ...VALUE_QUERIES, ...SHAPE_QUERIES, ...WINDOW_QUERIES, ...SUBQUERIES };
/** These also go through the command and the servers. */
const HANDFUL = ["senders' domains", 'one ticket by UUID', 'a deep OFFSET', 'a correlated LIMIT 1'];
const GOAL = { floor: 1 };

function labelled(label: string, names = Object.keys(QUERIES)): Queries {
  return Object.fromEntries(names.map((name) => [`${label}: ${name}`, QUERIES[name]]));
}

/** Each figure is the median of a query's first `runs` runs, since warming up so many would take minutes. */
async function repeated(
  bench: Bench,
  queries: Queries,
  runs: number,
  contenders: Parameters<Bench['queries']>[0]['contenders'],
): Promise<void> {
  for (const [name, input] of Object.entries(queries))
    await bench.compare({ name, input, contenders, runs: bench.quick ? 3 : runs });
}

async function throughApi(bench: Bench, size: string, dataset: Dataset, runs: number): Promise<void> {
  await bench.freshQueries(await freshDatabases(dataset, { indexes: DESK_INDEXES }), [
    { name: `The ${size} desk, once each in a new process`, goal: GOAL, queries: labelled(`${size}, fresh`) },
  ]);
  const { contenders } = await bench.open(dataset, { indexes: DESK_INDEXES });
  bench.group(`The ${size} desk, over each query's first ${runs} runs`, GOAL);
  await repeated(bench, labelled(`${size}, again`), runs, contenders);
  await bench.closeEngines();
}

async function throughCommand(bench: Bench, dataset: Dataset): Promise<void> {
  const [ours, theirs] = [await bitloomDatabase(dataset, DESK_INDEXES), await duckDbDatabase(dataset)];
  // Bitloom quotes text that holds a comma, and the peer's script does not.
  const lines = (csv: string): string[][] => csv.split('\n').map((line) => [line.replaceAll('"', '')]);
  bench.group('The large desk, with a new process for each command', GOAL);
  await repeated(bench, labelled('command', HANDFUL), 3, {
    bitloom: async (sql) => lines(runBitloom('sql', ours, sql, '--format', 'csv', '--no-header').stdout),
    duckdb: async (sql) => lines(runDuckDb(theirs, sql, { readOnly: true }).stdout),
  });
}

/** Over loopback, against DuckDB in the caller's own process. */
async function throughServers(bench: Bench, dataset: Dataset): Promise<void> {
  const { bitloom, duckdb } = await bench.open(dataset, { indexes: DESK_INDEXES });
  await bitloom.close();
  const server = await startBitloom(await bitloomDatabase(dataset, DESK_INDEXES));
  try {
    const client = await server.connect();
    bench.group('The large desk, through the servers', GOAL);
    await repeated(bench, labelled('PostgreSQL', HANDFUL), 9, {
      bitloom: async (sql) => (await client.query(sql)).rows,
      duckdb: duckdb.rows,
    });
    await repeated(bench, labelled('HTTP', HANDFUL), 9, {
      bitloom: async (sql) => JSON.parse(await server.post('/query', JSON.stringify({ sql }))).rows,
      duckdb: duckdb.rows,
    });
    await client.end();
  } finally {
    await server.stop();
  }
}

export const suite: Suite = {
  title: "A help desk's tickets, small and large, through every front end",
  async run(bench) {
    const large = supportDesk(Math.ceil(2e6 * bench.scale));
    await throughApi(bench, 'small', supportDesk(20_000), 21);
    await throughApi(bench, 'large', large, 5);
    await throughCommand(bench, large);
    await throughServers(bench, large);
  },
};
