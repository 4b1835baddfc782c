import { dirname, join } from 'node:path';
import { dateOf, dayOf } from '../../fixtures/tpch/domains.js';
import { writeTable } from '../../fixtures/tpch/generate.js';
import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { TPCH_TABLES } from '../../fixtures/tpch/schema.js';
import type { Dataset, Indexes } from '../harness/dataset.js';
import { cached, DATA_FOLDER } from '../harness/folders.js';

export function tpch(scale: number): Dataset {
  const dataset = `tpch-${scale}`;
  return {
    name: dataset,
    tables: TPCH_TABLES.map(({ name, definition }) => ({
      name,
      definition,
      file: () =>
        cached(join(DATA_FOLDER, dataset, `${name}.tbl`), (path) => writeTable(dirname(path), name, { scale })),
    })),
  };
}

export function lineitem(scale: number): Dataset {
  const { name, tables } = tpch(scale);
  return { name, tables: tables.filter((table) => table.name === 'lineitem') };
}

/** Foreign keys, dates and the columns with few values. */
export const LINEITEM_INDEXES = {
  lineitem: [
    'l_partkey',
    'l_suppkey',
    'l_linenumber',
    'l_quantity',
    'l_discount',
    'l_tax',
    'l_returnflag',
    'l_linestatus',
    'l_shipdate',
    'l_commitdate',
    'l_receiptdate',
    'l_shipinstruct',
    'l_shipmode',
  ],
} satisfies Indexes;

export const TPCH_INDEXES: Indexes = {
  lineitem: ['l_orderkey', ...LINEITEM_INDEXES.lineitem],
  orders: ['o_orderkey', 'o_custkey', 'o_orderstatus', 'o_orderdate', 'o_orderpriority'],
  partsupp: ['ps_partkey', 'ps_suppkey'],
  part: ['p_partkey', 'p_brand', 'p_type', 'p_size', 'p_container'],
  customer: ['c_custkey', 'c_nationkey', 'c_mktsegment'],
  supplier: ['s_suppkey', 's_nationkey'],
};

/** DuckDB reads an ART index only for a filter on one column that keeps very few rows. */
export const LINEITEM_ART: Indexes = { lineitem: ['l_partkey', 'l_suppkey'] };

export const COMMENT_WORDS = [
  'furiously',
  'theodolites',
  'dolphins',
  'pending',
  'haggle',
  'platelets',
  'sauternes',
  'express',
];

export const partCount = (scale: number): number => Math.round(200_000 * scale);

export const supplierKey = (random: RandomSequence, scale: number): number =>
  random.between(1, Math.round(10_000 * scale));

/** A BETWEEN test for a span of days, within the years in which lineitem's dates are equally common. */
export function dateRange(random: RandomSequence, days: number): string {
  const first = random.between(dayOf('1992-06-01'), dayOf('1998-06-01') - days);
  return `BETWEEN DATE '${dateOf(first)}' AND DATE '${dateOf(first + days - 1)}'`;
}

/** The rows of one supplier: about 600 at any scale. */
export function supplierRows(random: RandomSequence, scale: number): string {
  return `SELECT l_quantity, l_returnflag, l_commitdate FROM lineitem WHERE l_suppkey = ${supplierKey(random, scale)}`;
}
