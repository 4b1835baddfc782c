import type { BitloomError } from '../../../core/errors.js';
import { sum } from '../../../core/sum.js';
import type { SpillFile } from '../../../core/system/spill-file.js';
import { isString } from '../../../core/values/types.js';
import { totalLength } from '../../../core/vectors/vector-ops.js';
import { MEMORY_BYTES } from '../../../core/wasm/kernel.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { columnsIn } from '../../expr/trees.js';
import { outputColumns, outputIds } from '../../logical/columns.js';
import { passThrough, project } from '../../logical/nodes.js';
import type { Computed, Plan, Project } from '../../logical/plan.js';
import { MAX_PARTS } from '../hash/hash-router.js';
import type { SpilledPiece } from './piece.js';
import type { Routing } from './routing.js';
import { runsOf, type SpilledRows, spilledBytes } from './spilled-rows.js';
import type { Spiller } from './spiller.js';

/**
 * The share of the memory that one part may take. Operators are sure of half the memory, and hold up to four copies of
 * their input.
 */
const PART_MEMORY_SHARE = 1 / 8;
/** What an operator keeps for each row besides its values. */
const ROW_BYTES = 24;
const GUESSED_TEXT_BYTES = 32;
/** Row estimates are often too low, and parts that turn out small cost nothing to join again. */
const MIN_PARTS = 32;

/** The memory that an operator is taken to need for some rows, up to a factor. */
export function weightOf(pieces: readonly SpilledPiece[]): number {
  return spilledBytes(pieces) + ROW_BYTES * totalLength(pieces);
}

/** The columns of one of a node's inputs that are written to disk. Keys become columns, so each is evaluated once. */
export class HeldInput {
  private readonly input: Plan;
  private readonly spiller: Spiller;
  private readonly outputs: Computed[];

  /** The columns of the input that `readers` mention are kept. */
  constructor(spiller: Spiller, input: Plan, readers: readonly Expr[]) {
    const own = outputIds(input);
    this.input = input;
    this.spiller = spiller;
    this.outputs = [...columnsIn(readers).values()].filter(({ id }) => own.has(id)).map(passThrough);
  }

  get plan(): Project {
    return { ...project(this.input, [...this.outputs]), estimatedRows: this.input.estimatedRows ?? 0 };
  }

  hold(expr: Expr): ColumnExpr {
    if (expr.kind === 'column' && this.placeOf(expr) >= 0) return expr;
    const held = expr.kind === 'column' ? expr : this.spiller.newColumn(expr.type);
    this.outputs.push({ column: held, expr });
    return held;
  }

  placeOf({ id }: ColumnExpr): number {
    return this.outputs.findIndex((output) => output.column.id === id);
  }
}

/** The work of spilling one node: its inputs are divided, and the node is run on each part. */
export class Divider {
  readonly spiller: Spiller;
  /** The node's columns that are wanted. */
  readonly columns: readonly ColumnExpr[];
  /** What to throw if the rows cannot be divided. */
  readonly error: BitloomError;
  /** Whether the node is itself a part of an earlier division, in which case its rows must really be split. */
  readonly isPart: boolean;
  /** Parts are joined up to this weight. */
  readonly budget: number;
  readonly results: SpilledRows[] = [];
  readonly files: SpillFile[] = [];
  /** The size of the inputs as they were written. */
  bytes = 0;

  constructor(spiller: Spiller, plan: Plan, columns: readonly ColumnExpr[], error: BitloomError) {
    this.spiller = spiller;
    this.columns = columns;
    this.error = error;
    this.isPart = spiller.parts.has(plan);
    this.budget = Math.min(spiller.memoryLimit, MEMORY_BYTES) * PART_MEMORY_SHARE;
  }

  /** How many parts should leave each well within the budget. */
  partsFor(input: Plan): number {
    const rowBytes = sum(outputColumns(input), ({ type }) => (isString(type) ? GUESSED_TEXT_BYTES : 8));
    const budgets = ((input.estimatedRows ?? 0) * (rowBytes + ROW_BYTES)) / this.budget;
    return Math.min(Math.max(Math.ceil(2 * budgets), MIN_PARTS), MAX_PARTS);
  }

  async divide(input: Plan, routing: Routing | undefined): Promise<SpilledRows[]> {
    const file = this.spiller.openFile();
    this.files.push(file);
    const parts = await this.spiller.divide(input, file, routing);
    this.bytes += sum(parts, ({ pieces }) => spilledBytes(pieces));
    return parts;
  }

  /** A plan like the input's, which gives just these pieces of it. */
  leaf(input: Plan, rows: SpilledRows, pieces: readonly SpilledPiece[]): Plan {
    const leaf = { ...input, estimatedRows: totalLength(pieces) };
    this.spiller.rowsOf.set(leaf, { ...rows, pieces });
    return leaf;
  }

  /** Joins neighbouring parts up to the budget. A node that is a part already has shown that it must be cut smaller. */
  runsOf<T>(parts: readonly T[], weigh: (part: T) => number): T[][] {
    return runsOf(parts, this.isPart ? Math.min(this.budget, sum(parts, weigh) / 4) : this.budget, weigh);
  }

  /** Cuts rows that need not stay together into blocks within the budget. */
  blocksOf(pieces: readonly SpilledPiece[]): SpilledPiece[][] {
    return runsOf(pieces, this.budget, (piece) => weightOf([piece]));
  }

  /** Adds a part's rows to the node's. `operator` is the node in it that may overflow. */
  async run(part: Plan, mayDivide = true, operator = part): Promise<void> {
    const { spiller } = this;
    spiller.parts.set(operator, mayDivide);
    this.results.push(await spiller.unrecorded(() => spiller.store(part, this.columns)));
  }
}
