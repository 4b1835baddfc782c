import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { failure, lines, temporaryDatabase } from '../support/databases.js';

const SMALL = { segmentRows: 64, threads: 1 };

type Row = [k: number, a: number, b: string];
const spell = (rows: Iterable<Row>) => [...rows].map((row) => row.join('|'));

/** Each statement, and what it does to a map by PostgreSQL's rules. It gives the rows returned, or undefined to fail. */
const CHANGES: Record<string, (stored: Map<number, Row>, given: Row[]) => Row[] | undefined> = {
  'INSERT INTO t SOURCE ON CONFLICT DO NOTHING RETURNING *': (stored, given) =>
    given.filter((row) => !stored.has(row[0]) && stored.set(row[0], row)),
  'INSERT INTO t SOURCE ON CONFLICT (k) DO UPDATE SET a = t.a + excluded.a RETURNING *': (stored, given) =>
    upsert(stored, given, (old, row) => [old[0], old[1] + row[1], old[2]]),
  'INSERT INTO t SOURCE ON CONFLICT (k) DO UPDATE SET (b, a) = (excluded.b, DEFAULT) WHERE excluded.a > t.a RETURNING *':
    (stored, given) => upsert(stored, given, (old, row) => (row[1] > old[1] ? [old[0], 3, row[2]] : undefined)),
  'UPDATE t SET a = t.a + 1 FROM (SOURCE) s (k, a, b) WHERE s.k = t.k AND s.a > 2 RETURNING t.*': (stored, given) =>
    matches(stored, given).map(([k, a, b]) => stored.set(k, [k, a + 1, b]).get(k) as Row),
  'DELETE FROM t USING (SOURCE) s (k, a, b) WHERE s.k = t.k AND s.a > 2 RETURNING t.*': (stored, given) =>
    matches(stored, given).filter(([k]) => stored.delete(k)),
};

function upsert(stored: Map<number, Row>, given: Row[], change: (old: Row, row: Row) => Row | undefined) {
  const written = new Map<number, Row>();
  for (const row of given) {
    if (written.has(row[0])) return undefined;
    const old = stored.get(row[0]);
    const next = old ? change(old, row) : row;
    if (next) written.set(row[0], next);
  }
  for (const [k, row] of written) stored.set(k, row);
  return [...written.values()];
}

function matches(stored: Map<number, Row>, given: Row[]): Row[] {
  return [...stored.values()].filter(([k]) => given.some((row) => row[0] === k && row[1] > 2));
}

test.each([
  ['(k INT PRIMARY KEY, a INT DEFAULT 3, b TEXT)', ''],
  ['(k VARCHAR(9), a INT DEFAULT 3, b TEXT) UNIQUE KEY (k)', "'"],
  ['(k BIGINT, a INT SUM DEFAULT 3, b TEXT MAX) AGGREGATE KEY (k)', ''],
])('random changes to %s agree with a map', async (definition, quote) => {
  const db = await temporaryDatabase(`CREATE TABLE t ${definition}`, SMALL);
  const row = fc.tuple(fc.nat(300), fc.nat(9), fc.constantFrom('x', 'y', 'z'));
  const rows = fc.oneof(
    fc.array(row, { minLength: 1, maxLength: 12 }),
    fc.array(row, { minLength: 70, maxLength: 90 }),
    fc.uniqueArray(row, { minLength: 70, maxLength: 150, selector: ([k]) => k }),
  );
  const steps = fc.sample(fc.tuple(fc.constantFrom(...Object.keys(CHANGES)), rows, fc.boolean()), {
    seed: 17,
    numRuns: 24,
  });
  const stored = new Map<number, Row>();
  for (const [form, given, isQuery] of steps) {
    const values = `VALUES ${given.map(([k, a, b]) => `(${quote}${k}${quote}, ${a}, '${b}')`)}`;
    const sql = form.replace('SOURCE', isQuery ? `SELECT * FROM (${values}) v` : values);
    const expected = CHANGES[form](stored, given);
    if (!expected) expect((await failure(db.query(sql))).sqlState, sql).toBe('21000');
    else if (form.startsWith('INSERT')) expect(await lines(db, sql), sql).toEqual(spell(expected));
    else expect((await lines(db, sql)).sort(), sql).toEqual(spell(expected).sort());
    expect((await lines(db, 'TABLE t')).sort(), sql).toEqual(spell(stored.values()).sort());
  }
});

describe('a few rows', () => {
  const open = () =>
    temporaryDatabase(
      `CREATE TABLE t (k INT PRIMARY KEY, a INT NOT NULL, b TEXT DEFAULT 'none');
       INSERT INTO t VALUES (1, 10, 'one'), (2, 20, 'two');
       CREATE TABLE u (x INT, y TEXT, v DOUBLE) UNIQUE KEY (x, y); INSERT INTO u VALUES (1, NULL, 1), (NULL, 'a', 2);
       CREATE TABLE g (k INT, n INT SUM, r INT REPLACE) AGGREGATE KEY (k); CREATE TABLE d (k INT) DUPLICATE KEY (k)`,
      SMALL,
    );

  test('are changed and returned', async () => {
    const db = await open();
    const cases: [string, string[]][] = [
      ['INSERT INTO t (k, a) VALUES (3, 1.6) RETURNING *, (SELECT count(*) FROM t)', ['3|2|none|2']],
      [
        "INSERT INTO t AS o (k, b) VALUES (1, 'uno') ON CONFLICT ON CONSTRAINT t_pkey DO UPDATE SET b = o.b || excluded.b RETURNING o.*",
        ['1|10|oneuno'],
      ],
      [
        'INSERT INTO t VALUES (3, 0) ON CONFLICT (k) DO UPDATE SET k = 4, a = (SELECT max(a) FROM t i WHERE i.k < excluded.k) RETURNING k, a',
        ['4|20'],
      ],
      ['INSERT INTO t VALUES (5, 0) ON CONFLICT (k) DO UPDATE SET a = 1 / excluded.a RETURNING a', ['0']],
      [
        'INSERT INTO t VALUES (1, 0), (2, 0) ON CONFLICT (k) DO UPDATE SET a = 7 WHERE t.k IN (SELECT x FROM u) RETURNING k',
        ['1'],
      ],
      [
        "INSERT INTO u VALUES (1, NULL, 5), (NULL, 'a', 5), (NULL, NULL, 5) ON CONFLICT (y, x) DO UPDATE SET v = v + 1 RETURNING v",
        ['2', '3', '5'],
      ],
      ['UPDATE t SET (a, b) = (SELECT v, y FROM u WHERE x = k) WHERE k = 1 RETURNING *', ['1|2|NULL']],
      ["UPDATE t SET (k, b) = (SELECT 9, 'none' FROM u WHERE x = k) WHERE false RETURNING *", []],
      ["UPDATE t SET a = v FROM u JOIN (VALUES ('a')) w (y) USING (y) WHERE k = 2 RETURNING *", ['2|3|two|a|NULL|3']],
      ['INSERT INTO g VALUES (1, 2, 3) RETURNING k, r', ['1|3']],
      ['DELETE FROM t USING d RETURNING t.k', []],
      ['DELETE FROM g RETURNING n + 1', ['3']],
      ['SELECT count(*) FROM t', ['4']],
    ];
    for (const [sql, expected] of cases) expect(await lines(db, sql), sql).toEqual(expected);
  });

  test('return the volatile values that were stored', async () => {
    const db = await open();
    for (const change of [
      "INSERT INTO u VALUES (7, 'a', random()), (7, 'b', random())",
      "INSERT INTO u SELECT 7, y, random() FROM (VALUES ('a'), ('b'), ('c')) s (y) ON CONFLICT (x, y) DO UPDATE SET v = random()",
      'UPDATE u SET v = random() WHERE x = 7',
    ]) {
      const returned = await lines(db, `${change} RETURNING y, v, v + 1`);
      expect(returned.sort()).toEqual(await lines(db, 'SELECT y, v, v + 1 FROM u WHERE x = 7 ORDER BY y'));
    }
  });

  test('are refused with the cause, and nothing changes', async () => {
    const db = await open();
    const cases = [
      ['INSERT INTO d VALUES (1) ON CONFLICT DO NOTHING', 'needs a PRIMARY KEY'],
      ['INSERT INTO u VALUES (1) ON CONFLICT (x) DO NOTHING', 'must name the key'],
      ['INSERT INTO t VALUES (1, 1) ON CONFLICT ON CONSTRAINT other DO NOTHING', 't_pkey'],
      ['INSERT INTO t VALUES (1, 1) ON CONFLICT (k) DO UPDATE SET k = 2', 'duplicate key'],
      ['INSERT INTO t VALUES (1, 1) ON CONFLICT (k) DO UPDATE SET a = NULL', 'cannot be NULL'],
      ['INSERT INTO t VALUES (NULL, 1) ON CONFLICT DO NOTHING', 'cannot be NULL'],
      ['INSERT INTO t VALUES (1, 1) ON CONFLICT DO NOTHING RETURNING excluded.a', 'no table'],
      ['INSERT INTO g VALUES (1, 1, 1) RETURNING *', 'the SUM column'],
      ['UPDATE t SET (a, b) = (1, 2, 3)', '3 values for 2 columns'],
      ['UPDATE t SET a = 1, (a, b) = (1, 2)', 'given twice'],
      ['UPDATE t SET a = 1 FROM t', 'twice'],
      ['DELETE FROM t RETURNING count(*)', 'RETURNING'],
      ['DELETE FROM t RETURNING 1 / (k - 2)', 'division by zero'],
    ];
    for (const [sql, cause] of cases) expect((await failure(db.query(sql))).message, sql).toContain(cause);
    expect(await lines(db, 'TABLE t ORDER BY k')).toEqual(['1|10|one', '2|20|two']);
  });

  test('are upserted by insert, in a transaction that sees its own writes', async () => {
    const db = await open();
    await db.transaction(async (tx) => {
      expect(
        await tx.insert(
          't',
          [
            { k: 2, a: 0 },
            { k: 3, a: 30 },
          ],
          { onConflict: 'ignore' },
        ),
      ).toBe(1);
      expect(await tx.insert('t', [{ k: 3, b: 'three' }, { k: 1 }], { onConflict: { update: ['b'] } })).toBe(2);
      expect(await tx.insert('t', [], { onConflict: 'ignore' })).toBe(0);
    });
    expect(await lines(db, 'TABLE t ORDER BY k')).toEqual(['1|10|none', '2|20|two', '3|30|three']);
    expect((await failure(db.insert('t', { k: 1 }, { onConflict: { update: [] } }))).message).toContain('onConflict');
    const { columns } = await db.prepare('DELETE FROM t WHERE k = $1 RETURNING b AS text').describe();
    expect(columns).toEqual([{ name: 'text', type: 'TEXT' }]);
  });
});
