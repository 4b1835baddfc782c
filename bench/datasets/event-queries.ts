import type { RandomSequence } from '../../fixtures/tpch/random.js';
import type { Queries } from '../harness/bench.js';
import { randomTests, userId } from './events.js';

const all = (random: RandomSequence, count: number): string => randomTests(random, count).join(' AND ');
const any = (random: RandomSequence, count: number): string => `(${randomTests(random, count).join(' OR ')})`;
const counting = (filter: string): string => `SELECT count(*) FROM events WHERE ${filter}`;

export const AND_OF_8 = 'AND of 8 random columns';
export const LATEST_50 = 'the latest 50 under a filter, all columns';

export const COUNTS: Queries = {
  'one random column': (random) => counting(all(random, 1)),
  'AND of 2 random columns': (random) => counting(all(random, 2)),
  'AND of 4 random columns': (random) => counting(all(random, 4)),
  [AND_OF_8]: (random) => counting(all(random, 8)),
  'OR of 3 random columns': (random) => counting(any(random, 3)),
  'a tree with NOT': (random) => counting(`${any(random, 3)} AND ${any(random, 2)} AND NOT (${all(random, 2)})`),
  'IN, 10,000 64-bit ids': (random) => counting(`user_id IN (${Array.from({ length: 10_000 }, () => userId(random))})`),
};

export const ANALYSES: Queries = {
  "one user's events, all 100 columns": (random) => `SELECT * FROM events WHERE user_id = ${userId(random)}`,
  [LATEST_50]: (random) => `SELECT * FROM events WHERE ${all(random, 2)} ORDER BY happened_at DESC, event_id LIMIT 50`,
  'breakdown by two columns under a filter': (random) =>
    `SELECT os, plan, count(*), avg(latency), sum(price) FROM events WHERE ${all(random, 2)} GROUP BY os, plan`,
  'events a day': (random) =>
    `SELECT happened_at::DATE AS day, count(*) FROM events WHERE ${all(random, 1)} GROUP BY day`,
  'distinct 64-bit ids by kind': (random) =>
    `SELECT kind, count(DISTINCT user_id) FROM events WHERE ${all(random, 1)} GROUP BY kind`,
  'top pages: long text keys': (random) =>
    `SELECT page, count(*) AS n FROM events WHERE ${all(random, 1)} GROUP BY page ORDER BY n DESC, page LIMIT 20`,
  'top users: 64-bit keys': (random) =>
    `SELECT user_id, sum(p0) AS total FROM events WHERE ${all(random, 1)} GROUP BY user_id ORDER BY total DESC, user_id LIMIT 20`,
};

export const ONE_ID: Queries[string] = (random) => counting(`event_id = ${userId(random)}`);

export const SCANS: Queries = {
  'floats with NULLs': (random) =>
    `SELECT count(p1), avg(p4), max(p7), stddev(p10) FROM events WHERE p13 > ${random.between(0, 50)}`,
  'sums of 26 columns': (random) =>
    `SELECT ${Array.from({ length: 26 }, (_, n) => `sum(p${3 * n})`)} FROM events WHERE p0 <> ${random.between(1, 999)}`,
  'LIKE in non-ASCII text': (random) => counting(`message LIKE '%しました, código ${random.between(1, 99)}%'`),
  // The text has 'código'. Both engines ignore the case of every letter, ó included.
  'ILIKE in non-ASCII text': (random) => counting(`message ILIKE '%CóDIGO ${random.between(10, 99)}%'`),
  'string functions': (random) =>
    `SELECT sum(length(message)), max(substring(message, ${random.between(25, 35)}, 10)) FROM events`,
  'top 100 by a float': (random) =>
    `SELECT event_id, p1 FROM events WHERE p3 <> ${random.between(1, 999)} ORDER BY p1, event_id LIMIT 100`,
};
