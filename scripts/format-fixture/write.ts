// Writes the database. Each step states what it leaves, and nothing is read back.
import { setTimeout } from 'node:timers/promises';
import { type Database, open, typedValue } from 'bitloom';
import { EVERY_TYPE, LATER_SCALARS, type ModelColumn, rowsOf, TERM_COLUMNS, TWO_PAGES } from './columns.js';
import type { Expected, ExpectedRelation, TextRow } from './expected.js';

const SEGMENT_ROWS = 1000;
const SEALED_ROWS = 1300;
const LATER_ROWS = 600;
const LOGGED_ROWS = 40;
const TWO_PAGE_ROWS = 70_000;
const UNFINISHED_ROWS = 16 * SEGMENT_ROWS;

/** Runs in the last session, whose rows stay in the log and reach no segment. */
type LastStep = (db: Database) => Promise<Expected>;

function definitions(columns: readonly ModelColumn[]): string[] {
  return columns.map(({ name, type }) => `${name} ${type}`);
}

function insert(db: Database, table: string, columns: readonly ModelColumn[], rows: TextRow[]): Promise<number> {
  const given = (text: string | null, type: string): unknown => (type === 'JSON' ? typedValue(text, type) : text);
  return db.insert(
    table,
    rows.map((row) => Object.fromEntries(columns.map(({ name, type }, at) => [name, given(row[at], type)]))),
  );
}

function listed(columns: string, rows: readonly string[], indexes: readonly string[] = []): ExpectedRelation {
  const parse = (row: string): TextRow => row.split('|').map((value) => (value === 'NULL' ? null : value));
  return { columns: columns.split(', '), rows: rows.map(parse), indexes };
}

/** Enough rows are deleted for the log to hold them as a whole bitmap, and too few for a rewrite. */
async function writeTwoPages(db: Database): Promise<Expected> {
  const [columns, rows] = [definitions(TWO_PAGES), rowsOf(TWO_PAGES, 0, TWO_PAGE_ROWS)];
  await db.query(`CREATE TABLE two_pages (${columns}, INDEX (kind)) PROPERTIES ("bloom_filter_columns" = "block")`);
  await insert(db, 'two_pages', TWO_PAGES, rows);
  await db.query('DELETE FROM two_pages WHERE block IN (10, 130, 132)');
  const kept = rows.filter(([block]) => block !== '10' && block !== '130' && block !== '132');
  return { two_pages: { columns, rows: kept, indexes: ['bitmap kind', 'bloom block'], absent: { block: '61' } } };
}

async function writeEveryType(db: Database): Promise<LastStep> {
  const columns = definitions(EVERY_TYPE);
  const indexed = EVERY_TYPE.map(({ name }) => name).filter((name) => name !== 'label');
  await db.query(`CREATE TABLE every_type (${columns}, ${indexed.map((name) => `INDEX (${name})`)})
    PROPERTIES ("bloom_filter_columns" = "label")`);
  await insert(db, 'every_type', EVERY_TYPE, rowsOf(EVERY_TYPE, 0, SEALED_ROWS));
  await db.query('VACUUM every_type');
  return async (last) => {
    const end = SEALED_ROWS + LOGGED_ROWS;
    // The rows with each type's extremes go in the log too.
    const logged = [...rowsOf(EVERY_TYPE, SEALED_ROWS, end), ...rowsOf(EVERY_TYPE, 0, 3)];
    await insert(last, 'every_type', EVERY_TYPE, logged.slice(0, 1));
    await insert(last, 'every_type', EVERY_TYPE, logged.slice(1));
    await last.query('DELETE FROM every_type WHERE id % 101 = 7');
    const rows = [...rowsOf(EVERY_TYPE, 0, SEALED_ROWS), ...logged].filter(([id]) => Number(id) % 101 !== 7);
    const indexes = [...indexed.map((name) => `bitmap ${name}`), 'bloom label'];
    return { every_type: { columns, rows, indexes, absent: { label: 'label 501' } } };
  };
}

/** For each column with a term index, a condition, and a pattern for the text of the values that meet it. */
const SEARCHES: Readonly<Record<string, readonly [string, RegExp]>> = {
  tags: ["tags @> ARRAY['sky blue']", /sky blue/],
  sizes: ['-2 = ANY(sizes)', /,-2\}/],
  weights: ["weights && '{-0.5}'", /-0\.5/],
  props: ["props->'audio'->>'lang' = 'fr'", /"fr"/],
  title: ["title MATCH_ANY 'miserables peace'", /Misérables|Peace/],
};

/** The types and indexes that came with format 2. */
async function writeLaterTypes(db: Database): Promise<LastStep> {
  const model = [EVERY_TYPE[0], ...LATER_SCALARS, ...TERM_COLUMNS.map(([column]) => column)];
  const kinds = [
    ...LATER_SCALARS.map(({ name }) => [name === 'token' ? 'bloom' : 'bitmap', name]),
    ...TERM_COLUMNS.map(([{ name }, kind]) => [kind, name]),
  ];
  const methods: Record<string, string> = { bloom: 'BLOOM', words: 'INVERTED PROPERTIES ("parser" = "unicode")' };
  const clauses = kinds.map(([kind, name]) => `INDEX (${name}) USING ${methods[kind] ?? 'BITMAP'}`);
  const columns = definitions(model);
  await db.query(`CREATE TABLE later_types (${columns}, ${clauses})`);
  const sealed = rowsOf(model, 0, LATER_ROWS);
  await insert(db, 'later_types', model, sealed);
  await db.query('VACUUM later_types');
  return async (last) => {
    const logged = sealed.slice(0, LOGGED_ROWS);
    await insert(last, 'later_types', model, logged);
    await last.query('DELETE FROM later_types WHERE id % 101 = 7');
    const rows = [...sealed, ...logged].filter(([id]) => Number(id) % 101 !== 7);
    const searches = Object.entries(SEARCHES).map(([name, [condition, pattern]]) => {
      const place = model.findIndex((column) => column.name === name);
      return [name, [condition, rows.filter((row) => pattern.test(row[place] ?? '')).length]];
    });
    const absent = { token: '10000501-0000-0000-0000-000000000000' };
    const indexes = kinds.map((pair) => pair.join(' '));
    return { later_types: { columns, rows, indexes, absent, searches: Object.fromEntries(searches) } };
  };
}

async function writeModels(db: Database): Promise<LastStep> {
  await db.query(`
    CREATE TABLE sorted (k INT NOT NULL COMMENT 'the key', v TEXT DEFAULT 'none') DUPLICATE KEY (k) COMMENT 'in order';
    CREATE TABLE members (k INT, v TEXT, INDEX (v) COMMENT 'by value') UNIQUE KEY (k);
    CREATE TABLE accounts (k TEXT PRIMARY KEY, v INT);
    CREATE TABLE totals (k INT, s BIGINT SUM, lo INT MIN, hi INT MAX, r TEXT REPLACE, n TEXT REPLACE_IF_NOT_NULL)
      AGGREGATE KEY (k);
    INSERT INTO sorted VALUES (2, 'b'), (1, 'a'), (2, 'c');
    INSERT INTO members VALUES (1, 'old'), (2, 'kept'), (NULL, 'no key');
    INSERT INTO accounts VALUES ('a', 1), ('b', 2);
    INSERT INTO totals VALUES (1, 10, 5, 5, 'first', 'first'), (2, 1, 1, 1, 'only', 'only');
    VACUUM sorted, members, accounts, totals;
    CREATE VIEW named (id, name) AS SELECT k, upper(v) FROM members WHERE k IS NOT NULL`);
  return async (last) => {
    await last.transaction((tx) =>
      tx.query(`
        INSERT INTO sorted (k) VALUES (0);
        INSERT INTO members VALUES (1, 'new'), (3, 'added');
        UPDATE accounts SET v = 20 WHERE k = 'b';
        INSERT INTO totals VALUES (1, 7, 3, 9, NULL, NULL)`),
    );
    return {
      sorted: listed('k INT, v TEXT', ['0|none', '1|a', '2|b', '2|c']),
      members: listed('k INT, v TEXT', ['1|new', '2|kept', '3|added', 'NULL|no key'], ['bitmap v']),
      accounts: listed('k TEXT, v INT', ['a|1', 'b|20']),
      totals: listed('k INT, s BIGINT, lo INT, hi INT, r TEXT, n TEXT', ['1|17|3|9|NULL|first', '2|1|1|1|only|only']),
      named: listed('id INT, name TEXT', ['1|NEW', '2|KEPT', '3|ADDED']),
    };
  };
}

/** Its segment has a column that the table has lost, lacks one that it has gained, and holds one in a narrower type. */
async function writeChangedSchema(db: Database): Promise<Expected> {
  await db.query(`
    CREATE TABLE original (a SMALLINT, gone TEXT, b TEXT);
    INSERT INTO original VALUES (1, 'x', 'one'), (2, 'y', NULL);
    VACUUM original;
    ALTER TABLE original DROP COLUMN gone, RENAME COLUMN b TO renamed, ALTER COLUMN a TYPE BIGINT,
      ADD COLUMN added DATE DEFAULT '2024-06-01' FIRST, RENAME TO changed;
    CREATE INDEX ON changed (added);
    INSERT INTO changed VALUES ('2025-01-01', 5000000000, 'three')`);
  const rows = ['2024-06-01|1|one', '2024-06-01|2|NULL', '2025-01-01|5000000000|three'];
  return { changed: listed('added DATE, a BIGINT, renamed TEXT', rows, ['bitmap added']) };
}

/** Its last step must be followed at once by closing: an index is then part built, and a rewrite waits behind it. */
async function writeUnfinished(db: Database): Promise<LastStep> {
  await db.query(`CREATE TABLE unfinished AS
    SELECT n % 9 AS k, n % 4 AS v FROM generate_series(0, ${UNFINISHED_ROWS - 1}) n`);
  await db.query('VACUUM unfinished');
  return async (last) => {
    // This returns only when the rewrite ends, so closing cancels it.
    last.query('ALTER TABLE unfinished ADD INDEX (k), ALTER COLUMN v TYPE DECIMAL(12,1)').catch((error) => {
      if (error.code !== 'cancelled') throw error;
    });
    while (!last.jobs().some(({ state, done }) => state === 'RUNNING' && done > 0)) await setTimeout(1);
    const rows = Array.from({ length: UNFINISHED_ROWS }, (_, n) => `${n % 9}|${n % 4}.0`);
    return { unfinished: listed('k INT, v DECIMAL(12,1)', rows, ['bitmap k']) };
  };
}

async function inSession<T>(directory: string, segmentRows: number, work: (db: Database) => Promise<T>): Promise<T> {
  const db = await open(directory, { segmentRows, threads: 1 });
  try {
    return await work(db);
  } finally {
    await db.close();
  }
}

export async function writeDatabase(directory: string): Promise<Expected> {
  const expected = await inSession(directory, TWO_PAGE_ROWS, writeTwoPages);
  const lastSteps = await inSession(directory, SEGMENT_ROWS, async (db) => {
    Object.assign(expected, await writeChangedSchema(db));
    await db.waitForJobs();
    return [await writeEveryType(db), await writeLaterTypes(db), await writeModels(db), await writeUnfinished(db)];
  });
  await inSession(directory, SEGMENT_ROWS, async (db) => {
    for (const step of lastSteps) Object.assign(expected, await step(db));
  });
  return expected;
}
