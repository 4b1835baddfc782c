import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { unrepeatedFilters } from '../datasets/lineitem-filters.js';
import { LINEITEM_ART, LINEITEM_INDEXES, lineitem, supplierRows } from '../datasets/tpch.js';
import type { Suite } from '../harness/bench.js';
import { freshDatabases } from '../harness/databases.js';

const FILTERS = 60;
const SUPPLIERS = 30;

export const suite: Suite = {
  title: 'Fresh: filters that do not repeat',
  async run(bench) {
    const { scale } = bench;
    const memoryLimit = scale >= 10 ? 2 ** 30 : undefined;
    const options = { indexes: LINEITEM_INDEXES, art: LINEITEM_ART, memoryLimit };
    const databases = await freshDatabases(lineitem(scale), options);
    const filtered = (aggregate: string) => (random: RandomSequence) =>
      unrepeatedFilters(random, scale, FILTERS).map((filter) => `SELECT ${aggregate} FROM lineitem WHERE ${filter}`);
    const suppliers = (random: RandomSequence): string[] => {
      const drawn = Array.from({ length: 2 * SUPPLIERS }, () => supplierRows(random, scale));
      return [...new Set(drawn)].slice(0, SUPPLIERS);
    };

    bench.group(`Each query once in a new process${memoryLimit ? ', 1 GiB memory limit' : ''}`);
    await bench.fresh('counts', databases, filtered('count(*)'), { target: 25, most: { share: 0.9, over: 6 } });
    await bench.fresh('sums', databases, filtered('sum(l_extendedprice)'), { target: 6 });
    await bench.fresh("one supplier's rows", databases, suppliers, { target: 2, cheap: true });
  },
};
