import { existsSync } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { type Database, open } from 'bitloom';
import { events } from '../datasets/events.js';
import { longText, nestedFilms, readings, wideTable } from '../datasets/files.js';
import { lineitem } from '../datasets/tpch.js';
import type { Answer } from '../harness/answers.js';
import type { Bench, Suite } from '../harness/bench.js';
import { runBitloom } from '../harness/child.js';
import { bitloomDatabase, duckDbDatabase } from '../harness/databases.js';
import type { Dataset } from '../harness/dataset.js';
import { connectDuckDb } from '../harness/duckdb.js';
import { cached, DATA_FOLDER } from '../harness/folders.js';

/** DuckDB writes the files, so that none of them favours Bitloom. */
const COPY_OPTIONS = {
  csv: 'FORMAT csv, HEADER, FORCE_QUOTE *',
  'csv.gz': 'FORMAT csv, HEADER, COMPRESSION gzip',
  jsonl: 'FORMAT json',
  parquet: 'FORMAT parquet',
  'zstd.parquet': 'FORMAT parquet, COMPRESSION zstd',
};

type Kind = keyof typeof COPY_OPTIONS;

const TITLES: Readonly<Record<Kind, string>> = {
  csv: 'quoted CSV',
  'csv.gz': 'gzipped CSV',
  jsonl: 'JSON Lines',
  parquet: 'Parquet',
  'zstd.parquet': 'Parquet with zstd',
};

/** From this scale on, one load takes long enough to be timed well, and its input is too large to keep. */
const LARGE_SCALE = 10;

/** A file to load, which can be made at any path. */
interface Input {
  readonly path: string;
  readonly make: (path: string) => Promise<unknown>;
}

function pathOf({ name, tables }: Dataset, extension: string): string {
  return join(DATA_FOLDER, name, `copy-of-${tables[0].name}.${extension}`);
}

/** A synthetic table is computed once, as Parquet, and its other files are copies of that. */
function copyOf(dataset: Dataset, kind: Kind): Input {
  const { name, query } = dataset.tables[0];
  const rows = async (): Promise<string> => {
    if (!query) return `FROM ${name}`;
    return kind === 'parquet' ? query() : `FROM '${await kept(copyOf(dataset, 'parquet'))}'`;
  };
  return {
    path: pathOf(dataset, kind),
    async make(path) {
      const duckdb = await connectDuckDb(query ? ':memory:' : await duckDbDatabase(dataset), { readOnly: !query });
      await duckdb.run(`COPY (${await rows()}) TO '${path}' (${COPY_OPTIONS[kind]})`);
      duckdb.close();
    },
  };
}

/** DuckDB has no Arrow writer without an extension. */
function arrowCopyOf(dataset: Dataset): Input {
  return {
    path: pathOf(dataset, 'arrow'),
    async make(path) {
      const db = await open(await bitloomDatabase(dataset), { readOnly: true });
      await db.export(`SELECT * FROM ${dataset.tables[0].name}`, path, { format: 'arrow' });
      await db.close();
    },
  };
}

function kept({ path, make }: Input): Promise<string> {
  return cached(path, make);
}

interface Workload {
  readonly name: string;
  readonly target: number;
  readonly file: () => Promise<string>;
  /** By default DuckDB creates a table from the same file. */
  readonly duckdb?: () => Promise<string>;
}

const COUNT = 'SELECT count(*) FROM t';

async function countRows(db: Database): Promise<Answer> {
  const { rows } = await db.query(COUNT);
  await db.close();
  return rows;
}

/**
 * Each run opens a new database, loads it durably, and closes it. Peak memory is that of the `bitloom load` command.
 * At a large scale that one run is also the one timed, with the start of its process.
 */
async function compareLoads(bench: Bench, { name, target, file, duckdb: statements }: Workload): Promise<void> {
  if (!bench.wants(name)) return;
  const large = bench.scale >= LARGE_SCALE;
  const input = await file();
  const sql = (await statements?.()) ?? `CREATE TABLE t AS FROM '${input}'`;
  const path = bench.scratch('db');
  const clear = (): Promise<void> => rm(path, { recursive: true, force: true });
  const runCommand = (): number => runBitloom('load', path, 't', input).peakMegabytes;
  let peak: number | undefined;
  await bench.compare({
    name,
    target,
    runs: bench.quick || large ? 1 : 3,
    before: clear,
    contenders: {
      async bitloom() {
        if (large) {
          peak = runCommand();
          return async () => countRows(await open(path, { readOnly: true }));
        }
        const db = await open(path);
        await db.load('t', input);
        return countRows(db);
      },
      async duckdb() {
        const db = await connectDuckDb(path);
        await db.run(`${sql}; CHECKPOINT`);
        const rows = await db.rows(COUNT);
        db.close();
        return rows;
      },
    },
  });
  await clear();
  await bench.measure({ name: `${name}: peak memory`, unit: 'MB', limit: 1000 }, async () => ({
    bitloom: peak ?? runCommand(),
  }));
  await clear();
}

/** At a large scale each file is removed once it is measured, unless it was there before. */
async function compareCopies(
  bench: Bench,
  name: string,
  dataset: Dataset,
  kinds: readonly Kind[],
  targets: Partial<Record<Kind, number>> = { csv: 1.5 },
): Promise<void> {
  const inputs = kinds.map((kind) => copyOf(dataset, kind));
  const passing = inputs.filter(({ path }) => bench.scale >= LARGE_SCALE && !existsSync(path));
  for (const [i, input] of inputs.entries()) {
    const target = targets[kinds[i]] ?? 1;
    await compareLoads(bench, { name: `${name}, ${TITLES[kinds[i]]}`, target, file: () => kept(input) });
    if (passing.includes(input)) await rm(input.path, { force: true });
  }
}

async function megabytes(path: string): Promise<number> {
  const status = await stat(path);
  if (!status.isDirectory()) return status.size / 1e6;
  const sizes = await Promise.all((await readdir(path)).map((name) => megabytes(join(path, name))));
  return sizes.reduce((sum, size) => sum + size, 0);
}

/** The files that a large scale leaves out, since writing them would take longer than all the others' loads. */
async function compareOtherFiles(bench: Bench, items: Dataset): Promise<void> {
  const { file, definition } = items.tables[0];
  await compareCopies(bench, 'lineitem', items, ['csv.gz', 'jsonl', 'zstd.parquet']);
  await compareLoads(bench, {
    name: 'lineitem, Arrow (DuckDB: Parquet)',
    target: 1,
    file: () => kept(arrowCopyOf(items)),
    duckdb: async () => `CREATE TABLE t AS FROM '${await kept(copyOf(items, 'parquet'))}'`,
  });
  await compareLoads(bench, {
    name: 'lineitem.tbl',
    target: 2,
    file,
    duckdb: async () => `CREATE TABLE t ${definition}; COPY t FROM '${await file()}' (DELIMITER '|', HEADER false)`,
  });
  await bench.measure({ name: 'lineitem: size on disk', unit: 'MB', target: 1 }, async () => ({
    bitloom: await megabytes(await bitloomDatabase(items)),
    duckdb: await megabytes(await duckDbDatabase(items)),
  }));
}

export const suite: Suite = {
  title: 'Loading a file into a new database',
  async run(bench) {
    const items = lineitem(bench.scale);
    const large = bench.scale >= LARGE_SCALE;

    bench.group('lineitem');
    await compareCopies(bench, 'lineitem', items, ['csv', 'parquet']);
    if (!large) await compareOtherFiles(bench, items);

    bench.group('Other shapes');
    for (const [shape, make] of Object.entries({ '200 columns': wideTable, 'long text': longText, readings })) {
      await compareCopies(bench, shape, make(bench.scale), ['csv', 'jsonl', 'parquet']);
    }
    if (!large) await compareCopies(bench, 'events', events(bench.scale), ['csv', 'parquet'], {});
    await compareCopies(bench, 'arrays and objects', nestedFilms(bench.scale), ['jsonl'], { jsonl: 1.5 });
  },
};
