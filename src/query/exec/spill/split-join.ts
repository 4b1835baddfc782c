import { totalLength } from '../../../core/vectors/vector-ops.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { constant, FALSE, TRUE } from '../../expr/trees.js';
import { outputColumns } from '../../logical/columns.js';
import { distinct, extend, testsExistence } from '../../logical/nodes.js';
import type { Join, Plan, Project } from '../../logical/plan.js';
import { type Divider, HeldInput, weightOf } from './divider.js';
import type { SpilledPiece } from './piece.js';
import type { SpilledRows } from './spilled-rows.js';

const SIDES = ['left', 'right'] as const;

/** One input of a join, divided by the hash of its keys. */
interface SpilledSide {
  readonly input: Project;
  readonly parts: readonly SpilledRows[];
}

/** Rows that match lie in the same part of both sides. Each part hashes whichever side turns out the smaller. */
export async function splitJoin(divider: Divider, node: Join): Promise<void> {
  const { spiller, columns, budget } = divider;
  const held = node.inputs.map((input) => new HeldInput(spiller, input, [...columns, ...node.conditions]));
  const keys = node.keys.map((key) => ({ ...key, left: held[0].hold(key.left), right: held[1].hold(key.right) }));
  const join = { ...node, keys };
  const hashing = { seed: spiller.nextSerial(), parts: divider.partsFor(held[SIDES.indexOf(node.build)].plan) };
  const sides: SpilledSide[] = [];
  for (const [i, side] of SIDES.entries()) {
    const places = keys.map((key) => ({ column: held[i].placeOf(key[side]), nullsMatch: key.nullsMatch }));
    const input = held[i].plan;
    sides.push({ input, parts: await divider.divide(input, { kind: 'hash', keys: places, ...hashing }) });
  }
  const piecesIn = (side: number, parts: readonly number[]): SpilledPiece[] =>
    parts.flatMap((part) => sides[side].parts[part].pieces);
  const filled = [...sides[0].parts.keys()].filter((part) => sides.some(({ parts }) => parts[part].pieces.length > 0));
  const weights = sides.map((_, side) => weightOf(piecesIn(side, filled)));
  const mayBuildLeft = join.type !== 'mark' && join.type !== 'single';
  const smaller = mayBuildLeft && weights[0] < weights[1] ? 0 : 1;
  if (filled.length === 1 && weights[smaller] > budget)
    return joinInBlocks(divider, join, sides, [piecesIn(0, filled), piecesIn(1, filled)]);
  const runs = divider.runsOf(filled, (part) => weightOf(piecesIn(smaller, [part])));
  for (const run of runs) {
    const [left, right] = [piecesIn(0, run), piecesIn(1, run)];
    if (left.length === 0 && join.type !== 'full') continue;
    const build = mayBuildLeft && weightOf(left) < weightOf(right) ? 'left' : 'right';
    const inputs = [leafOf(divider, sides[0], left), leafOf(divider, sides[1], right)] as const;
    const part = { ...join, inputs, build, estimatedRows: totalLength([...left, ...right]) } as const;
    await divider.run(part, runs.length > 1 || !divider.isPart);
  }
}

function leafOf(divider: Divider, { input, parts }: SpilledSide, pieces: readonly SpilledPiece[]): Plan {
  return divider.leaf(input, parts[0], pieces);
}

/** With one key value, or no key, both sides are too large. A block of one side at a time then meets all of the other. */
async function joinInBlocks(
  divider: Divider,
  join: Join,
  sides: readonly SpilledSide[],
  pieces: SpilledPiece[][],
): Promise<void> {
  const [left, right] = sides.map((side, i) => leafOf(divider, side, pieces[i]));
  const blocksOf = (side: number): Plan[] =>
    divider.blocksOf(pieces[side]).map((run) => leafOf(divider, sides[side], run));
  const run = (operator: Join, added: readonly (readonly [ColumnExpr, Expr])[] = []): Promise<void> => {
    const outputs = added.map(([column, expr]) => ({ column, expr }));
    return divider.run(extend(operator, outputs), false, operator);
  };
  const { mark, type, keys, conditions } = join;
  const unmarked = { kind: 'join', keys, conditions, build: 'left' } as const;
  if (testsExistence(join) && conditions.length === 0)
    return run({ ...join, build: 'right', inputs: [left, distinct(right, outputColumns(right))] });
  if (type === 'single') throw divider.error;
  for (const block of blocksOf(0)) {
    const inputs = [block, right] as const;
    if (!mark) await run({ ...unmarked, inputs, type: type === 'full' ? 'left' : type });
    else {
      await run({ ...unmarked, inputs, type: 'semi' }, [[mark, TRUE]]);
      await run({ ...unmarked, inputs, type: 'anti' }, [[mark, FALSE]]);
    }
  }
  if (type !== 'full') return;
  const swapped = keys.map((key) => ({ ...key, left: key.right, right: key.left }));
  for (const block of blocksOf(1)) {
    await run(
      { ...unmarked, keys: swapped, inputs: [block, left], type: 'anti' },
      outputColumns(left).map((column) => [column, constant(null, column.type)]),
    );
  }
}
