// A product's event log, and what its analysts ask of it.
import type { Queries } from '../harness/bench.js';
import { below, type Dataset, type Indexes, syntheticDataset, zipf } from '../harness/dataset.js';

export const VISIT_INDEXES: Indexes = { visits: ['step', 'country', 'latency'] };

export function visits(scale: number): Dataset {
  const rows = Math.ceil(3e6 * scale);
  return syntheticDataset('visits', {
    visits: {
      rows,
      columns: {
        id: ['BIGINT', 'i'],
        seen_at: ['TIMESTAMP', `TIMESTAMP '2024-01-01' + to_seconds(i * ${180 * 86_400} // ${rows})`],
        visitor: ['INTEGER', below(Math.ceil(150_000 * scale), 'visitor')],
        step: ['VARCHAR', `['view', 'search', 'cart', 'checkout', 'pay'][1 + ${zipf(5, 'step')}]`],
        country: ['VARCHAR', `'Country ' || ${zipf(60, 'country')}`],
        device: ['VARCHAR', `['phone', 'laptop', 'tablet'][1 + ${zipf(3, 'device')}]`],
        url: ['VARCHAR', `'/shop/aisle-' || ${zipf(40, 'aisle')} || '/item-' || ${zipf(500, 'item')}`],
        latency: ['INTEGER', `20 + ${zipf(3000, 'latency')}`],
        cents: ['INTEGER', below(50_000, 'cents')],
      },
    },
  });
}

export const INDEXED_PERCENTILES: Queries = {
  'a percentile': (random) => `
    SELECT percentile_cont(0.${random.between(501, 999)}) WITHIN GROUP (ORDER BY latency) AS p FROM visits`,
  'a percentile of a slice': (random) => `
    SELECT percentile_cont(0.${random.between(501, 999)}) WITHIN GROUP (ORDER BY latency) AS p FROM visits
    WHERE country <> 'Country ${random.between(0, 20)}'`,
};

export const ANALYSES: Queries = {
  'a funnel': (random) => `
    WITH firsts AS (
      SELECT visitor, min(seen_at) FILTER (WHERE step = 'view') AS viewed, min(seen_at) FILTER (WHERE step = 'cart') AS carted,
        max(seen_at) FILTER (WHERE step = 'pay') AS paid
      FROM visits WHERE cents > ${random.between(1, 9000)} GROUP BY ALL)
    SELECT count(viewed) AS views, count_if(carted > viewed) AS carts, count_if(carted > viewed AND paid > carted) AS payments FROM firsts`,
  'retention cohorts': (random) => `
    WITH weeks AS (SELECT DISTINCT visitor, date_trunc('week', seen_at)::DATE AS week FROM visits WHERE cents > ${random.between(1, 9000)}),
      cohorts AS (SELECT visitor, min(week) AS cohort FROM weeks GROUP BY visitor)
    SELECT cohort, date_diff('day', cohort, week) AS days, count(*) AS n FROM weeks JOIN cohorts USING (visitor) GROUP BY ALL`,
  'medians by country': (random) => `
    SELECT country, median(cents) AS middle FROM visits WHERE latency > ${random.between(20, 24)} GROUP BY ALL`,
  'the commonest, and the latest': (random) => `
    SELECT device, mode(step) AS commonest, arg_max(url, id) AS latest FROM visits WHERE cents > ${random.between(1, 9000)} GROUP BY ALL`,
  'a regression': (random) => `
    SELECT device, corr(cents, id) AS r, regr_slope(cents, latency) AS slope FROM visits WHERE cents > ${random.between(1, 9000)} GROUP BY ALL`,
  'a cube': (random) => `
    SELECT country, device, step, sum(cents) AS total FROM visits WHERE cents > ${random.between(1, 9000)}
    GROUP BY CUBE (country, device, step)`,
  'a pivot': (random) => `
    SELECT * FROM (SELECT country, device, cents FROM visits WHERE cents > ${random.between(1, 9000)}) v
    PIVOT (sum(cents) FOR device IN ('phone', 'laptop', 'tablet'))`,
  "each visitor's last visit": (random) => `
    SELECT step, count(*) AS n FROM (
      SELECT step FROM visits WHERE cents > ${random.between(1, 9000)}
      QUALIFY row_number() OVER (PARTITION BY visitor ORDER BY id DESC) = 1) latest GROUP BY ALL`,
  deciles: (random) => `
    SELECT decile, max(cents) AS most FROM (
      SELECT cents, ntile(10) OVER (PARTITION BY country ORDER BY cents) AS decile FROM visits
      WHERE latency > ${random.between(20, 24)}) ranked GROUP BY ALL`,
  'spending in the week before': (random) => `
    SELECT max(recent) AS most FROM (
      SELECT sum(cents) OVER (PARTITION BY visitor ORDER BY seen_at RANGE INTERVAL '${random.between(5, 9)} days' PRECEDING) AS recent
      FROM visits) running`,
  'time buckets': (random) => `
    SELECT time_bucket(INTERVAL '${random.between(5, 60)} minutes', seen_at) AS bucket, count(*) AS n FROM visits
    GROUP BY ALL ORDER BY n DESC, bucket LIMIT 10`,
  'parts of text and dates': (random) => `
    SELECT regexp_extract(url, 'aisle-(\\d+)', 1) AS aisle, strftime(seen_at, '%Y-%m') AS month, count(*) AS n FROM visits
    WHERE cents > ${random.between(1, 9000)} GROUP BY ALL`,
  'a recursive calendar': (random) => `
    WITH RECURSIVE days (day) AS (SELECT DATE '2024-01-01' UNION ALL SELECT day + 1 FROM days WHERE day < '2024-07-31')
    SELECT day, coalesce(n, 0) AS n FROM days LEFT JOIN (
      SELECT seen_at::DATE AS day, count(*) AS n FROM visits WHERE cents > ${random.between(1, 9000)} GROUP BY 1) daily USING (day)`,
};

export function fileQueries(parquet: string, csv: string): Queries {
  return {
    'Parquet: a grouping': (random) => `
      SELECT country, sum(cents) AS total FROM '${parquet}' WHERE latency > ${random.between(20, 40)} GROUP BY ALL`,
    'Parquet: a few row groups': (random) => `
      SELECT step, count(*) AS n FROM '${parquet}' WHERE id < ${random.between(50_000, 200_000)} GROUP BY ALL`,
    'CSV: a grouping': (random) => `
      SELECT country, sum(cents) AS total FROM '${csv}' WHERE latency > ${random.between(20, 40)} GROUP BY ALL`,
  };
}
