import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { sql } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import { migrate } from 'drizzle-orm/node-postgres/migrator';
import pg from 'pg';
import { sales, users } from './drizzle-schema.js';

const here = import.meta.dirname;
const kit = (...args) =>
  execFileSync(process.execPath, [join(here, 'node_modules/drizzle-kit/bin.cjs'), ...args, '--dialect=postgresql'], {
    encoding: 'utf8',
  });

const pool = new pg.Pool();
const db = drizzle(pool);

kit('generate', `--schema=${join(here, 'drizzle-schema.js')}`, '--out=migrations');
for (let run = 0; run < 2; run++) await migrate(db, { migrationsFolder: resolve('migrations') });
assert.deepEqual((await pool.query('SELECT id FROM drizzle.__drizzle_migrations')).rows, [{ id: 1 }]);

const [ann, bo] = await db
  .insert(users)
  .values([{ name: 'Ann' }, { name: 'Bo' }])
  .returning();
assert.deepEqual([ann.id, ann.name, bo.id, bo.name], [1, 'Ann', 2, 'Bo']);
assert.notEqual(ann.token, bo.token);
assert.ok(Math.abs(ann.joined - Date.now()) < 60_000);

const sell = (total) =>
  db
    .insert(sales)
    .values({ shop: 1, item: 2, total })
    .onConflictDoUpdate({ target: [sales.shop, sales.item], set: { total: sql`${sales.total} + excluded.total` } })
    .returning();
await sell('1.25');
assert.deepEqual(await sell('2.50'), [{ shop: 1, item: 2, total: '3.75' }]);

await pool.query('CREATE VIEW names AS SELECT name FROM users');
await pool.end();

const { PGDATABASE, PGHOST, PGPORT } = process.env;
kit('pull', `--url=postgresql://${PGHOST}:${PGPORT}/${PGDATABASE}`, '--out=pulled');
const { tables, views } = JSON.parse(readFileSync('pulled/meta/0000_snapshot.json', 'utf8'));
assert.deepEqual(
  Object.values(tables['public.users'].columns).map((each) => [each.name, each.type, each.primaryKey, each.default]),
  [
    ['id', 'serial', true, undefined],
    ['name', 'text', false, undefined],
    ['token', 'uuid', false, 'gen_random_uuid()'],
    ['joined', 'timestamp with time zone', false, 'now()'],
  ],
);
assert.deepEqual(
  tables['public.users'].indexes.users_name.columns.map(({ expression }) => expression),
  ['name'],
);
assert.deepEqual(
  Object.values(tables['public.sales'].compositePrimaryKeys).map(({ columns }) => columns),
  [['shop', 'item']],
);
assert.equal(tables['public.sales'].columns.total.type, 'numeric(9, 2)');
assert.equal(views['public.names'].definition, 'SELECT name FROM users');
