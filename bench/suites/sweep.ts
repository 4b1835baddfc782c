import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { LINEITEM_INDEXES, lineitem } from '../datasets/tpch.js';
import type { Suite } from '../harness/bench.js';
import type { Outcome } from '../harness/timing.js';

const PERCENTS = [0.0001, 0.001, 0.01, 0.1, 1, 3, 10, 30, 60, 90, 100];

/** The chosen plan may take this many times as long as the best forced one. */
const TOLERANCE = 1.3;

/** Keeps about that share of the rows. One part has too many rows for the least shares, so a second term cuts it. */
function condition(random: RandomSequence, scale: number, percent: number): string {
  const parts = Math.round(200_000 * scale);
  const wanted = (parts * percent) / 100;
  const first = random.between(1, parts - Math.ceil(wanted) + 1);
  const range = `l_partkey BETWEEN ${first} AND ${first + Math.ceil(wanted) - 1}`;
  return wanted < 1 ? `${range} AND l_quantity <= ${Math.ceil(50 * wanted)}` : range;
}

export const suite: Suite = {
  title: 'The chosen plan against forced ones',
  async run(bench) {
    const { bitloom } = await bench.open(lineitem(bench.scale), { indexes: LINEITEM_INDEXES });
    const withHint =
      (hint: string) =>
      async (rest: string): Promise<Outcome> =>
        (await bitloom.query(`${hint} SELECT ${rest}`)).rows;
    const contenders = {
      scan: withHint('/*+ Set(enable_bitmapscan off) */'),
      index: withHint('/*+ Set(enable_seqscan off) */'),
      bitloom: withHint(''),
    };
    bench.group('A sum over a share of the rows', { floor: 1 / TOLERANCE });
    for (const percent of PERCENTS) {
      const input = (random: RandomSequence): string =>
        `sum(l_extendedprice) FROM lineitem WHERE ${condition(random, bench.scale, percent)}`;
      await bench.compare({ name: `${percent}%`, input, contenders });
    }
  },
};
