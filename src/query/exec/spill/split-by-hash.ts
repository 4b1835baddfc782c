import type { ColumnExpr } from '../../expr/expr.js';
import { outputColumns } from '../../logical/columns.js';
import { distinct } from '../../logical/nodes.js';
import type { Aggregate, Window } from '../../logical/plan.js';
import { mapExpressions } from '../../logical/traverse.js';
import { type Divider, HeldInput, weightOf } from './divider.js';
import { divideByRange } from './split-sort.js';

/** No group, and no partition of a window, spans two parts. A common key makes a long part, but one of few groups. */
export async function splitByHash(divider: Divider, node: Aggregate | Window): Promise<void> {
  const { spiller, columns } = divider;
  const held = new HeldInput(spiller, node.inputs[0], node.kind === 'window' ? columns : []);
  const plan = mapExpressions(node, (expr) => (expr.kind === 'constant' ? expr : held.hold(expr))) as typeof node;
  const keys = (plan.kind === 'window' ? plan.partition : plan.keys.map(({ expr }) => expr)).filter(
    (expr): expr is ColumnExpr => expr.kind === 'column',
  );
  const input = held.plan;
  const places = keys.map((key) => ({ column: held.placeOf(key), nullsMatch: true }));
  const routing = { kind: 'hash', keys: places, seed: spiller.nextSerial(), parts: divider.partsFor(input) } as const;
  const parts = await divider.divide(input, routing);
  const filled = parts.map(({ pieces }) => pieces).filter((pieces) => pieces.length > 0);
  // An aggregate with no keys gives one row even if it has no input.
  const runs = filled.length > 0 ? divider.runsOf(filled, weightOf) : [[]];
  for (const run of runs) {
    const leaf = divider.leaf(input, parts[0], run.flat());
    const estimatedRows = Math.min(plan.estimatedRows ?? 0, leaf.estimatedRows ?? 0);
    const part = { ...plan, inputs: [leaf], estimatedRows } as const;
    if (part.kind === 'window' && filled.length === 1) {
      await runPartitions(divider, part, keys);
    } else await divider.run(part, runs.length > 1 || !divider.isPart);
  }
}

/**
 * For a window's rows that all hashed to one part. A lone partition is next divided by its order. Several are told
 * apart by comparing their keys, since keys with one hash share a part under every seed.
 */
async function runPartitions(divider: Divider, window: Window, keys: readonly ColumnExpr[]): Promise<void> {
  const { spiller } = divider;
  const [leaf] = window.inputs;
  if (keys.length === 0 || (await spiller.collect(distinct(leaf, keys), [])).length === 1)
    return divider.run({ ...window, partition: [] });
  const held = new HeldInput(spiller, leaf, outputColumns(leaf));
  const order = keys.map((expr) => ({ expr, descending: false, nullsFirst: false }));
  const { ranges, mayDivide, leafOf } = await divideByRange(divider, held, order);
  for (const { pieces, isTied } of ranges)
    await divider.run({ ...window, inputs: [leafOf(pieces)], partition: isTied ? [] : keys }, isTied || mayDivide);
}
