// What a help desk asks of its tickets. Results hold no instant, interval or array, which the clients spell differently.
import type { RandomSequence } from '../../fixtures/tpch/random.js';
import type { Queries } from '../harness/bench.js';

/** Keeps nearly every ticket. */
const most = (random: RandomSequence): string => `number >= ${random.between(1, 999)}`;

/** Keeps about a twelfth of them. */
function twoMonths(random: RandomSequence): string {
  const [month, day] = [random.between(1, 9), random.between(10, 28)];
  return `opened_at >= '2024-${month}-${day} 00:00:00+00' AND opened_at < '2024-${month + 2}-${day} 00:00:00+00'`;
}

export const VALUE_QUERIES: Queries = {
  "senders' domains": (random) => `
    SELECT lower(split_part(sender, '@', 2)) AS domain, count(*) AS n FROM tickets WHERE ${most(random)}
    GROUP BY 1 ORDER BY n DESC, domain LIMIT 10`,
  'a phrase in any case': (random) => `
    SELECT status, count(*) AS n FROM tickets WHERE body ILIKE '%timeout with error e${random.between(1, 99)}%' GROUP BY 1`,
  'error codes by pattern': (random) => `
    SELECT regexp_extract(body, 'error (E\\d+)', 1) AS code, count(*) AS n FROM tickets WHERE ${twoMonths(random)}
    GROUP BY 1 ORDER BY n DESC, code LIMIT 10`,
  'cleaned text': (random) => `
    SELECT priority, max(length(replace(body, ' Please see the attached log.', ''))) AS longest, min(upper(left(body, 20))) AS head
    FROM tickets WHERE ${twoMonths(random)} GROUP BY 1`,
  'commonest words': (random) => `
    SELECT word, count(*) AS n FROM (
      SELECT unnest(string_split(body, ' ')) AS word FROM tickets WHERE priority = 'urgent' AND ${twoMonths(random)}) words
    GROUP BY 1 ORDER BY n DESC, word LIMIT 20`,
  'local hours of the week': (random) => `
    SELECT isodow(opened_at AT TIME ZONE 'Europe/Paris') AS day, hour(opened_at AT TIME ZONE 'Europe/Paris') AS hour, count(*) AS n
    FROM tickets WHERE ${twoMonths(random)} GROUP BY 1, 2`,
  'time to solve': (random) => `
    SELECT priority, epoch(max(took))::INT AS longest, avg(epoch(took)) AS mean,
      count(*) FILTER (WHERE took > INTERVAL '${random.between(2, 600)} minutes') AS late FROM tickets GROUP BY 1`,
  'JSON fields': (random) => `
    SELECT details->'client'->>'os' AS os, sum((details->>'seats')::INT) AS seats FROM tickets
    WHERE (details->>'channel') = 'chat' AND ${most(random)} GROUP BY 1`,
  'tags unnested': (random) => `
    SELECT tag, count(*) AS n, avg(score) AS score FROM (SELECT unnest(tags) AS tag, score FROM tickets WHERE ${most(random)}) tagged
    GROUP BY 1`,
  'one ticket by UUID': (random) => `
    SELECT number, sender, body FROM tickets WHERE id = md5('-${random.between(1, 9999)}')::UUID`,
};

export const SHAPE_QUERIES: Queries = {
  'distinct customers by month': (random) => `
    SELECT date_trunc('month', opened_at)::DATE AS month, count(DISTINCT customer) AS customers, count(DISTINCT agent) AS agents
    FROM tickets WHERE ${most(random)} GROUP BY 1`,
  'a rollup over a UUID join': (random) => `
    SELECT plan, priority, count(*) AS n, sum(cost) AS cost FROM tickets JOIN customers ON customers.id = customer
    WHERE ${most(random)} GROUP BY ROLLUP (plan, priority)`,
  'a pivot of statuses': (random) => `
    PIVOT (SELECT agent, status, cost FROM tickets WHERE ${most(random)}) ON status USING sum(cost) GROUP BY agent`,
  'DISTINCT ON': (random) => `
    SELECT status, count(*) AS n FROM (
      SELECT DISTINCT ON (customer) customer, status FROM tickets WHERE ${most(random)} ORDER BY customer, opened_at DESC, number) latest
    GROUP BY 1`,
  'EXCEPT and INTERSECT': (random) => `
    SELECT count(*) AS n FROM (
      (SELECT customer FROM tickets WHERE priority = 'urgent' INTERSECT SELECT customer FROM tickets WHERE score < 3)
      EXCEPT SELECT customer FROM tickets WHERE ${twoMonths(random)}) quiet`,
  'a UNION of text': (random) => `
    SELECT count(*) AS n FROM (
      SELECT sender FROM tickets WHERE ${twoMonths(random)} UNION SELECT sender FROM tickets WHERE status = 'held') senders`,
  'ordered string_agg': (random) => `
    SELECT count(DISTINCT history) AS n, max(length(history)) AS longest FROM (
      SELECT string_agg(status, '>' ORDER BY number) AS history FROM tickets WHERE ${twoMonths(random)} GROUP BY customer) histories`,
  'a deep OFFSET': (random) => `
    SELECT number, sender, cost FROM tickets WHERE priority <> 'low' ORDER BY cost DESC, number LIMIT 20 OFFSET ${random.between(9000, 12_000)}`,
  'a full join of two periods': (random) => `
    SELECT count(a.n) AS earlier, count(b.n) AS later, sum(abs(a.n - b.n)) AS moved
    FROM (SELECT customer, count(*) AS n FROM tickets WHERE ${twoMonths(random)} GROUP BY 1) a
    FULL JOIN (SELECT customer, count(*) AS n FROM tickets WHERE ${twoMonths(random)} GROUP BY 1) b USING (customer)`,
};

export const WINDOW_QUERIES: Queries = {
  'four calls of one window': (random) => `
    SELECT max(place) AS place, max(spent) AS spent, sum(before) AS before, sum(after) AS after FROM (
      SELECT row_number() OVER w AS place, sum(cost) OVER w AS spent, lag(cost) OVER w AS before, lead(score) OVER w AS after
      FROM tickets WHERE ${most(random)} WINDOW w AS (PARTITION BY agent ORDER BY number)) numbered`,
  'sessions from gaps': (random) => `
    SELECT count(*) AS n, max(size) AS largest FROM (
      SELECT count(*) AS size FROM (
        SELECT customer, sum(starts) OVER (PARTITION BY customer ORDER BY opened_at, number) AS visit FROM (
          SELECT customer, opened_at, number, CASE WHEN opened_at - lag(opened_at) OVER (PARTITION BY customer ORDER BY opened_at, number)
            < INTERVAL '${random.between(30, 300)} minutes' THEN 0 ELSE 1 END AS starts FROM tickets) gaps) visits
      GROUP BY customer, visit) sizes`,
  'moving figures': (random) => `
    SELECT max(mean) AS mean, sum(peak) AS peaks FROM (
      SELECT avg(cost) OVER w AS mean, max(cost) OVER w AS peak FROM tickets
      WINDOW w AS (ORDER BY number ROWS ${random.between(20, 200)} PRECEDING)) moving`,
  'ranks in two windows': (random) => `
    SELECT count(*) AS n FROM (
      SELECT rank() OVER (PARTITION BY agent ORDER BY cost DESC) AS own, percent_rank() OVER (PARTITION BY priority ORDER BY cost) AS overall
      FROM tickets WHERE ${twoMonths(random)}) ranked WHERE own <= 100 AND overall < 0.9`,
  'top 3 of each customer': (random) => `
    SELECT count(*) AS n, sum(cost) AS cost FROM (
      SELECT cost FROM tickets WHERE ${most(random)} QUALIFY row_number() OVER (PARTITION BY customer ORDER BY cost DESC) <= 3) dearest`,
};

export const SUBQUERIES: Queries = {
  'a correlated LIMIT 1': (random) => `
    SELECT name, (SELECT status FROM tickets WHERE customer = c.id ORDER BY number DESC LIMIT 1) AS latest
    FROM customers c WHERE region = ${random.between(0, 49)}`,
  'a LATERAL top 3': (random) => `
    SELECT plan, sum(cost) AS cost FROM customers c,
      LATERAL (SELECT cost FROM tickets WHERE customer = c.id ORDER BY cost DESC LIMIT 3) dearest
    WHERE region <> ${random.between(0, 49)} GROUP BY 1`,
  'above their own average': (random) => `
    SELECT count(*) AS n FROM tickets t
    WHERE ${twoMonths(random)} AND cost > (SELECT 2 * avg(cost) FROM tickets WHERE agent = t.agent)`,
  'NOT EXISTS a follow-up': (random) => `
    SELECT priority, count(*) AS n FROM tickets t
    WHERE ${twoMonths(random)} AND NOT EXISTS (SELECT 1 FROM tickets WHERE follows = t.number AND cost > t.cost) GROUP BY 1`,
  'threads of follow-ups': (random) => `
    WITH RECURSIVE thread (number, depth) AS (
      SELECT number, 0 FROM tickets WHERE follows IS NULL AND agent = ${random.between(1, 9)}
      UNION ALL SELECT t.number, depth + 1 FROM tickets t JOIN thread ON t.follows = thread.number)
    SELECT depth, count(*) AS n FROM thread GROUP BY 1`,
  'a long recursive chain': (random) => `
    WITH RECURSIVE walk (number, steps) AS (
      SELECT ${random.between(1, 9)}::BIGINT, 0
      UNION ALL SELECT walk.number + 1 + coalesce(t.score, 0), steps + 1 FROM walk LEFT JOIN tickets t USING (number) WHERE steps < 300)
    SELECT max(number) AS reached FROM walk`,
};
