import { isOutOfMemory } from '../../../core/errors.js';
import { DOUBLE } from '../../../core/values/types.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { allocateNew, gatherBatch, totalLength } from '../../../core/vectors/vector-ops.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { passThrough, project } from '../../logical/nodes.js';
import type { Plan, Sort, SortKey } from '../../logical/plan.js';
import { nodesOf } from '../../logical/traverse.js';
import { MAX_PARTS } from '../hash/hash-router.js';
import { concatRelation } from '../relation.js';
import { orderOf } from '../sort/key-order.js';
import { type Divider, HeldInput, weightOf } from './divider.js';
import { canSpill } from './overflow.js';
import type { SpilledPiece } from './piece.js';
import type { Spiller } from './spiller.js';

const SAMPLES_PER_BOUND = 32;
const SAMPLE_SHRINKAGE = 8;
const RANDOM: Expr = { kind: 'call', name: 'random', type: DOUBLE, args: [] };

export interface HeldKey extends SortKey {
  readonly expr: ColumnExpr;
}

/** An input's rows, as ranges that follow one another in the order of some keys. Ties share a range, and keep their order. */
export interface Ranges {
  readonly ranges: readonly { readonly pieces: readonly SpilledPiece[]; readonly isTied: boolean }[];
  /** Whether a range that overflows can be divided again. */
  readonly mayDivide: boolean;
  leafOf(pieces: readonly SpilledPiece[]): Plan;
}

export async function splitSort(divider: Divider, node: Sort): Promise<void> {
  const held = new HeldInput(divider.spiller, node.inputs[0], divider.columns);
  const keys = node.keys.map((key) => ({ ...key, expr: held.hold(key.expr) }));
  const { ranges, mayDivide, leafOf } = await divideByRange(divider, held, keys);
  let wanted = node.top ?? Infinity;
  for (const { pieces, isTied } of ranges) {
    if (wanted <= 0) break;
    const leaf = leafOf(pieces);
    const part: Plan = isTied
      ? project(leaf, divider.columns.map(passThrough))
      : { kind: 'sort', inputs: [leaf], keys };
    await divider.run(part, mayDivide);
    wanted -= totalLength(pieces);
  }
}

/** With no keys, all rows are tied. */
export async function divideByRange(divider: Divider, held: HeldInput, keys: readonly HeldKey[]): Promise<Ranges> {
  let input: Plan = held.plan;
  // The input is read twice, so one that is more than a scan is first run into a file. A part is in one already.
  if (keys.length > 0 && !divider.isPart && nodesOf(input).some(canSpill)) {
    const [whole] = await divider.divide(input, undefined);
    input = divider.leaf(input, whole, whole.pieces);
  }
  const count = Math.min(divider.partsFor(input), MAX_PARTS / 2 - 1);
  const bounds = keys.length > 0 ? await sampleBounds(divider, input, keys, count) : undefined;
  const places = keys.map(({ expr, ...direction }) => ({ column: held.placeOf(expr), ...direction }));
  const parts = await divider.divide(
    input,
    bounds && { kind: 'range', keys: places, bounds, parts: 2 * bounds.length + 1 },
  );
  const filled = parts
    .map(({ pieces }, part) => ({ pieces, isTied: !bounds || part % 2 === 1 }))
    .filter(({ pieces }) => pieces.length > 0);
  const ranges = divider
    .runsOf(filled, ({ pieces }) => weightOf(pieces))
    .map((run) => (run.length === 1 ? run[0] : { pieces: run.flatMap(({ pieces }) => pieces), isTied: false }));
  return {
    ranges,
    mayDivide: ranges.length > 1 || !divider.isPart,
    leafOf: (pieces) => divider.leaf(input, parts[0], pieces),
  };
}

/** Up to `count` values of the keys, in order, that cut the input about evenly. */
async function sampleBounds(
  { spiller }: Divider,
  input: Plan,
  keys: readonly HeldKey[],
  count: number,
): Promise<Batch> {
  const columns = keys.map(({ expr }) => expr);
  const sample = await drawSample(spiller, input, columns, count * SAMPLES_PER_BOUND);
  const order = orderOf(
    sample,
    keys.map(({ descending, nullsFirst }, column) => ({ column, descending, nullsFirst })),
  );
  const length = Math.min(count, sample.length);
  const rows = Int32Array.from({ length }, (_, i) => order[Math.floor(((i + 1) * sample.length) / (length + 1))]);
  return gatherBatch(sample, rows, length);
}

/** Up to `size` rows, drawn at random. Fewer, if their values are too long for memory. */
async function drawSample(spiller: Spiller, input: Plan, columns: readonly ColumnExpr[], size: number): Promise<Batch> {
  const held = new HeldInput(spiller, input, columns);
  const byLot = [{ expr: held.hold(RANDOM), descending: false, nullsFirst: false }];
  const drawing: Plan = { kind: 'sort', inputs: [held.plan], keys: byLot, top: size };
  spiller.parts.set(drawing, false);
  try {
    return concatRelation(await spiller.collect(drawing, columns), allocateNew);
  } catch (error) {
    if (size < SAMPLES_PER_BOUND || !isOutOfMemory(error)) throw error;
    return drawSample(spiller, input, columns, Math.ceil(size / SAMPLE_SHRINKAGE));
  }
}
