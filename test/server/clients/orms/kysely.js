import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { Kysely, Migrator, PostgresDialect, sql } from 'kysely';
import pg from 'pg';

const db = new Kysely({ dialect: new PostgresDialect({ pool: new pg.Pool() }) });

let runs = 0;
const people = {
  async up(db) {
    runs++;
    // Long enough for a second migrator to get here too, if the lock let it.
    await setTimeout(200);
    await db.schema
      .createTable('person')
      .addColumn('id', 'serial', (column) => column.primaryKey())
      .addColumn('name', 'varchar(40)', (column) => column.notNull())
      .addColumn('created', 'timestamptz', (column) => column.defaultTo(sql`now()`).notNull())
      .execute();
    await db.schema.createIndex('person_name').on('person').column('name').execute();
  },
  down: (db) => db.schema.dropTable('person').execute(),
};
const migrator = (migrations) => new Migrator({ db, provider: { getMigrations: async () => migrations } });
const statuses = ({ error, results }) => {
  assert.ifError(error);
  return results.map(({ status }) => status);
};
const tables = async () => (await db.introspection.getTables()).filter(({ schema }) => schema === 'public');

const both = await Promise.all([1, 2].map(() => migrator({ '1_people': people }).migrateToLatest()));
assert.deepEqual(both.flatMap(statuses), ['Success']);
assert.equal(runs, 1);

const broken = {
  async up(db) {
    await db.schema.createTable('half').addColumn('n', 'integer').execute();
    await sql`select 1 / 0`.execute(db);
  },
};
assert.equal((await migrator({ '1_people': people, '2_broken': broken }).migrateToLatest()).error.code, '22012');

const [person, ...others] = await tables();
assert.deepEqual([person.name, others], ['person', []]);
assert.deepEqual(
  person.columns.map((each) => [
    each.name,
    each.dataType,
    each.isNullable,
    each.hasDefaultValue,
    each.isAutoIncrementing,
  ]),
  [
    ['id', 'int4', false, true, true],
    ['name', 'varchar', false, false, false],
    ['created', 'timestamptz', false, true, false],
  ],
);

const insert = db.insertInto('person');
const added = await insert
  .values([{ name: 'Ann' }, { name: 'Bo' }])
  .returningAll()
  .execute();
assert.deepEqual(
  added.map(({ id, name }) => [id, name]),
  [
    [1, 'Ann'],
    [2, 'Bo'],
  ],
);
assert.ok(Math.abs(added[0].created - Date.now()) < 60_000);
await insert
  .values([
    { id: 2, name: 'Bob' },
    { id: 9, name: 'Cy' },
  ])
  .onConflict((conflict) => conflict.column('id').doUpdateSet({ name: (eb) => eb.ref('excluded.name') }))
  .execute();
assert.deepEqual(await db.selectFrom('person').select(['id', 'name']).orderBy('id').execute(), [
  { id: 1, name: 'Ann' },
  { id: 2, name: 'Bob' },
  { id: 9, name: 'Cy' },
]);

assert.deepEqual(statuses(await migrator({ '1_people': people }).migrateDown()), ['Success']);
assert.deepEqual(await tables(), []);
await db.destroy();
