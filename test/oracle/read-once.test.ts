import { afterAll, beforeAll, expect, it } from 'vitest';
import type { Database } from '../../src/api/index.js';
import { lines, Sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const box = new Sandbox();
let db: Database;
let oracle: Oracle;

beforeAll(async () => {
  [db, oracle] = await Promise.all([box.open({ segmentRows: 1500 }), Oracle.open()]);
  for (const sql of [
    'CREATE TABLE items AS SELECT n AS id, n % 40 AS size FROM generate_series(1, 200) AS g(n)',
    'CREATE TABLE tags AS SELECT n % 100 AS item, n % 50 AS tag, n FROM generate_series(1, 230) AS g(n)',
    'CREATE TABLE shops AS SELECT n AS id, n % 20 AS town FROM generate_series(0, 58) AS g(n)',
    `CREATE TABLE offers AS SELECT nullif(n % 199, 43) AS item, n % 61 AS shop, nullif(n * 37 % 101, 5) AS price, n % 3 AS grade
     FROM generate_series(1, 5000) AS g(n)`,
  ]) {
    await db.query(sql);
    await oracle.run(sql);
  }
});

afterAll(async () => {
  oracle.close();
  await box.remove();
});

const sized = 'FROM offers o JOIN items i ON o.item = i.id WHERE size = 3';
const ofItem = (call: string, more = '') => `(SELECT ${call} FROM offers WHERE item = i.id ${more})`;
const inTown = (town: number) => `FROM offers JOIN shops ON shop = shops.id WHERE town = ${town}`;
const aboveShare = (rows: string) =>
  `SELECT item, sum(price) ${inTown(3)} GROUP BY item HAVING sum(price) * 100 > (SELECT sum(price) ${rows})`;

it.each([
  [true, `SELECT o.* ${sized} AND price > ${ofItem('avg(price)')}`],
  [true, `SELECT price, ${ofItem('count(grade)')} ${sized}`],
  [true, `SELECT price ${sized} AND grade = 1 AND price < ${ofItem('sum(shop)', 'AND grade = 1')} / 4`],
  [true, `SELECT price ${sized} AND price = ${ofItem('max(price)', 'AND grade = o.grade')}`],
  [true, `SELECT price ${sized} AND NOT EXISTS ${ofItem('1', 'GROUP BY item HAVING sum(price) > 1250')}`],
  [
    true,
    `SELECT o.*, town FROM items i, offers o, shops s WHERE i.id = o.item AND s.id = o.shop AND town < 9 AND size = 3
     AND price = (SELECT min(price) FROM shops, offers WHERE item = i.id AND shop = id AND town < 9)`,
  ],
  [true, aboveShare(inTown(3))],
  [false, aboveShare(inTown(4))],
  [false, aboveShare(inTown(3).replace('ON shop', 'ON item'))],
  [false, `SELECT price ${sized} AND grade = 1 AND price > ${ofItem('avg(price)')}`],
  [false, `SELECT price ${sized} AND price > ${ofItem('avg(price)', 'AND grade = 1')}`],
  [false, `SELECT price ${sized} AND price < i.id AND price > ${ofItem('avg(price)')} / 2`],
  [false, `SELECT price ${sized} AND price > (SELECT avg(price) FROM offers)`],
  [false, `SELECT price ${sized} AND price > (SELECT avg(price) FROM offers WHERE shop = o.shop)`],
  [false, `SELECT price ${sized} AND price > (SELECT avg(price) FROM offers WHERE item = i.size)`],
  [
    false,
    `SELECT price, (SELECT count(*) FROM offers WHERE item = t.item) FROM offers o JOIN tags t USING (item) WHERE tag = 3`,
  ],
  [
    false,
    `SELECT count(*), (SELECT count(*) ${inTown(3)}) FROM items i, offers JOIN shops ON shop = shops.id WHERE town = 3 AND i.id = 7 AND size = 8`,
  ],
  [false, `SELECT count(*) FROM offers o JOIN items i ON o.item = i.id WHERE price > ${ofItem('avg(price)')}`],
])('stores the rows: %s, for %s', async (stores, sql) => {
  const expected = await oracle.rows(sql);
  expect(expected).not.toEqual([]);
  expectSameRows(await db.query(sql), expected, sql);
  expect((await lines(db, `EXPLAIN ${sql}`)).some((line) => line.includes('Shared'))).toBe(stores);
});
