import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Database, typedValue } from '../../src/api/index.js';
import { Sandbox } from '../support/databases.js';
import { rounds } from '../support/rounds.js';

const TABLE = 'my schema.a`b';
const ODD = 'it\'s "a" `b`; --';
const TEXTS = [
  '',
  'red fox',
  "o'neil",
  'a\\b',
  '%',
  '$1 ?',
  'two\nlines',
  '5',
  'true',
  'NULL',
  '{a,"b"}',
  '日本',
  "'; --",
];
const DATES = [new Date('2024-01-01T00:00:00Z'), new Date('2024-03-01T12:00:00.5Z')];
const IN_JSON = [...TEXTS, 5, -1.5, 1e21, true, false, ...DATES];
const VALUES: Record<string, unknown[]> = {
  [ODD]: TEXTS,
  select: [0, -7, 2n ** 53n + 1n, '9007199254740992'],
  x: [0.1, 0.1 + 0.2, 1e5 / 7, -2, 1e-7, 1.5e300, NaN, Infinity, -Infinity],
  r: [0.1, 0.2, 3],
  'a.b': [1.25, '0.10', -3, typedValue('1.25', 'DECIMAL(5,2)')],
  at: [...DATES, '2024-02-01'],
  flag: [true, false],
  bytes: [new Uint8Array([0, 39, 92]), new Uint8Array()],
};
const PATHS = ['doc.k', "doc.it's.0", 'doc.missing'];

const box = new Sandbox();
let db: Database;

beforeAll(async () => {
  db = await box.open();
  await db.query(`CREATE SCHEMA "my schema"; CREATE TABLE "my schema"."a\`b" (id INT, "${ODD.replaceAll('"', '""')}" TEXT,
    "select" BIGINT, x DOUBLE, r REAL, "a.b" DECIMAL(5,2), "at" TIMESTAMP, flag BOOLEAN, bytes BYTEA, tags TEXT[], doc JSON)`);
  const inJson = [...IN_JSON, null, ['red fox', 5], {}];
  const rows = Array.from({ length: 120 }, (_, id) => ({
    id,
    ...Object.fromEntries(Object.entries(VALUES).map(([name, all]) => [name, all[id % (all.length + 1)] ?? null])),
    tags: id % 9 === 0 ? null : TEXTS.slice(id % 13, (id % 13) + (id % 4)),
    doc: { k: inJson[id % inJson.length], "it's": { 0: inJson[(id * 5) % inJson.length] } },
  }));
  await db.insert(TABLE, rows);
});
afterAll(() => box.remove());

function conditions(key: string, values: unknown[], kinds: string[]) {
  const value = fc.constantFrom(...values, null);
  const list = fc.array(value, { maxLength: 3 });
  const operands = {
    compare: [['eq', 'ne', 'lt', 'lte', 'gt', 'gte'], value],
    list: [['in', 'notIn'], list],
    missing: [['isNull'], fc.boolean()],
    text: [['like', 'match', 'matchAny', 'matchPhrase', 'matchPrefix'], fc.constantFrom('red', "o'%", '%\\\\%', 'fo')],
    element: [['has'], value],
    elements: [['hasAll', 'hasAny'], list],
  };
  return kinds.map((kind) =>
    fc
      .tuple(fc.constantFrom(...operands[kind][0]), operands[kind][1])
      .map(([name, operand]) => ({ [key]: { [name]: operand } })),
  );
}

const PLAIN = ['compare', 'list', 'missing'];
const condition = fc.oneof(
  ...Object.entries(VALUES).flatMap(([key, values]) =>
    conditions(key, values, key === ODD ? [...PLAIN, 'text'] : PLAIN),
  ),
  ...conditions('tags', TEXTS, ['element', 'elements']),
  ...PATHS.flatMap((key) => conditions(key, IN_JSON, [...PLAIN, 'text', 'element', 'elements'])),
);
const { filter } = fc.letrec((tie) => ({
  filter: fc.oneof(
    { maxDepth: 3 },
    { arbitrary: condition, weight: 3 },
    fc.record({ $not: tie('filter') }),
    fc.record({ $and: fc.array(tie('filter'), { maxLength: 3 }) }),
    fc.record({ $or: fc.array(tie('filter'), { maxLength: 3 }) }),
  ),
}));

test('the SQL of a filter selects the rows that the filter does', async () => {
  const order = fc.constantFrom(ODD, { 'doc.k': 'desc nulls last' }, { x: 'desc' });
  const agree = fc.asyncProperty(filter, order, async (filter, first) => {
    const options = { columns: ['id'], filter, orderBy: [first, 'id'] } as object;
    const expected = await db.select(TABLE, options).catch(() => undefined);
    if (!expected) return void (await expect(db.toSql(TABLE, options)).rejects.toThrow());
    const sql = await db.toSql(TABLE, options);
    expect((await db.query(sql)).rows, sql).toEqual(expected.rows);
  });
  await fc.assert(agree, { seed: 1, numRuns: rounds(100) });
});

test('the SQL reads as a person would write it', async () => {
  const filter = { select: [1, 2], x: { gte: 0.5, lt: 2 }, 'doc.k': "o'neil", $not: { flag: null } };
  expect((await db.toSql(TABLE, { filter, orderBy: { x: 'desc' }, limit: 5, offset: 10 })).split('\n')).toEqual([
    'SELECT *',
    'FROM "my schema"."a`b"',
    'WHERE "select" IN (1, 2)',
    '  AND x >= 0.5',
    '  AND x < 2',
    "  AND doc ->> 'k' IN ('o''neil')",
    '  AND flag IS NOT NULL',
    'ORDER BY x DESC',
    'LIMIT 5',
    'OFFSET 10',
  ]);
  await expect(db.toSql(TABLE, { filter: { absent: 1 } })).rejects.toThrow('absent');
});
