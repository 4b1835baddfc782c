import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { serverSchemas } from '../../src/server/catalog/schemas.js';
import { failure, lines, temporaryDatabase } from '../support/databases.js';
import { startServer } from './support.js';

const SETUP = `
  CREATE TABLE orders (
    id BIGINT, line SMALLINT, mode VARCHAR(10) DEFAULT 'it''s' COMMENT 'how it went', price DECIMAL(15,2) DEFAULT 3,
    "Order" DATE NOT NULL, PRIMARY KEY (line, id)
  ) COMMENT 'sales';
  CREATE INDEX by_day ON orders ("Order") USING BITMAP;
  CREATE VIEW dear AS SELECT id, price * 2 AS twice FROM orders`;

async function connect(setup = SETUP) {
  const db = await temporaryDatabase(setup, { threads: 1 });
  const session = db.session({ schemas: serverSchemas({ user: "o'neil", database: 'shop' }) });
  return { db, session, ask: (sql, parameters = []) => lines(session, sql, parameters) };
}

test('a look-up by name compares as an oid and shows as a name', async () => {
  const { ask } = await connect();
  expect(
    await ask(`SELECT pg_catalog.to_regtype('int4'), to_regtype('hstore'), typname, relname FROM pg_type t, pg_class c
      WHERE t.oid = to_regtype('bigint[]') AND c.oid = to_regclass('orders')`),
  ).toEqual(['integer|NULL|_int8|orders']);
});

test('generate_subscripts advances with unnest, from the lower bound', async () => {
  const { ask } = await connect();
  expect(
    await ask('SELECT unnest(indkey), generate_subscripts(indkey, 1) FROM pg_index WHERE indisprimary ORDER BY 2'),
  ).toEqual(['2|0', '1|1']);
  expect(await ask("SELECT * FROM generate_subscripts(ARRAY['a', NULL], 1)")).toEqual(['1', '2']);
});

test("column names are gathered into a name[], whose text Sequelize's sync() parses", async () => {
  const sql = postgres((await startServer(SETUP)).login);
  onTestFinished(() => sql.end());
  const rows = await sql`SELECT array_agg(attname), min(upper(attname)) FROM pg_attribute`;
  expect(rows.columns.map(({ type }) => type)).toEqual([1003, 25]);
});

test('indkey is sent as an int2vector, and a copy of it as an array', async () => {
  const sql = postgres((await startServer(SETUP)).login);
  onTestFinished(() => sql.end());
  await sql`CREATE TABLE keys AS SELECT indkey AS copy FROM pg_index WHERE indisprimary`;
  const rows = await sql`SELECT indkey, copy FROM pg_index, keys WHERE indisprimary`;
  expect(rows.columns.map(({ type }) => type)).toEqual([22, 1005]);
  expect(rows[0].indkey).toBe('2 1');
});

test('temporary tables show to their own session, and hide stored ones', async () => {
  const { db, session, ask } = await connect();
  await session.query('CREATE TEMP TABLE orders (n INT PRIMARY KEY); CREATE TEMP VIEW v AS SELECT n AS m FROM orders');
  const temporary = `SELECT relname, attname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE relpersistence = 't' AND pg_table_is_visible(c.oid) ORDER BY 1`;
  expect(await ask(temporary)).toEqual(['orders|n', 'orders_pkey|n', 'v|m']);
  expect(await ask("SELECT 'public.orders'::regclass, 'pg_temp.orders'::regclass")).toEqual(['public.orders|orders']);
  expect(await lines(db.session({ schemas: serverSchemas({ user: 'a', database: 'b' }) }), temporary)).toEqual([]);
  await session.query('DROP TABLE orders');
  expect(await ask("SELECT 'public.orders'::regclass")).toEqual(['orders']);
});

test('COMMENT ON sets and removes comments', async () => {
  const { session, ask } = await connect();
  await session.query(`COMMENT ON TABLE orders IS 'it''s new'; COMMENT ON COLUMN public.orders."Order" IS 'day';
    COMMENT ON COLUMN orders.mode IS NULL; BEGIN; COMMENT ON TABLE orders IS 'undone'; ROLLBACK`);
  expect(
    await ask("SELECT objsubid, description FROM pg_description WHERE objoid = 'orders'::regclass ORDER BY 1"),
  ).toEqual(["0|it's new", '5|day']);
  await expect(session.query("COMMENT ON COLUMN orders.none IS 'x'")).rejects.toThrow('column "none"');
  await expect(session.query("COMMENT ON VIEW dear IS 'x'")).rejects.toThrow('does not support COMMENT ON VIEW');
});

test('information_schema describes tables, views and keys', async () => {
  const { ask } = await connect();
  expect(
    await ask(`SELECT table_catalog, table_schema, table_name, table_type FROM information_schema.tables
      WHERE table_schema IN ('public', 'parts') ORDER BY 2, 3`),
  ).toEqual(['shop|parts|orders|BASE TABLE', 'shop|public|dear|VIEW', 'shop|public|orders|BASE TABLE']);
  expect(
    await ask(`SELECT column_name, data_type, is_nullable, column_default, character_maximum_length, numeric_precision, numeric_scale
      FROM information_schema.columns WHERE table_schema = 'public' ORDER BY table_name DESC, ordinal_position`),
  ).toEqual([
    'id|bigint|NO|NULL|NULL|64|0',
    'line|smallint|NO|NULL|NULL|16|0',
    "mode|character varying|YES|'it''s'|10|NULL|NULL",
    'price|numeric|YES|3.00|NULL|15|2',
    'Order|date|NO|NULL|NULL|NULL|NULL',
    'id|bigint|YES|NULL|NULL|64|0',
    'twice|numeric|YES|NULL|NULL|25|2',
  ]);
  expect(
    await ask(`SELECT constraint_type, string_agg(column_name, ',' ORDER BY ordinal_position)
      FROM information_schema.table_constraints JOIN information_schema.key_column_usage USING (constraint_name) GROUP BY 1`),
  ).toEqual(['PRIMARY KEY|line,id']);
});

test('every table that pg_class lists can be read, and has the columns that pg_attribute gives it', async () => {
  const { ask, session } = await connect();
  const listed = await ask(`SELECT c.oid::regclass::text, nspname, relname, string_agg(attname, ',' ORDER BY attnum)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid
    WHERE relkind <> 'i' GROUP BY c.oid, 2, 3`);
  expect(listed.length).toBeGreaterThan(30);
  for (const [shown, schema, name, columns] of listed.map((line) => line.split('|'))) {
    expect([name, `${schema}.${name}`]).toContain(shown);
    expect((await session.query(`SELECT * FROM ${shown}`)).columns.map((each) => each.name).join()).toBe(columns);
  }
});

test.each([
  [
    'current_user, current_database(), current_schema, current_schemas(true), (current_schemas(false))[1]',
    "o'neil|shop|public|{pg_catalog,public}|public",
  ],
  [
    "version() LIKE 'PostgreSQL 15.0 (Bitloom %', current_setting('server_version_num'), current_setting('none', true)",
    'true|150000|NULL',
  ],
  [
    `'ORDERS'::regclass, 'parts."orders"'::regclass::text, 'pg_class'::regclass::oid, 0::regclass, NULL::regclass`,
    'orders|parts.orders|1259|-|NULL',
  ],
  [
    "to_regclass('none'), to_regclass('public.dear'), 'int4'::regtype, 'public'::regnamespace::oid",
    'NULL|dear|integer|2200',
  ],
  [
    'format_type(1700, 983046), format_type(1043, 14), format_type(1007, NULL)',
    'numeric(15,2)|character varying(10)|integer[]',
  ],
  ["obj_description('orders'::regclass, 'pg_class'), col_description('orders'::regclass, 3)", 'sales|how it went'],
  [
    "pg_get_indexdef('by_day'::regclass), pg_get_indexdef('orders_pkey'::regclass, 1, true)",
    'CREATE INDEX by_day ON public.orders USING bitmap ("Order")|line',
  ],
  [
    'pg_size_pretty(10239), pg_size_pretty(10240), pg_size_pretty(10485760), pg_size_pretty(1e15::bigint)',
    '10239 bytes|10 kB|10 MB|909 TB',
  ],
  [`quote_ident('a'), quote_ident('order'), quote_ident('a"b')`, 'a|"order"|"a""b"'],
  [
    "indkey[0], 1 = ANY(indkey), 3 = ANY(indkey) FROM pg_index WHERE indrelid = 'orders'::regclass AND indisprimary",
    '2|true|false',
  ],
  // The caller's names must not be taken for those inside a function.
  ['format_type(arg.oid + 1, modifier) FROM (VALUES (22, -1)) arg (oid, modifier)', 'integer'],
  ['format_type(max(oid), -1) FROM pg_type WHERE oid < 24', 'integer'],
])('SELECT %s', async (sql, expected) => {
  const { ask } = await connect();
  expect(await ask(`SELECT ${sql}`)).toEqual([expected]);
});

test('an unknown name is an error, and a name can be a parameter', async () => {
  const { ask, session, db } = await connect();
  expect(await failure(session.query("SELECT 'none'::regclass"))).toMatchObject({
    sqlState: '42P01',
    message: 'relation "none" does not exist',
  });
  expect(await ask('SELECT relnatts FROM pg_class WHERE oid = $1::regclass', ['orders'])).toEqual(['5']);
  expect((await failure(session.query('SELECT format_type(1)'))).sqlState).toBe('42883');
  expect((await failure(session.query('SELECT * FROM pg_catalog.constructor'))).code).toBe('not_found');
  expect((await failure(db.query("SELECT 'orders'::regclass"))).code).toBe('unsupported');
});

test('the catalog follows changes, keeps its oids, and outlives a broken view', async () => {
  const { ask, db } = await connect(`CREATE TABLE first (a INT); ${SETUP}`);
  const oids = "SELECT oid FROM pg_class WHERE relname IN ('orders', 'by_day', 'dear') ORDER BY 1";
  const before = await ask(oids);
  // The view is made before the job changes the type.
  await Promise.all([
    db.query('ALTER TABLE first ALTER COLUMN a TYPE DOUBLE'),
    db.query('CREATE VIEW broken AS SELECT a & 1 FROM first'),
  ]);
  await db.query("ALTER TABLE first RENAME TO second; INSERT INTO orders VALUES (1, 1, 'a', 1, '2024-01-01'); VACUUM");
  expect(await ask(oids)).toEqual(before);
  expect(
    await ask(
      "SELECT relname, relnatts, reltuples FROM pg_class WHERE oid::regclass::text IN ('first', 'broken', 'orders') ORDER BY 1",
    ),
  ).toEqual(['broken|0|-1', 'orders|5|1']);
  const [, { bytes }] = await db.info();
  expect(
    await ask("SELECT pg_total_relation_size('orders'), pg_table_size('orders'::regclass) + pg_indexes_size('orders')"),
  ).toEqual([`${bytes}|${bytes}`]);
});

test('postgres.js learns the array types from pg_type', async () => {
  const { login } = await startServer(SETUP);
  const sql = postgres(login);
  onTestFinished(() => sql.end());
  expect([...(await sql`SELECT n FROM generate_series(1, 5) n WHERE n = ANY(${[2, 4]}) ORDER BY n`)]).toEqual([
    { n: 2 },
    { n: 4 },
  ]);
});

test("pg_indexes shows a word index's parser", async () => {
  const { ask } = await connect(`CREATE TABLE films (title TEXT);
    CREATE INDEX words ON films (title) USING INVERTED PROPERTIES ("parser" = "unicode")`);
  expect(await ask('SELECT indexdef FROM pg_indexes')).toEqual([
    'CREATE INDEX words ON public.films USING inverted (title) PROPERTIES ("parser" = "unicode")',
  ]);
});

test('the catalog shows each schema, and follows search_path', async () => {
  const { session, ask } = await connect(`CREATE SCHEMA "My s"; CREATE TABLE t (n INT); CREATE TABLE "My s.t" (n INT);
    CREATE TABLE "My s".t (n INT PRIMARY KEY); CREATE VIEW "My s".v AS FROM t; INSERT INTO "My s".t VALUES (7)`);
  const relations = `SELECT nspname, relname, c.oid::regclass, pg_table_is_visible(c.oid) FROM pg_class c
    JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname IN ('public', 'My s') AND relname IN ('t', 'v') ORDER BY 1, 2`;
  const path = 'SELECT current_schema(), current_schemas(false), current_schemas(true)';
  expect(await ask(relations)).toEqual(['My s|t|"My s".t|false', 'My s|v|"My s".v|false', 'public|t|t|true']);
  expect(await ask(`SELECT to_regclass('"My s".t'), to_regclass('"My s.t"')`)).toEqual(['"My s".t|"My s.t"']);
  expect(await ask('SELECT table_schema, table_name FROM information_schema.table_constraints')).toEqual(['My s|t']);
  await session.query('SET search_path = missing, "My s", public');
  expect(await ask(relations)).toEqual(['My s|t|t|true', 'My s|v|v|true', 'public|t|public.t|false']);
  expect(await ask(path)).toEqual(['My s|{"My s",public}|{pg_catalog,"My s",public}']);
  await session.query(`DROP TABLE "My s.t"; SET search_path = ''`);
  expect(await ask(path)).toEqual(['NULL|{}|{pg_catalog}']);
  expect(await ask('SELECT n FROM parts."My s.t"')).toEqual(['7']);
});

test('privileges, lists of type names and EXISTS with no columns', async () => {
  const client = await (await startServer('CREATE TABLE t (a INT)')).connect();
  const text = `SELECT has_schema_privilege('public', 'CREATE'), has_schema_privilege('pg_catalog', 'CREATE'),
    has_table_privilege('ann', 't', 'INSERT'), has_table_privilege('pg_class', 'INSERT'),
    23 = ANY('{int,int8}'::regtype[]), 21 = ANY('{int,int8}'::regtype[]), EXISTS (SELECT FROM t), EXISTS (SELECT FROM pg_am)`;
  const { rows } = await client.query({ text, rowMode: 'array' });
  expect(rows).toEqual([[true, false, true, false, true, false, false, true]]);
});
