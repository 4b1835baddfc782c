// Writes of a few keys search a segment's pages, and those of many decode them. Both must find the same rows.
import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { sandbox } from '../support/databases.js';

/** A full page, and one whose last row starts a stretch of the search. */
const ROWS = 65_536 + 4097;

const KEYS = {
  number: { columns: 'a BIGINT NOT NULL', names: 'a', of: (n) => n },
  text: { columns: 'a TEXT NOT NULL', names: 'a', of: (n) => `'key' || (${n} + 1000000)` },
  'a pair with NULLs': { columns: 'a INT, b INT NOT NULL', names: 'a, b', of: (n) => `NULLIF(${n} % 6, 0), ${n}` },
};

test.each(Object.entries(KEYS))(
  'an upsert replaces just the rows with its keys: %s',
  async (_, { columns, names, of }) => {
    const db = await sandbox().open({ threads: 1 });
    await db.query(`CREATE TABLE t (${columns}, n INT, round INT) UNIQUE KEY (${names})`);
    // Only even numbers are stored, so odd ones fall between keys.
    await db.query(`INSERT INTO t SELECT ${of('(2 * n)')}, 2 * n, 0 FROM generate_series(0, ${ROWS - 1}) AS g (n)`);
    const random = new RandomSequence(1, 'keys');
    const edges = [0, 15, 16, 255, 256, 4095, 4096, 65_535, 65_536, ROWS - 2, ROWS - 1, ROWS].map((row) => [2 * row]);
    const scattered = [1, 2, 5, 16, 17, 40, 300].map((length) =>
      Array.from({ length }, () => random.between(0, 2 * ROWS)),
    );
    const rounds = new Map(Array.from({ length: ROWS }, (_, row) => [2 * row, 0]));
    for (const [i, numbers] of [...edges, ...scattered, edges.flat()].entries()) {
      await db.query(`INSERT INTO t VALUES ${numbers.map((n) => `(${of(n)}, ${n}, ${i + 1})`)}`);
      for (const n of numbers) rounds.set(n, i + 1);
    }
    const { rows } = await db.query('SELECT n, round FROM t');
    expect(rows.length).toBe(rounds.size);
    expect(rows.filter(({ n, round }) => rounds.get(n) !== round)).toEqual([]);
  },
);
