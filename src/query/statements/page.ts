// One page of a table's rows. Ties go in stored order, so pages never repeat or lose a row.
//
// A deep page is found without sorting the rows before it. A sample gives a landmark, which is a row a little ahead of
// the page, and a count says exactly how far ahead. The page is then a shallow one of the rows from the landmark on.
// A second landmark, past the page, keeps the rows that are sorted few.

import { sum } from '../../core/sum.js';
import { valueAt } from '../../core/vectors/vector.js';
import type { StoredRows } from '../../segment/rows/stored-rows.js';
import { TypedValue } from '../bind/scalar/literals.js';
import type { Execution } from '../exec/execute.js';
import type { ConstantExpr } from '../expr/expr.js';
import { constant } from '../expr/trees.js';
import type { Expression, OrderItem, Select } from '../parse/ast.js';
import { type Outcome, rowsOutcome } from './outcome.js';
import { ALL_COLUMNS, COUNT_ROWS, columnNamed, literal, selectFrom, tableNamed } from './syntax.js';

export interface PageRequest {
  readonly table: string;
  /** By default, all. */
  readonly columns: readonly string[] | undefined;
  readonly orderBy: readonly OrderItem[];
  readonly limit: number | undefined;
  readonly offset: number;
}

/** Rows of a table, by segment. */
type RowsBySegment = ReadonlyMap<number, StoredRows>;
type Start = (query: Select, rows: RowsBySegment) => Execution;

/** Rows between two landmarks, as conditions. The page starts `offset` rows into them, and very likely ends in them. */
interface Stretch {
  readonly offset: number;
  readonly earliest: Expression;
  readonly latest: Expression;
}

const ANY_ROW = literal(true);
/** A top N passes over this many rows sooner than a landmark is found. */
const SHALLOW_ROWS = 1 << 14;
/** How many of the rows still to be passed over are sampled. Each landmark leaves about a sixteenth of them. */
const SAMPLE_ROWS = 1 << 12;
/** How far ahead of the page to aim, in sampled rows: four standard deviations. */
const MARGIN = 4 * Math.ceil(Math.sqrt(SAMPLE_ROWS));
/** No column has this name. */
const ROW_ID = '';

export function pageSelect({ table, columns, orderBy, limit, offset }: PageRequest): Select {
  return {
    ...selectFrom(table, columns?.map(columnNamed) ?? [ALL_COLUMNS]),
    orderBy,
    limit: limit === undefined ? undefined : literal(limit),
    offset: offset === 0 ? undefined : literal(offset),
  };
}

/** The page must name its columns, since `*` would take in the rows' ids. */
export async function readResultPage(page: PageRequest, matches: RowsBySegment, start: Start): Promise<Outcome> {
  if (page.orderBy.length > 0) return readSorted(page, matches, start);
  const { rows, offset } = segmentsOf(page, matches);
  // A scan gives rows in stored order, but reads every column of those that it passes over.
  const isScanned = offset <= SHALLOW_ROWS || page.limit === undefined;
  return isScanned
    ? outcomeOf(start(pageSelect({ ...page, offset }), rows))
    : readSorted({ ...page, offset }, rows, start);
}

/** The segments that an unsorted page lies in, and its offset among their rows. */
function segmentsOf(
  { offset, limit = Infinity }: PageRequest,
  matches: RowsBySegment,
): { rows: RowsBySegment; offset: number } {
  const rows = new Map<number, StoredRows>();
  let [end, skipped] = [0, 0];
  for (const [segment, kept] of [...matches].sort(([a], [b]) => a - b)) {
    if (end >= offset + limit) break;
    end += kept.count;
    if (end <= offset) skipped = end;
    else rows.set(segment, kept);
  }
  return { rows, offset: offset - skipped };
}

async function readSorted(page: PageRequest, matches: RowsBySegment, start: Start): Promise<Outcome> {
  const orderBy = [...page.orderBy, { expression: columnNamed(ROW_ID), descending: false }];
  const from = { kind: 'table', table: tableNamed(page.table), rowIdName: ROW_ID } as const;
  const run = (query: Select): Execution => start({ ...query, from }, matches);
  const total = sum([...matches.values()], ({ count }) => count);
  if (page.offset >= total) return outcomeOf(run(pageSelect({ ...page, limit: 0, offset: 0 })));

  const { offset, earliest, latest } = await narrow(page, orderBy, total, run);
  const query = pageSelect({ ...page, orderBy, offset });
  const found = await outcomeOf(run({ ...query, where: allOf(earliest, latest) }));
  const isWhole = found.rowCount === Math.min(page.limit ?? Infinity, total - page.offset);
  return isWhole ? found : outcomeOf(run({ ...query, where: earliest }));
}

async function narrow(
  page: PageRequest,
  orderBy: readonly OrderItem[],
  total: number,
  run: (query: Select) => Execution,
): Promise<Stretch> {
  const keys = orderBy.map(({ expression }) => expression);
  let stretch: Stretch = { offset: page.offset, earliest: ANY_ROW, latest: ANY_ROW };
  for (let margin = MARGIN; stretch.offset > SHALLOW_ROWS && margin < SAMPLE_ROWS; ) {
    // An odd stride is less likely to keep step with a pattern in the rows.
    const stride = Math.floor(stretch.offset / SAMPLE_ROWS) | 1;
    const sample = selectFrom(page.table, keys, allOf(everyNthRow(stride), stretch.earliest, stretch.latest));
    const place = Math.max(Math.floor(stretch.offset / stride) - margin, 1);
    const pageRows = Math.ceil((page.limit ?? Infinity) / stride);
    const length = pageRows > SAMPLE_ROWS ? 1 : pageRows + 2 * margin;
    const around = await rowsOf(run({ ...sample, orderBy, limit: literal(length), offset: literal(place) }));
    const earliest = around.length > 0 ? atOrAfter(orderBy, around[0]) : literal(false);
    const [[left]] = await rowsOf(run(selectFrom(page.table, [COUNT_ROWS], earliest)));
    const offset = page.offset - (total - Number(left.value));
    const latest =
      length > 1 && around.length === length ? atOrAfter(orderBy.map(reversed), around[length - 1]) : ANY_ROW;
    if (offset >= 0 && offset < stretch.offset) stretch = { offset, earliest, latest };
    else margin *= 2;
  }
  return stretch;
}

function allOf(...terms: Expression[]): Expression {
  return { kind: 'and', terms };
}

function reversed({ expression, descending, nullsFirst = descending }: OrderItem): OrderItem {
  return { expression, descending: !descending, nullsFirst: !nullsFirst };
}

function everyNthRow(stride: number): Expression {
  const left: Expression = { kind: 'arithmetic', operator: '%', left: columnNamed(ROW_ID), right: literal(stride) };
  return { kind: 'compare', operator: '=', left, right: literal(0) };
}

/** The condition that a row does not sort before the one whose keys are `values`. */
function atOrAfter([item, ...items]: readonly OrderItem[], [value, ...values]: readonly ConstantExpr[]): Expression {
  const { expression: key, descending, nullsFirst = descending } = item;
  const isNull: Expression = { kind: 'isNull', operand: key };
  const beyond = (orEqual: '' | '='): Expression => {
    if (value.value === null) {
      if (nullsFirst) return orEqual ? literal(true) : { kind: 'not', operand: isNull };
      return orEqual ? isNull : literal(false);
    }
    const right = literal(new TypedValue(() => value));
    const test: Expression = { kind: 'compare', operator: `${descending ? '<' : '>'}${orEqual}`, left: key, right };
    return nullsFirst ? test : { kind: 'or', terms: [test, isNull] };
  };
  if (items.length === 0) return beyond('=');
  return allOf(beyond('='), { kind: 'or', terms: [beyond(''), atOrAfter(items, values)] });
}

async function rowsOf(execution: Execution): Promise<ConstantExpr[][]> {
  return (await execution.collect()).flatMap(({ length, columns }) =>
    Array.from({ length }, (_, row) =>
      execution.columns.map(({ type }, at) => constant(valueAt(columns[at], row, type), type)),
    ),
  );
}

export async function outcomeOf(execution: Execution): Promise<Outcome> {
  return rowsOutcome(execution.columns, await execution.collect(), execution.stats);
}
