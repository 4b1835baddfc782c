import type { RandomSequence } from '../../fixtures/tpch/random.js';
import {
  discount,
  discounts,
  flag,
  instruction,
  line,
  mode,
  modes,
  quantity,
  shipped,
  smallQuantity,
  type Term,
  tax,
} from '../datasets/lineitem-filters.js';
import { LINEITEM_ART, LINEITEM_INDEXES, lineitem, partCount, supplierKey } from '../datasets/tpch.js';
import type { Bench, Queries, Suite } from '../harness/bench.js';
import { lanceDatabase } from '../harness/databases.js';
import { lanceFilter, openLanceTable } from '../harness/lancedb.js';
import { hasPeers } from '../harness/peers.js';

const UNFILTERED_COLUMNS = ['l_linestatus', 'l_commitdate', 'l_receiptdate'];
const FILTERED_COLUMNS = LINEITEM_INDEXES.lineitem.filter((column) => !UNFILTERED_COLUMNS.includes(column));

const joined =
  (operator: string) =>
  (...terms: Term[]): Term =>
  (random) =>
    `(${terms.map((term) => term(random)).join(` ${operator} `)})`;
const and = joined('AND');
const or = joined('OR');
const not =
  (term: Term): Term =>
  (random) =>
    `NOT (${term(random)})`;

function workloads(scale: number): Record<'points' | 'ranges' | 'trees', Queries> {
  const parts = partCount(scale);
  const supplier: Term = (random) => `l_suppkey = ${supplierKey(random, scale)}`;
  const part: Term = (random) => `l_partkey = ${random.between(1, parts)}`;
  return {
    points: {
      'one of 3 values': flag,
      'one of 50 values': quantity,
      'IN 2 of 7 values': modes,
      'one supplier': supplier,
      'one part': part,
      'IN 20 parts': (random) => `l_partkey IN (${Array.from({ length: 20 }, () => random.between(1, parts))})`,
    },
    ranges: {
      'a week': shipped(7),
      'a year': shipped(365),
      '890 days': shipped(890),
      'quantity below a limit': smallQuantity,
      'a tenth of the parts': (random) => {
        const first = random.between(1, Math.round(parts * 0.9));
        return `l_partkey BETWEEN ${first} AND ${first + Math.round(parts / 10)}`;
      },
    },
    trees: {
      'AND of 2': and(flag, mode),
      'AND of 3': and(flag, mode, instruction),
      'AND of 4': and(flag, mode, instruction, line),
      'AND of 6': and(flag, mode, instruction, line, tax, discount),
      'AND of a supplier and 2': and(supplier, mode, flag),
      'OR of 2': or(mode, flag),
      'OR of 4': or(mode, quantity, tax, line),
      'OR of a supplier and a part': or(supplier, part),
      'OR of ANDs': or(and(mode, flag), and(instruction, tax)),
      'AND of IN, OR and NOT': and(modes, or(smallQuantity, flag), not(instruction)),
      'AND of a month and 2': and(shipped(30), mode, flag),
      'three ranges (Q6)': and(shipped(365), discounts, smallQuantity),
    },
  };
}

async function openCounters(bench: Bench): Promise<(conditions: Queries) => Promise<void>> {
  const dataset = lineitem(bench.scale);
  const engines = await bench.open(dataset, { indexes: LINEITEM_INDEXES, art: LINEITEM_ART });
  const lancePath = hasPeers() && (await lanceDatabase(dataset, 'lineitem', FILTERED_COLUMNS));
  const lance = lancePath && (await openLanceTable(lancePath, 'lineitem'));
  if (lancePath) bench.files.keep('lancedb', lancePath);
  type Input = { sql: string; filter: string };
  const contenders = {
    ...Object.fromEntries(
      Object.entries(engines.contenders).map(([name, run]) => [name, ({ sql }: Input) => run(sql)]),
    ),
    ...(lance && { lancedb: ({ filter }: Input) => lance.countRows(filter) }),
  };
  return async (conditions) => {
    for (const [name, condition] of Object.entries(conditions)) {
      const input = (random: RandomSequence): Input => {
        const where = condition(random);
        return { sql: `SELECT count(*) FROM lineitem WHERE ${where}`, filter: lanceFilter(where) };
      };
      await bench.compare({ name, input, contenders });
    }
  };
}

export const suite: Suite = {
  title: 'Indexed counts',
  async run(bench) {
    const compare = await openCounters(bench);
    const { points, ranges, trees } = workloads(bench.scale);
    bench.group('One column: equality or IN', { floor: 10 });
    await compare(points);
    bench.group('One column: a range', { floor: 100 });
    await compare(ranges);
    bench.group('Several columns', { mean: 25, floor: 8 });
    await compare(trees);
  },
};
