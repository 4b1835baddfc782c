import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { BRANDS, CATEGORIES, CITIES, COUNTRIES, SHOP_INDEXES, shop } from '../datasets/shop.js';
import type { Queries, Suite } from '../harness/bench.js';

const one = (random: RandomSequence, kind: string, count: number): string =>
  `${kind} = '${kind} ${random.between(0, count - 1)}'`;
const since = (random: RandomSequence): string =>
  `sold_on >= DATE '2023-0${random.between(1, 3)}-${random.between(10, 28)}'`;

const SELECTIVE: Queries = {
  'count: one category': (random) =>
    `SELECT count(*) FROM sales JOIN products USING (sku) WHERE ${one(random, 'category', CATEGORIES)}`,
  'revenue by city: one brand': (random) => `
    SELECT city, sum(amount) FROM sales JOIN products USING (sku) JOIN stores USING (store)
    WHERE ${one(random, 'brand', BRANDS)} GROUP BY city`,
  'units by age: a country and a city': (random) => `
    SELECT age, sum(units) FROM sales JOIN shoppers USING (shopper) JOIN stores USING (store)
    WHERE ${one(random, 'country', COUNTRIES)} AND ${one(random, 'city', CITIES)} GROUP BY age`,
};

const BROAD: Queries = {
  'revenue by category': (random) => `
    SELECT category, sum(amount) FROM sales JOIN products USING (sku) WHERE ${since(random)} GROUP BY category`,
  'revenue by country, guests too': (random) => `
    SELECT country, count(*), sum(amount) FROM sales LEFT JOIN shoppers USING (shopper) WHERE ${since(random)} GROUP BY country`,
  'top pairs of brand and city': (random) => `
    SELECT brand, city, sum(amount) AS revenue FROM sales JOIN products USING (sku) JOIN stores USING (store)
    WHERE ${since(random)} GROUP BY brand, city ORDER BY revenue DESC, brand, city LIMIT 20`,
  'shoppers who bought nothing lately': (random) => `
    SELECT country, count(*) FROM shoppers
    WHERE NOT EXISTS (SELECT 1 FROM sales WHERE sales.shopper = shoppers.shopper AND ${since(random)}) GROUP BY country`,
  "sales far above their product's average": (random) => `
    SELECT count(*) FROM sales JOIN (SELECT sku, avg(units) AS usual FROM sales GROUP BY sku) AS averages USING (sku)
    WHERE units > ${random.between(2, 3)}.00001 * usual`,
};

export const suite: Suite = {
  title: 'Joins on text keys, with skew',
  async run(bench) {
    const engines = await bench.open(shop(bench.scale), { indexes: SHOP_INDEXES });
    bench.group('Text keys and skew: selective star joins', { mean: 5 });
    await bench.queries(engines, SELECTIVE);
    bench.group('Text keys and skew: joins of most rows', { mean: 2, floor: 1 });
    await bench.queries(engines, BROAD);
  },
};
