import type { Dataset, Indexes } from '../harness/dataset.js';
import { lineitem } from './tpch.js';

export const SIX_INDEXES = {
  lineitem: ['l_suppkey', 'l_quantity', 'l_discount', 'l_returnflag', 'l_shipdate', 'l_shipmode'],
} satisfies Indexes;

export const LINEITEM_KEY = 'l_orderkey, l_linenumber';

function redefined(scale: number, change: (definition: string) => string): Dataset {
  const { name, tables } = lineitem(scale);
  return { name, tables: tables.map((table) => ({ ...table, definition: change(table.definition) })) };
}

/** For Bitloom. */
export function uniqueLineitem(scale: number): Dataset {
  return redefined(scale, (definition) => `${definition} UNIQUE KEY (${LINEITEM_KEY})`);
}

/** For DuckDB. */
export function primaryLineitem(scale: number): Dataset {
  return redefined(scale, (definition) => definition.replace(/\)\s*$/, `, PRIMARY KEY (${LINEITEM_KEY}))`));
}

/** An expression that deals the rows into 10,007 lots, scattered over the whole table. */
export const LOT = '(l_orderkey * 7919 + l_partkey * 31 + l_linenumber) % 10007';

/** A query for new versions of the rows in `table` that meet `condition`. No indexed column changes. */
export function newVersions(table: string, condition: string): string {
  return `SELECT l_orderkey, l_partkey, l_suppkey, l_linenumber, l_quantity, l_extendedprice + 1 AS l_extendedprice,
    l_discount, l_tax, l_returnflag, l_linestatus, l_shipdate, l_commitdate, l_receiptdate, l_shipinstruct, l_shipmode,
    l_comment FROM ${table} WHERE ${condition}`;
}
