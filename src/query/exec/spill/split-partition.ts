// Spills a window that has a single partition. The sorted rows are cut into blocks, and each block is given what its
// function needs from the rows outside it.

import { BIGINT, INT, type SqlType } from '../../../core/values/types.js';
import type { Value } from '../../../core/values/values.js';
import { valueAt } from '../../../core/vectors/vector.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { isNull } from '../../expr/predicates.js';
import { castTo, constant } from '../../expr/trees.js';
import { outputColumns } from '../../logical/columns.js';
import { aggregate, distinct, extend, filter, ONE_ROW, project } from '../../logical/nodes.js';
import type { AggregateName, Plan, Window, WindowFrame } from '../../logical/plan.js';
import { countBeneath } from './distributions.js';
import { type Divider, HeldInput } from './divider.js';
import { divideByRange, type Ranges } from './split-sort.js';
import { reachOf } from './window-reach.js';

export async function splitPartition(divider: Divider, node: Window): Promise<void> {
  const reach = reachOf(node);
  const held = new HeldInput(divider.spiller, node.inputs[0], divider.columns);
  const order = node.order.map((key) => ({ ...key, expr: held.hold(key.expr) }));
  // A total of earlier rows stands in for them, so the argument must have room for it.
  const widens = reach === 'total' && node.name === 'sum';
  const args = node.args.map((arg) => held.hold(widens ? castTo(node.column.type, arg) : arg));
  const window = { ...node, order, args };
  if (reach === 'neighbours') return slide(divider, window, held.plan);
  await (reach === 'count' ? countOn : totalOn)(divider, window, await divideByRange(divider, held, order));
}

/**
 * For a sliding frame. Each block of the sorted rows is run together with the neighbouring rows that its frames reach.
 */
async function slide(divider: Divider, window: Window, input: Plan): Promise<void> {
  const { spiller } = divider;
  const frame = window.frame as WindowFrame;
  const columns = outputColumns(input);
  const ordered: Plan = window.order.length > 0 ? { kind: 'sort', inputs: [input], keys: window.order } : input;
  const rows = await spiller.store(ordered, columns);
  const { pieces } = rows;
  const leafOf = (start: number, end: number): Plan => divider.leaf(input, rows, pieces.slice(start, end));
  const lent = spiller.newColumn(INT);
  let end = 0;
  for (const block of divider.blocksOf(pieces)) {
    const start = end;
    end += block.length;
    let [first, last] = [start, end];
    for (let wanted = -frame.start; wanted > 0 && first > 0; ) wanted -= pieces[--first].length;
    for (let wanted = frame.end; wanted > 0 && last < pieces.length; ) wanted -= pieces[last++].length;
    const all = lend(lent, leafOf(first, start), leafOf(start, end), leafOf(end, last));
    const operator: Window = { ...window, order: [], inputs: [all] };
    await divider.run(filter(operator, [isNull(lent)]), false, operator);
  }
}

/** Ranks and running counts go on from where the blocks before ended. */
async function countOn(divider: Divider, window: Window, ranges: Ranges): Promise<void> {
  const { counter, finish } = countBeneath(window);
  const { name, args } = counter;
  const local = divider.spiller.newColumn(BIGINT);
  const blocks = blocksOf(divider, counter, ranges);
  const size = blocks.reduce((rows, { leaf }) => rows + (leaf.estimatedRows ?? 0), 0);
  let offset = 0;
  for (const { leaf, isOneValue, mayDivide } of blocks) {
    const length = leaf.estimatedRows ?? 0;
    const operator: Window = { ...counter, column: local, inputs: [leaf] };
    let step = length;
    if (name === 'count') step = Number(await totalOf(divider, leaf, 'count', args[0] ?? null, BIGINT));
    else if (name === 'dense_rank') step = await peerGroupsIn(divider, leaf, window);
    const count: Expr = isOneValue
      ? constant(offset + (name === 'count' ? step : 1), BIGINT)
      : { kind: 'arithmetic', operator: '+', type: BIGINT, args: [local, constant(offset, BIGINT)] };
    const computed = { column: window.column, expr: finish(count, size) };
    await divider.run(extend(isOneValue ? leaf : operator, [computed]), mayDivide, operator);
    offset += step;
  }
}

/**
 * For a running total. Each block is run with one extra row, which sorts first and holds the total of the earlier
 * blocks.
 */
async function totalOn(divider: Divider, window: Window, ranges: Ranges): Promise<void> {
  const { column, order } = window;
  const [argument] = window.args as ColumnExpr[];
  const lent = divider.spiller.newColumn(INT);
  let total: Value = null;
  for (const { leaf, isOneValue, mayDivide } of blocksOf(divider, window, ranges)) {
    const cellOf = ({ id, type }: ColumnExpr): Expr => constant(id === argument.id ? total : null, type);
    const earlier = outputColumns(leaf).map((each) => ({ column: each, expr: cellOf(each) }));
    const all = lend(lent, project(ONE_ROW, earlier), leaf);
    const lentFirst = { expr: lent, descending: false, nullsFirst: false };
    const operator: Window = { ...window, order: [lentFirst, ...order], inputs: [all] };
    total = await totalOf(divider, all, window.name as AggregateName, argument, column.type);
    const part = isOneValue
      ? extend(leaf, [{ column, expr: constant(total, column.type) }])
      : filter(operator, [isNull(lent)]);
    await divider.run(part, mayDivide, operator);
  }
}

interface Block {
  readonly leaf: Plan;
  /** Whether the rows are peers, under a function that gives peers one value. */
  readonly isOneValue: boolean;
  readonly mayDivide: boolean;
}

function blocksOf(divider: Divider, { name, frame }: Window, { ranges, mayDivide, leafOf }: Ranges): Block[] {
  const tellsPeersApart = name === 'row_number' || frame?.unit === 'rows';
  return ranges.flatMap(({ pieces, isTied }): Block[] =>
    isTied && tellsPeersApart
      ? divider.blocksOf(pieces).map((run) => ({ leaf: leafOf(run), isOneValue: false, mayDivide: false }))
      : [{ leaf: leafOf(pieces), isOneValue: isTied, mayDivide }],
  );
}

/**
 * A block's `own` rows, in order with the extra rows that are lent to it. The column `lent` is NULL only in its own
 * rows.
 */
function lend(lent: ColumnExpr, before: Plan, own: Plan, ...after: Plan[]): Plan {
  const inputs = [before, own, ...after].map((input) =>
    extend(input, [{ column: lent, expr: constant(input === own ? null : 0, lent.type) }]),
  );
  const columns = outputColumns(inputs[1]);
  return { kind: 'union', inputs, columns, sources: inputs.map(() => columns), estimatedRows: own.estimatedRows ?? 0 };
}

async function totalOf(
  { spiller }: Divider,
  input: Plan,
  name: AggregateName,
  argument: Expr | null,
  type: SqlType,
): Promise<Value> {
  const column = spiller.newColumn(type);
  const { batches } = await spiller.collect(aggregate(input, [], [{ column, name, argument, distinct: false }]), [
    column,
  ]);
  return valueAt(batches[0].columns[0], 0, type);
}

async function peerGroupsIn(divider: Divider, leaf: Plan, { order, column }: Window): Promise<number> {
  const groups = distinct(
    leaf,
    order.map(({ expr }) => expr as ColumnExpr),
  );
  return order.length > 0 ? Number(await totalOf(divider, groups, 'count', null, column.type)) : 1;
}
