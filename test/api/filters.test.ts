import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Database, Filter } from '../../src/api/index.js';
import { failure, lines, Sandbox } from '../support/databases.js';

const box = new Sandbox();
let db: Database;

beforeAll(async () => {
  db = await box.open();
  await db.query(`
    CREATE TABLE shoes (id INT, colour TEXT, size INT, price DECIMAL(6,2), added DATE,
      INDEX c (colour) USING BITMAP, INDEX s (size) USING BITMAP);
    INSERT INTO shoes VALUES (1, 'red', 40, 9.99, '2024-01-01'), (2, 'red', 41, 10, '2024-01-02'),
      (3, 'blue', 40, 25, NULL), (4, NULL, 40, 99, '2024-03-01'), (5, 'rose', NULL, NULL, '2024-03-01')`);
});
afterAll(() => box.remove());

test.each<[Filter, number[]]>([
  [{}, [1, 2, 3, 4, 5]],
  [{ COLOUR: 'red', size: '40' }, [1]],
  [{ colour: { ne: 'red' } }, [3, 5]],
  [{ $not: { colour: 'red' } }, [3, 5]],
  [{ colour: null }, [4]],
  [{ colour: { eq: null } }, []],
  [{ colour: { isNull: false, like: 'r%' } }, [1, 2, 5]],
  [{ size: [41, 42n] }, [2]],
  [{ size: { in: [] } }, []],
  [{ size: { notIn: [] } }, [1, 2, 3, 4, 5]],
  [{ size: { notIn: [41, null] } }, []],
  [{ $or: [] }, []],
  [{ $and: [] }, [1, 2, 3, 4, 5]],
  [{ price: { gt: 9.99, lte: '25' } }, [2, 3]],
  [{ size: { lt: 40.5 }, $or: [{ price: { gte: 50 } }, { colour: 'blue' }] }, [3, 4]],
  [{ added: new Date('2024-01-02') }, [2]],
  [{ added: { lt: new Date('2024-01-02T00:00:01Z') } }, [1, 2]],
])('%o finds %j', async (filter, ids) => {
  const { rows } = await db.select('shoes', { columns: ['id'], filter, orderBy: 'id' });
  expect(rows.map(({ id }) => id)).toEqual(ids);
  expect(await db.count('shoes', filter)).toBe(ids.length);
});

const circular: Record<string, unknown> = {};
circular.$not = circular;

test.each<[unknown, string]>([
  [{ size: undefined }, 'undefined'],
  [{ size: { gt: undefined } }, 'undefined'],
  [{ size: [1, undefined] }, 'undefined'],
  [{ $or: [undefined] }, 'plain object'],
  [{ $not: undefined }, 'plain object'],
  [{ size: {} }, 'no condition'],
  [{ size: { gtee: 1 } }, 'did you mean "gte"'],
  [{ sise: 1 }, 'did you mean "size"'],
  [{ size: 2 ** 53 }, 'safe integer'],
  [{ size: { in: 40 } }, 'array'],
  [{ size: new Set([40]) }, 'must be a boolean'],
  [{ size: { isNull: 'false' } }, 'true or false'],
  [{ added: new Date('never') }, 'invalid Date'],
  [new Map([['size', 1]]), 'plain object'],
  [null, 'plain object'],
  [circular, 'nested'],
])('%o is an error, never a dropped condition', async (filter, message) => {
  expect((await failure(db.count('shoes', filter as Filter))).message).toContain(message);
});

test('select orders and pages, and refuses an option it does not know', async () => {
  const { rows } = await db.select('shoes', { orderBy: [{ size: 'desc' }, 'price'], limit: 2, offset: 1 });
  expect(rows.map(({ id }) => id)).toEqual([2, 1]);
  expect((await failure(db.select('shoes', { where: { id: 1 } } as never))).message).toContain('no option "where"');
});

test('facets come largest first, with NULL', async () => {
  expect(await db.facets('shoes', { columns: ['colour', 'size'], filter: { id: { gt: 0 } }, limit: 2 })).toEqual({
    total: 5,
    facets: {
      colour: [
        { value: 'red', count: 2 },
        { value: 'blue', count: 1 },
      ],
      size: [
        { value: 40, count: 3 },
        { value: 41, count: 1 },
      ],
    },
  });
  const { facets } = await db.facets('shoes', { columns: ['size'], filter: { colour: 'rose' } });
  expect(facets.size).toEqual([{ value: null, count: 1 }]);
});

test("with multiSelect a column's counts leave out its own condition", async () => {
  const filter = { Colour: 'red', size: 40 };
  const { total, facets } = await db.facets('shoes', { columns: ['colour', 'size'], filter, multiSelect: true });
  expect(total).toBe(1);
  expect(facets.colour.map(({ value }) => value)).toEqual(['blue', 'red', null]);
  expect(facets.size.map(({ value }) => value)).toEqual([40, 41]);
});

test('buckets hold their lower boundary and not their upper', async () => {
  const { facets } = await db.facets('shoes', { columns: [{ column: 'price', buckets: [10, 50] }] });
  expect(facets.price).toEqual([
    { value: { from: 10, to: 50 }, count: 2 },
    { value: { from: null, to: 10 }, count: 1 },
    { value: { from: 50, to: null }, count: 1 },
    { value: null, count: 1 },
  ]);
  const unordered = db.facets('shoes', { columns: [{ column: 'added', buckets: ['2024-02-01', '2024-01-01'] }] });
  expect((await failure(unordered)).message).toContain('ascending');
});

test('insert takes all rows or none, and names the bad one', async () => {
  await db.query("CREATE TABLE added (id INT NOT NULL, note VARCHAR(3) DEFAULT 'hi')");
  for (const bad of [{ id: 2, note: 'long' }, { id: undefined }, { idd: 2 }, { id: 1, ID: 2 }, [2], new Map(), null]) {
    expect((await failure(db.insert('added', [{ id: 1 }, bad as object]))).message).toContain('index 1');
  }
  expect((await failure(db.insert('added', { note: 'x' }))).code).toBe('constraint');
  await db.insert('added', [{ ID: 1 }, { note: null, id: '2' }]);
  expect(await lines(db, 'SELECT * FROM added ORDER BY id')).toEqual(['1|hi', '2|NULL']);
});
