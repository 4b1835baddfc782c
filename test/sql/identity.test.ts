// The expected values are PostgreSQL 15's, except for AUTO_INCREMENT and for what is refused as unsupported.

import { cpSync, writeFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { tableFromArrays } from 'apache-arrow';
import { expect, test } from 'vitest';
import { serverSchemas } from '../../src/server/catalog/schemas.js';
import { failure, lines, sandbox, temporaryDatabase } from '../support/databases.js';

const EVENTS = `CREATE TABLE t (
  id SERIAL, n TEXT, at TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP(3), u UUID DEFAULT gen_random_uuid(),
  j JSONB DEFAULT '{}'::jsonb, CONSTRAINT pk PRIMARY KEY (id))`;

async function connect(setup) {
  const db = await temporaryDatabase(setup, { threads: 1 });
  const session = db.session({ schemas: serverSchemas({ user: 'me', database: 'shop' }) });
  const refusal = async (sql) => {
    const { code, sqlState } = await failure(session.query(sql));
    return code === 'unsupported' ? code : sqlState;
  };
  return { db, ask: (sql) => lines(session, sql), refusal };
}

test('every way of writing fills what it leaves out, in order, and keeps what it gives', async () => {
  const { db, ask } = await connect(EVENTS);
  const box = sandbox();
  expect(await ask("INSERT INTO t (id, n) VALUES (DEFAULT, 'a'), (-1, 'b') RETURNING id, j")).toEqual([
    '1|{}',
    '-1|{}',
  ]);
  expect(await ask('INSERT INTO t DEFAULT VALUES RETURNING id')).toEqual(['2']);
  const sorted = "INSERT INTO t (n) SELECT x FROM (VALUES ('d'), ('c')) v (x) ORDER BY x";
  expect(await ask(`${sorted} RETURNING id, n`)).toEqual(['3|c', '4|d']);
  await ask(`EXPLAIN ${sorted}; EXPLAIN INSERT INTO t DEFAULT VALUES; ${sorted}`);
  await ask("INSERT INTO t (id, n) VALUES (DEFAULT, 'e'), (2, 'f') ON CONFLICT ON CONSTRAINT pk DO UPDATE SET n = 'F'");
  await db.insert('t', [{ n: 'g' }, { id: -2, n: 'h', u: null }]);
  await db.insert('t', { n: 'i' }, { onConflict: 'ignore' });
  await db.insert('t', tableFromArrays({ n: ['j'] }));
  writeFileSync(box.path('a.jsonl'), '{"n":"k"}\n{"n":"l","id":-3,"u":null}\n');
  await db.load('t', box.path('a.jsonl'));
  writeFileSync(box.path('a.csv'), 'n\nm\n');
  await ask(`COPY t (n) FROM '${box.path('a.csv')}' (HEADER); COPY (SELECT 'o' AS n) TO '${box.path('a.parquet')}'`);
  await db.load('t', box.path('a.parquet'));
  expect(await ask("SELECT string_agg(id || n, ' ' ORDER BY id) FROM t")).toEqual([
    '-3l -2h -1b 1a 2F 3c 4d 5c 6d 7e 8g 9i 10j 11k 12m 13o',
  ]);
  expect(await ask("SELECT count(u), count(DISTINCT u), min(at) > now() - INTERVAL '1 hour' FROM t")).toEqual([
    '14|14|true',
  ]);
  const [returned] = await ask('UPDATE t SET u = DEFAULT WHERE id = -2 RETURNING u');
  expect(await ask('SELECT u FROM t WHERE id = -2 AND u IS NOT NULL')).toEqual([returned]);
});

test('a counter outlasts deletes and a crash, and loads side by side share it', async () => {
  const box = sandbox();
  const db = await box.open({ threads: 1 });
  await db.query('CREATE TABLE t (id BIGSERIAL, n INT)');
  writeFileSync(box.path('a.csv'), `n\n${'7\n'.repeat(20_000)}`);
  const load = () => db.load('t', box.path('a.csv'));
  await Promise.all([load(), load(), db.query('INSERT INTO t (n) SELECT * FROM generate_series(1, 10000)')]);
  expect(await lines(db, 'SELECT count(DISTINCT id), max(id) FROM t')).toEqual(['50000|50000']);
  await db.query('DELETE FROM t');
  cpSync(box.path('test.db'), box.path('crashed.db'), { recursive: true });
  const recovered = await box.open({ threads: 1 }, 'crashed.db');
  expect(await lines(recovered, 'INSERT INTO t DEFAULT VALUES RETURNING id')).toEqual(['50001']);
});

test.each([
  'TRUNCATE t RESTART IDENTITY',
  'ALTER TABLE t ALTER n SET NOT NULL',
  'ALTER TABLE t ADD PRIMARY KEY (n)',
  'ALTER TABLE t ADD u UUID DEFAULT gen_random_uuid()',
])('a load that is overtaken by %s fails', async (change) => {
  const { db, ask } = await connect('CREATE TABLE t (id SERIAL, n INT)');
  const input = new PassThrough();
  const copyIn = async function* () {
    await ask(change);
    yield* input.end('\\N\n');
  };
  expect((await failure(db.query('COPY t (n) FROM STDIN', [], { copyIn }))).sqlState).toBe('40001');
});

test('a rollback leaves a gap, and undoes a restart', async () => {
  const { ask } = await connect(EVENTS);
  const next = async () => (await ask('INSERT INTO t DEFAULT VALUES RETURNING id'))[0];
  await ask('BEGIN; INSERT INTO t DEFAULT VALUES; ROLLBACK');
  expect(await next()).toBe('2');
  await ask('BEGIN; TRUNCATE t RESTART IDENTITY; INSERT INTO t DEFAULT VALUES; ROLLBACK; TRUNCATE t CONTINUE IDENTITY');
  expect(await next()).toBe('3');
  await ask('TRUNCATE t RESTART IDENTITY CASCADE');
  expect(await next()).toBe('1');
  await ask('ALTER TABLE t ALTER id TYPE BIGINT; ALTER TABLE t ALTER id RESTART WITH 9007199254740993');
  expect([await next(), await next()]).toEqual(['9007199254740993', '9007199254740994']);
});

test('GENERATED ALWAYS takes a value only on request, and stops at its limit', async () => {
  const { db, ask, refusal } = await connect(`CREATE TABLE t (id INT GENERATED ALWAYS AS IDENTITY
    (sequence name "s" INCREMENT BY -5 MINVALUE 0 MAXVALUE 10 START WITH 10 CACHE 1), n INT)`);
  for (const sql of ['INSERT INTO t VALUES (1)', 'INSERT INTO t SELECT 1', 'UPDATE t SET id = 1'])
    expect(await refusal(sql)).toBe('428C9');
  expect((await failure(db.insert('t', { id: 1 }))).sqlState).toBe('428C9');
  expect(await ask('INSERT INTO t OVERRIDING SYSTEM VALUE VALUES (77), (DEFAULT) RETURNING id')).toEqual(['77', '10']);
  expect(await ask('INSERT INTO t OVERRIDING USER VALUE SELECT 77, 1 RETURNING id, n')).toEqual(['5|1']);
  expect(await ask('INSERT INTO t OVERRIDING USER VALUE VALUES (77) RETURNING id')).toEqual(['0']);
  expect(await refusal('INSERT INTO t DEFAULT VALUES')).toBe('2200H');
});

test('only AUTO_INCREMENT counts in place of NULL', async () => {
  const { db, ask, refusal } = await connect(
    'CREATE TABLE a (id BIGINT AUTO_INCREMENT(100)); CREATE TABLE s (id SERIAL)',
  );
  await ask('INSERT INTO a VALUES (NULL), (5); INSERT INTO a SELECT nullif(g, 2) FROM generate_series(1, 2) g');
  await db.insert('a', { id: null });
  expect(await ask('SELECT id FROM a ORDER BY id')).toEqual(['1', '5', '100', '101', '102']);
  expect(await refusal('INSERT INTO s VALUES (NULL)')).toBe('23502');
  expect((await failure(db.insert('s', { id: null }))).sqlState).toBe('23502');
});

test('old rows keep their values when a default changes', async () => {
  const { ask } = await connect('CREATE TABLE t (a INT); INSERT INTO t VALUES (1)');
  await ask(`ALTER TABLE t ADD k INT DEFAULT 5, ADD e INT, ADD COLUMN IF NOT EXISTS a INT, ADD at TIMESTAMP NOT NULL DEFAULT now(),
    ALTER k SET DEFAULT 6, ALTER e SET DEFAULT 7; INSERT INTO t VALUES (2);
    ALTER TABLE ONLY t ALTER k DROP DEFAULT; ALTER TABLE t ALTER k TYPE DECIMAL(12, 1); INSERT INTO t VALUES (3)`);
  const expected = ['1|5.0|NULL|true', '2|6.0|7|true', '3|NULL|7|true'];
  expect(await ask('SELECT a, k, e, at <= localtimestamp FROM t ORDER BY a')).toEqual(expected);
  await ask('VACUUM');
  expect(await ask('SELECT a, k, e, at <= localtimestamp FROM t ORDER BY a')).toEqual(expected);
});

test('NOT NULL and a primary key are enforced from when they are added until they are dropped', async () => {
  const { ask, refusal } = await connect(`CREATE TABLE t (a INT, b INT);
    INSERT INTO t SELECT g, nullif(g, 9000) FROM generate_series(1, 10000) g; DELETE FROM t WHERE a = 1`);
  expect(await refusal('ALTER TABLE t ALTER a SET NOT NULL, ALTER b SET NOT NULL')).toBe('23502');
  await ask('INSERT INTO t VALUES (NULL, NULL); DELETE FROM t WHERE b IS NULL; ALTER TABLE t ALTER b SET NOT NULL');
  expect(await ask('SELECT count(b), sum(b), min(b) FROM t')).toEqual(['9998|49995999|2']);
  expect(await refusal('INSERT INTO t VALUES (1, NULL)')).toBe('23502');
  expect(await refusal('ALTER TABLE t ADD PRIMARY KEY (a)')).toBe('unsupported');
  await ask(
    'TRUNCATE t; ALTER TABLE t ALTER b DROP NOT NULL, ADD CONSTRAINT k PRIMARY KEY (a); INSERT INTO t VALUES (1), (2)',
  );
  for (const sql of [
    'INSERT INTO t VALUES (1)',
    'INSERT INTO t VALUES (3), (3)',
    'INSERT INTO t SELECT * FROM generate_series(2, 10000)',
    'UPDATE t SET a = 1',
  ])
    expect(await refusal(sql)).toBe('23505');
  expect(await refusal('INSERT INTO t VALUES (NULL)')).toBe('23502');
  expect(await refusal('ALTER TABLE t ALTER a DROP NOT NULL')).toBe('42P16');
  await ask('ALTER TABLE t DROP CONSTRAINT k, DROP CONSTRAINT IF EXISTS k; INSERT INTO t VALUES (1); VACUUM');
  expect(await ask('SELECT a FROM t ORDER BY a')).toEqual(['1', '1', '2']);
});

test('what cannot hold is refused', async () => {
  const { refusal } = await connect(`${EVENTS}; INSERT INTO t DEFAULT VALUES`);
  const expected = {
    'ALTER TABLE t ADD x SERIAL': 'unsupported',
    'ALTER TABLE t ADD x UUID DEFAULT gen_random_uuid()': 'unsupported',
    'ALTER TABLE t ADD CONSTRAINT x UNIQUE (n)': 'unsupported',
    "ALTER TABLE t ADD CONSTRAINT x CHECK (n > 'a')": 'unsupported',
    'ALTER TABLE t ADD CONSTRAINT x FOREIGN KEY (id) REFERENCES t': 'unsupported',
    'CREATE TABLE n (a INT GENERATED ALWAYS AS IDENTITY (CYCLE))': 'unsupported',
    'CREATE TABLE n (a INT DEFAULT (SELECT 1))': 'unsupported',
    'UPDATE t SET id = DEFAULT': 'unsupported',
    'SELECT lastval()': 'unsupported',
    'CREATE TABLE n (a TEXT GENERATED ALWAYS AS IDENTITY)': '22023',
    'CREATE TABLE n (a SMALLINT GENERATED ALWAYS AS IDENTITY (START 40000))': '22023',
    'CREATE TABLE n (a INT GENERATED ALWAYS AS IDENTITY (INCREMENT 0))': '22023',
    'ALTER TABLE t ALTER id RESTART 0': '22023',
    'ALTER TABLE t ALTER n RESTART': '55000',
    'ALTER TABLE t DROP CONSTRAINT other': '42704',
  };
  for (const [sql, state] of Object.entries(expected)) expect([sql, await refusal(sql)]).toEqual([sql, state]);
});

test('SHOW CREATE TABLE and the catalog tell all of it', async () => {
  const { db, ask } = await connect(`${EVENTS}; ALTER TABLE t ADD g SMALLINT NOT NULL,
    ALTER g ADD GENERATED BY DEFAULT AS IDENTITY (START 3 INCREMENT 2), ALTER g SET GENERATED ALWAYS`);
  const [[, definition]] = (await db.query('SHOW CREATE TABLE t')).textRows();
  await ask(`DROP TABLE t; ${definition}`);
  expect(
    await ask(`SELECT column_name, column_default, is_identity, identity_generation, identity_start
      FROM information_schema.columns WHERE table_schema = 'public' AND column_name IN ('id', 'u', 'g') ORDER BY 1`),
  ).toEqual([
    'g|NULL|YES|ALWAYS|3',
    "id|nextval('t_id_seq'::regclass)|NO|NULL|NULL",
    'u|gen_random_uuid()|NO|NULL|NULL',
  ]);
  expect(
    await ask(`SELECT attname, attidentity, pg_get_serial_sequence('public.t', attname),
        (SELECT concat_ws(' ', seqstart, seqincrement, seqmin, seqmax) FROM pg_sequence
          WHERE seqrelid = pg_get_serial_sequence(attrelid::regclass::text, attname)::regclass::oid)
      FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum IN (1, 2, 6) ORDER BY attnum`),
  ).toEqual(['id||public.t_id_seq|1 1 1 2147483647', 'n||NULL|NULL', 'g|a|public.t_g_seq|3 2 1 32767']);
  expect(await ask('SELECT conname FROM pg_constraint')).toEqual(['pk']);
});

test('setval moves the counter of the table that it names', async () => {
  const { ask, refusal } = await connect(`CREATE SCHEMA s; CREATE TABLE t (id SERIAL); CREATE TABLE s.t (id SERIAL);
    INSERT INTO s.t VALUES (7), (40)`);
  const setval = (rest) => `SELECT setval(pg_get_serial_sequence('s."t"', 'id'), ${rest}`;
  const next = (table) => ask(`INSERT INTO ${table} DEFAULT VALUES RETURNING id`);
  expect(await ask(setval('max(id)) FROM s.t'))).toEqual(['40']);
  expect([await next('s.t'), await next('t')]).toEqual([['41'], ['1']]);
  expect(await ask(setval('(SELECT max(id) + 9 FROM s.t), false)'))).toEqual(['50']);
  await ask(setval('NULL)'));
  expect(await next('s.t')).toEqual(['50']);
  expect(await refusal(setval('id) FROM s.t'))).toBe('unsupported');
});
