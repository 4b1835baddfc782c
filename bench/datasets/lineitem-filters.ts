// Tests on lineitem's indexed columns, and random trees of them.
import { INSTRUCTIONS, SHIP_MODES } from '../../fixtures/tpch/domains.js';
import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { dateRange, partCount, supplierKey } from './tpch.js';

export type Term = (random: RandomSequence) => string;

const hundredths = (count: number): string => (count / 100).toFixed(2);

export const flag: Term = (random) => `l_returnflag = '${random.pick(['A', 'N', 'R'])}'`;
export const mode: Term = (random) => `l_shipmode = '${random.pick(SHIP_MODES)}'`;
export const instruction: Term = (random) => `l_shipinstruct = '${random.pick(INSTRUCTIONS)}'`;
export const line: Term = (random) => `l_linenumber = ${random.between(1, 7)}`;
export const tax: Term = (random) => `l_tax = ${hundredths(random.between(0, 8))}`;
export const discount: Term = (random) => `l_discount = ${hundredths(random.between(0, 10))}`;
export const quantity: Term = (random) => `l_quantity = ${random.between(1, 50)}.00`;
export const smallQuantity: Term = (random) => `l_quantity < ${random.between(10, 40)}.00`;
export const shipped =
  (days: number): Term =>
  (random) =>
    `l_shipdate ${dateRange(random, days)}`;

export const modes: Term = (random) => {
  const first = random.between(0, SHIP_MODES.length - 3);
  return `l_shipmode IN ('${SHIP_MODES[first]}', '${SHIP_MODES[first + 2]}')`;
};

export const discounts: Term = (random) => {
  const middle = random.between(2, 9);
  return `l_discount BETWEEN ${hundredths(middle - 1)} AND ${hundredths(middle + 1)}`;
};

/** A week, a month, a quarter and a year. */
const DAY_SPANS = [7, 30, 91, 365];
const NEGATED_SHARE = 0.2;

/** By column: the tests that users put on such a column. */
function usualTerms(scale: number): Record<string, readonly Term[]> {
  const keys = (column: string, key: (random: RandomSequence) => number): Term[] => [
    (random) => `${column} = ${key(random)}`,
    (random) => `${column} IN (${Array.from({ length: random.between(2, 5) }, () => key(random)).join(', ')})`,
  ];
  const dates = (column: string): Term[] => DAY_SPANS.map((days) => (random) => `${column} ${dateRange(random, days)}`);
  const quantities: Term = (random) => {
    const least = random.between(1, 40);
    return `l_quantity BETWEEN ${least}.00 AND ${least + 10}.00`;
  };
  return {
    l_partkey: keys('l_partkey', (random) => random.between(1, partCount(scale))),
    l_suppkey: keys('l_suppkey', (random) => supplierKey(random, scale)),
    l_linenumber: [line],
    l_quantity: [smallQuantity, quantities],
    l_discount: [discount, discounts],
    l_tax: [tax],
    l_returnflag: [flag],
    l_linestatus: [(random) => `l_linestatus = '${random.pick(['F', 'O'])}'`],
    l_shipdate: dates('l_shipdate'),
    l_commitdate: dates('l_commitdate'),
    l_receiptdate: dates('l_receiptdate'),
    l_shipinstruct: [instruction],
    l_shipmode: [mode, modes],
  };
}

interface Tree {
  readonly sql: string;
  /** The same for trees that differ only in their columns' tests or in the order of operands. */
  readonly shape: string;
}

/** Random trees of AND, OR and NOT over 2 to 8 different columns. No two have the same shape and columns. */
export function unrepeatedFilters(random: RandomSequence, scale: number, count: number): string[] {
  const terms = usualTerms(scale);

  function branch(columns: readonly string[], operator: string): Tree {
    const operands = Array.from({ length: random.between(2, columns.length) }, (_, i) => [columns[i]]);
    for (const column of columns.slice(operands.length)) random.pick(operands).push(column);
    // Operators alternate, since an AND within an AND is the same shape as one longer AND.
    const trees = operands.map((operand) => tree(operand, operator === 'AND' ? 'OR' : 'AND'));
    return {
      sql: `(${trees.map(({ sql }) => sql).join(` ${operator} `)})`,
      shape: `${operator}(${trees.map(({ shape }) => shape).sort()})`,
    };
  }

  function tree(columns: readonly string[], operator: string): Tree {
    const { sql, shape } =
      columns.length > 1
        ? branch(columns, operator)
        : { sql: random.pick(terms[columns[0]])(random), shape: columns[0] };
    return random.fraction() < NEGATED_SHARE ? { sql: `NOT (${sql})`, shape: `NOT ${shape}` } : { sql, shape };
  }

  const filters = new Map<string, string>();
  while (filters.size < count) {
    const columns = random.sample(Object.keys(terms), random.between(2, 8));
    const { sql, shape } = branch(columns, random.pick(['AND', 'OR']));
    filters.set(shape, sql);
  }
  return [...filters.values()];
}
