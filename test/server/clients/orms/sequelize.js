import assert from 'node:assert/strict';
import { DataTypes, Op, Sequelize } from 'sequelize';

const { PGDATABASE, PGUSER, PGPASSWORD, PGHOST, PGPORT } = process.env;
const db = new Sequelize(PGDATABASE, PGUSER, PGPASSWORD, {
  dialect: 'postgres',
  host: PGHOST,
  port: PGPORT,
  logging: false,
});
await db.authenticate();
assert.deepEqual(await db.query('SELECT 1 + $1 AS n', { bind: [2], type: 'SELECT' }), [{ n: 3 }]);

const Trip = db.define(
  'trip',
  { city: DataTypes.STRING, fare: DataTypes.DECIMAL(7, 2), began: DataTypes.DATE },
  { indexes: [{ fields: ['city'] }] },
);
await db.sync();
await db.sync();
const indexes = await db.getQueryInterface().showIndex('trips');
assert.deepEqual(
  indexes.map(({ name, fields }) => [name, fields[0].attribute]),
  [
    ['trips_city', 'city'],
    ['trips_pkey', 'id'],
  ],
);
const began = new Date('2024-02-29T23:30:00Z');
assert.equal((await Trip.create({ city: 'Oslo', fare: 12.5, began })).id, 1);
await Trip.bulkCreate([
  { city: 'Oslo', fare: 30 },
  { city: 'Rome', fare: 8 },
]);

assert.deepEqual(
  await Trip.findAll({
    attributes: ['id', 'fare', 'began'],
    where: { fare: { [Op.gt]: 10 } },
    order: ['id'],
    raw: true,
  }),
  [
    { id: 1, fare: '12.50', began },
    { id: 2, fare: '30.00', began: null },
  ],
);
assert.equal(await Trip.count({ where: { city: 'Oslo' } }), 2);

const { id, city } = await db.getQueryInterface().describeTable('trips');
assert.deepEqual([id.primaryKey, city.type], [true, 'CHARACTER VARYING(255)']);
await db.close();
