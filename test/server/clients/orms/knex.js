import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import knex from 'knex';

const db = knex({ client: 'pg', connection: {} });

let runs = 0;
const migrations = {
  '1_items': {
    async up(db) {
      await db.schema.createTable('items', (table) => {
        table.increments();
        table.string('name', 40).notNullable();
        table.decimal('price', 9, 2).defaultTo(0);
        table.timestamps(true, true);
        table.index('name');
      });
    },
    down: (db) => db.schema.dropTable('items'),
  },
  '2_stock': {
    async up(db) {
      runs++;
      // Long enough for a second migrator to get here too, if the lock let it.
      await setTimeout(200);
      await db.schema.alterTable('items', (table) => table.integer('stock'));
    },
    down: (db) => db.schema.alterTable('items', (table) => table.dropColumn('stock')),
  },
};
const config = {
  migrationSource: {
    getMigrations: async () => Object.keys(migrations),
    getMigrationName: (name) => name,
    getMigration: async (name) => migrations[name],
  },
};

assert.equal(await db.schema.hasTable('items'), false);
assert.deepEqual(await db.migrate.up(config), [1, ['1_items']]);
const both = await Promise.all([1, 2].map(() => db.migrate.latest(config)));
assert.deepEqual(
  both.flatMap(([, names]) => names),
  ['2_stock'],
);
assert.equal(runs, 1);

assert.equal(await db.schema.hasTable('items'), true);
assert.equal(await db.schema.hasColumn('items', 'stock'), true);
const columns = await db('items').columnInfo();
assert.deepEqual(Object.keys(columns), ['id', 'name', 'price', 'created_at', 'updated_at', 'stock']);
assert.deepEqual(columns.name, { type: 'character varying', maxLength: 40, nullable: false, defaultValue: null });

assert.deepEqual(await db('items').insert([{ name: 'tea', price: 3.5 }, { name: 'jam' }], ['id', 'price']), [
  { id: 1, price: '3.50' },
  { id: 2, price: '0.00' },
]);
await db('items')
  .insert([
    { id: 2, name: 'honey' },
    { id: 9, name: 'salt' },
  ])
  .onConflict('id')
  .merge();
assert.deepEqual(await db('items').orderBy('id').pluck('name'), ['tea', 'honey', 'salt']);

// Each reads and then writes, so without the lock one would be lost or refused.
await db('items').update({ stock: 0 });
const restock = () =>
  db.transaction(async (trx) => {
    const { stock } = await trx('items').where({ id: 1 }).forUpdate().first();
    await trx('items')
      .where({ id: 1 })
      .update({ stock: stock + 1 });
  });
await Promise.all([restock(), restock(), restock()]);
assert.deepEqual(await db('items').where({ id: 1 }).pluck('stock'), [3]);

await db('items').truncate();
assert.deepEqual(await db('items').insert({ name: 'tea' }, 'id'), [{ id: 1 }]);

assert.deepEqual((await db.migrate.rollback(config, true))[1], ['2_stock', '1_items']);
assert.equal(await db.schema.hasTable('items'), false);
await db.destroy();
