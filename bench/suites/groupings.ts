import type { Queries, Suite } from '../harness/bench.js';
import { freshDatabases } from '../harness/databases.js';
import { below, type Dataset, syntheticDataset, zipf } from '../harness/dataset.js';

const RUNS = 20;

function sales(scale: number): Dataset {
  const customers = Math.ceil(200_000 * scale);
  const email = (customer: string): string => `'customer' || ${customer} || '@example.com'`;
  return syntheticDataset('sales', {
    sales: {
      rows: Math.ceil(3e6 * scale),
      columns: {
        sold_at: ['TIMESTAMP', `TIMESTAMP '2022-01-01' + to_seconds(${below(3 * 365 * 86_400, 'time')})`],
        city: ['VARCHAR', `'City ' || ${zipf(300, 'city')}`],
        category: ['VARCHAR', `'Category ' || ${below(40, 'category')}`],
        customer: ['INTEGER', below(customers, 'customer')],
        email: ['VARCHAR', email(below(customers, 'customer'))],
        cents: ['INTEGER', below(50_000, 'cents')],
      },
    },
    subscribers: {
      rows: Math.ceil(customers / 4),
      columns: { email: ['VARCHAR', email('(4 * i)')], score: ['INTEGER', below(1000, 'score')] },
    },
  });
}

const QUERIES: Queries = {
  'by a date part': (random) => `
    SELECT extract(month FROM sold_at) AS m, count(*) AS n, sum(cents) AS total FROM sales
    WHERE cents > ${random.between(1, 5000)} GROUP BY 1`,
  'by two text columns': (random) => `
    SELECT city, category, sum(cents) AS total FROM sales WHERE cents > ${random.between(1, 5000)}
    GROUP BY city, category ORDER BY total DESC, city, category LIMIT 100`,
  'count distinct by group': (random) => `
    SELECT category, count(DISTINCT customer) AS n FROM sales WHERE cents > ${random.between(1, 5000)} GROUP BY category`,
  'a semi-join on text': (random) => `
    SELECT count(*) AS n, sum(cents) AS total FROM sales
    WHERE email IN (SELECT email FROM subscribers WHERE score > ${random.between(100, 500)})`,
};

export const suite: Suite = {
  title: 'Everyday groupings',
  async run(bench) {
    const databases = await freshDatabases(sales(bench.scale), {});
    bench.group(`Three million rows a unit of scale: the first ${RUNS} runs in a new process`);
    for (const [name, query] of Object.entries(QUERIES)) {
      await bench.fresh(name, databases, (random) => Array.from({ length: RUNS }, () => query(random)), {
        target: 2,
        cheap: false,
      });
    }
  },
};
