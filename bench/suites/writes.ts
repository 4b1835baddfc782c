import { DuckDBDataChunk, type DuckDBValue } from '@duckdb/node-api';
import { open } from 'bitloom';
import {
  LINEITEM_KEY,
  LOT,
  newVersions,
  primaryLineitem,
  SIX_INDEXES,
  uniqueLineitem,
} from '../datasets/changing-lineitem.js';
import { dateRange, lineitem, supplierKey } from '../datasets/tpch.js';
import type { Bench, Engines, Suite } from '../harness/bench.js';
import { bitloomDatabase, duckDbDatabase } from '../harness/databases.js';
import { connectDuckDb } from '../harness/duckdb.js';

const SINGLE_ROWS = 320;
const BATCH_ROWS = 1000;
const BATCHES = 50;
const COUNT = 'SELECT count(*) FROM lineitem';

/** Runs `insert` for each of `count` numbers, from several callers that each await one call at a time. */
async function fromCallers(
  callers: number,
  count: number,
  insert: (row: number, caller: number) => Promise<unknown>,
): Promise<undefined> {
  const work = async (_: unknown, caller: number): Promise<void> => {
    for (let row = caller; row < count; row += callers) await insert(row, caller);
  };
  await Promise.all(Array.from({ length: callers }, work));
  return undefined;
}

/** Each engine is given rows in the form that it returns them. DuckDB has no indexes to keep up. */
async function inserts(bench: Bench, { bitloom, duckdb }: Engines): Promise<void> {
  const sample = `SELECT * FROM lineitem LIMIT ${BATCH_ROWS}`;
  const objects = (await bitloom.query(sample)).rows;
  const reader = await duckdb.connection.runAndReadAll(sample);
  const values: DuckDBValue[][] = reader.getRows();
  const types = reader.columnTypes();
  const connections = await Promise.all(Array.from({ length: 32 }, () => duckdb.instance.connect()));
  const insertOne = `INSERT INTO lineitem VALUES (${types.map(() => '?').join(', ')})`;
  const statements = await Promise.all(connections.map((connection) => connection.prepare(insertOne)));
  const insertIntoDuckDb = (row: number, caller: number): Promise<unknown> => {
    statements[caller].bind(values[row], types);
    return statements[caller].run();
  };
  for (const [callers, target] of [
    [32, 2],
    [1, 1],
  ]) {
    await bench.compare({
      name: `${SINGLE_ROWS} single-row inserts, ${callers} at a time`,
      target,
      runs: 5,
      contenders: {
        bitloom: () => fromCallers(callers, SINGLE_ROWS, (row) => bitloom.insert('lineitem', objects[row])),
        duckdb: () => fromCallers(callers, SINGLE_ROWS, insertIntoDuckDb),
      },
    });
  }
  const appender = await duckdb.connection.createAppender('lineitem');
  const appendToDuckDb = async (): Promise<void> => {
    const chunk = DuckDBDataChunk.create(types, BATCH_ROWS);
    chunk.setRows(values);
    appender.appendDataChunk(chunk);
    appender.flushSync();
  };
  await bench.compare({
    name: `${BATCHES} inserts of ${BATCH_ROWS} rows`,
    target: 2,
    runs: 5,
    contenders: {
      bitloom: () => fromCallers(1, BATCHES, () => bitloom.insert('lineitem', objects)),
      duckdb: () => fromCallers(1, BATCHES, appendToDuckDb),
    },
  });
  appender.closeSync();
  for (const connection of connections) connection.closeSync();
}

async function deletes(bench: Bench, { bitloom, duckdb }: Engines): Promise<void> {
  const contenders = {
    bitloom: (sql: string) => bitloom.query(sql).then(() => async () => (await bitloom.query(COUNT)).rows),
    duckdb: (sql: string) => duckdb.run(sql).then(() => () => duckdb.rows(COUNT)),
  };
  await bench.compare({
    name: 'delete one supplier',
    target: 2,
    runs: 15,
    input: (random) => `DELETE FROM lineitem WHERE l_suppkey = ${supplierKey(random, bench.scale)}`,
    contenders,
  });
  await bench.compare({
    name: 'delete a week of one ship mode',
    target: 2,
    runs: 15,
    input: (random) => `DELETE FROM lineitem WHERE l_shipmode = 'AIR' AND l_shipdate ${dateRange(random, 7)}`,
    contenders,
  });
}

/** DuckDB is tried both ways: a MERGE into a table with no key, and INSERT OR REPLACE against a primary key. */
async function upserts(bench: Bench): Promise<void> {
  const sources = await Promise.all([
    bitloomDatabase(uniqueLineitem(bench.scale), SIX_INDEXES),
    duckDbDatabase(lineitem(bench.scale)),
    duckDbDatabase(primaryLineitem(bench.scale)),
  ]);
  const name = 'upsert 1% of the rows at random';
  if (!bench.wants(name)) return;
  const bitloom = await open(await bench.scratchCopy(sources[0]));
  const plain = await connectDuckDb(await bench.scratchCopy(sources[1]));
  const keyed = await connectDuckDb(await bench.scratchCopy(sources[2]));
  const engines = { bitloom: (sql: string) => bitloom.query(sql), 'duckdb-merge': plain.run, 'duckdb-key': keyed.run };
  const rounds = { bitloom: 0, 'duckdb-merge': 0, 'duckdb-key': 0 };
  const total = 'SELECT count(*), sum(l_extendedprice) FROM lineitem';
  const upsert = (run: (sql: string) => Promise<unknown>, sql: string, check: () => Promise<object[]>) => () =>
    run(sql).then(() => check);
  await bench.compare({
    name,
    target: 2,
    runs: 3,
    async before(contender) {
      const engine = contender as keyof typeof engines;
      await engines[engine]('DROP TABLE IF EXISTS changes');
      await engines[engine](`CREATE TABLE changes AS ${newVersions('lineitem', `${LOT} % 100 = ${rounds[engine]++}`)}`);
    },
    contenders: {
      bitloom: upsert(
        engines.bitloom,
        'INSERT INTO lineitem SELECT * FROM changes',
        async () => (await bitloom.query(total)).rows,
      ),
      'duckdb-merge': upsert(
        plain.run,
        `MERGE INTO lineitem USING changes USING (${LINEITEM_KEY}) WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT`,
        () => plain.rows(total),
      ),
      'duckdb-key': upsert(keyed.run, 'INSERT OR REPLACE INTO lineitem SELECT * FROM changes', () => keyed.rows(total)),
    },
  });
  await bitloom.close();
  plain.close();
  keyed.close();
}

export const suite: Suite = {
  title: 'Durable writes to lineitem with six indexes',
  async run(bench) {
    const engines = await bench.open(lineitem(bench.scale), { indexes: SIX_INDEXES, writable: true });
    bench.group('Deletes');
    await deletes(bench, engines);
    bench.group('Inserts');
    await inserts(bench, engines);
    await bench.closeEngines();
    bench.group('Upserts');
    await upserts(bench);
  },
};
