import { beforeAll, describe, expect, it } from 'vitest';
import type { Database } from '../../src/api/index.js';
import { failure, lines, Sandbox } from '../support/databases.js';

const box = new Sandbox();
let db: Database;

beforeAll(async () => {
  db = await box.open();
  await db.query(String.raw`CREATE TABLE t (id INT, j JSON); INSERT INTO t VALUES
    (1, '{"a":1,"b":"x"}'), (2, '{"b":"\u0078","a":0,"a":1.0}'), (3, '10'), (4, '1e1'), (5, '9'), (6, 'null'), (7, NULL)`);
  return () => box.remove();
});

const ONE = '{"a":1,"b":"x"}';

describe('JSON goes by value, not by spelling', () => {
  it.each([
    [`SELECT id FROM t WHERE j = '{"b":"x","a":1}' ORDER BY id`, '1 2'],
    [`SELECT id FROM t WHERE j IN ('10.0', 'null') ORDER BY id`, '3 4 6'],
    [`SELECT id FROM t WHERE j NOT IN (SELECT j FROM t WHERE id IN (1, 3)) ORDER BY id`, '5 6'],
    [`SELECT id FROM t WHERE j > ALL (SELECT j FROM t WHERE id IN (4, 5)) ORDER BY id`, '1 2'],
    [`SELECT id FROM t WHERE j <> ANY (SELECT j FROM t WHERE id IN (3, 4)) ORDER BY id`, '1 2 5 6'],
    [`SELECT id FROM t WHERE j BETWEEN '9' AND '10' ORDER BY id`, '3 4 5'],
    [`SELECT a.id, b.id FROM t a JOIN t b USING (j) WHERE a.id < b.id ORDER BY 1`, '1|2 3|4'],
    [`SELECT j, count(*) FROM t GROUP BY j ORDER BY j`, `null|1 9|1 10|2 ${ONE}|2 NULL|1`],
    [`SELECT j->>'b', array_agg(id ORDER BY id) FROM t GROUP BY j HAVING j ? 'a'`, 'x|{1,2}'],
    [`SELECT j->'b'->>0, j->>'b', count(*) FROM t WHERE id < 3 GROUP BY j->'b'`, 'NULL|x|2'],
    [`SELECT DISTINCT j, j FROM t WHERE id BETWEEN 3 AND 5 ORDER BY j DESC`, '10|10 9|9'],
    [`SELECT DISTINCT ON (j) id FROM t ORDER BY j, id DESC`, '6 5 4 2 7'],
    [`SELECT count(DISTINCT j), cardinality(array_agg(DISTINCT j)) FROM t`, '4|5'],
    [`SELECT j FROM t WHERE id = 1 UNION SELECT j FROM t WHERE id = 2`, ONE],
    [`SELECT j FROM t INTERSECT SELECT '10.00'`, '10'],
    [`SELECT j FROM t EXCEPT SELECT j FROM t WHERE id IN (2, 4, 6, 7)`, '9'],
    [
      `SELECT count(*) OVER (PARTITION BY j), dense_rank() OVER (ORDER BY j) FROM t ORDER BY id`,
      '2|4 2|4 2|3 2|3 1|2 1|1 1|5',
    ],
    [`SELECT nullif(j, '10'), CASE j WHEN '10.0' THEN 1 END FROM t WHERE id = 4`, 'NULL|1'],
    [`SELECT id FROM t WHERE ARRAY[j] = ARRAY['10'::JSON] AND ARRAY[j] @> ARRAY['10.0'::JSON] ORDER BY id`, '3 4'],
    [`SELECT id FROM t WHERE '10.0'::JSON = ANY (array_append(ARRAY[j], j)) ORDER BY id`, '3 4'],
  ])('%s', async (sql, expected) => {
    expect((await lines(db, sql)).join(' ')).toBe(expected);
  });

  it.each([
    ['SELECT max(j) FROM t', 'max of JSON'],
    ['SELECT least(j, j) FROM t', 'least of JSON'],
    ['SELECT array_remove(ARRAY[j], j) FROM t', 'array_remove of JSON[]'],
    ['SELECT (SELECT count(*) FROM t u WHERE u.j = t.j) FROM t GROUP BY j', 'a subquery that reads a GROUP BY key'],
  ])('refuses %s', async (sql, name) => {
    expect((await failure(db.query(sql))).message).toContain(name);
  });
});
