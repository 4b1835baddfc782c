import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { movies, wideRows } from '../datasets/samples.js';
import type { Suite } from '../harness/bench.js';

const MODULI: Readonly<Record<string, number>> = { a: 2, b: 23, c: 3 };
const TERM_ORDERS = ['abc', 'acb', 'bac', 'bca', 'cab', 'cba'];

function threeTerms(order: string, random: RandomSequence): string {
  const terms = Array.from(order, (column) => `${column} = ${random.between(0, MODULI[column] - 1)}`);
  return `SELECT * FROM wide_rows WHERE ${terms.join(' AND ')}`;
}

function weekendsOrRated(random: RandomSequence): string {
  const month = `${random.between(1985, 2024)}-${String(random.between(1, 12)).padStart(2, '0')}`;
  return `
    SELECT count(*) FROM movies
    WHERE (release_date BETWEEN '${month}-01' AND '${month}-28' AND extract(isodow FROM release_date) IN (0, 6))
      OR rating > 9.9${random.between(0, 9).toString().padStart(3, '0')}`;
}

export const suite: Suite = {
  title: 'BitmapAnd and BitmapOr',
  async run(bench) {
    const wide = await bench.open(wideRows(bench.scale), { indexes: { wide_rows: Object.keys(MODULI) } });
    bench.group('Wide rows found by three weak terms', { floor: 2 });
    for (const order of TERM_ORDERS) {
      await bench.queries(wide, {
        [`terms in the order ${[...order].join(', ')}`]: (random) => threeTerms(order, random),
      });
    }
    await bench.closeEngines();

    const rated = await bench.open(movies(bench.scale), { indexes: { movies: ['release_date', 'rating'] } });
    bench.group('An AND with a computed term, inside an OR', { floor: 10 });
    await bench.queries(rated, { "a month's weekend releases, or top rated": weekendsOrRated });
  },
};
