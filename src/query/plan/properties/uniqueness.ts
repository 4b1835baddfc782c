import { isPoint } from '../../../core/values/value-set.js';
import { isVolatile } from '../../expr/effects.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { tellsZerosApart } from '../../expr/signed-zeros.js';
import { readsOnly } from '../../expr/trees.js';
import { outputColumns } from '../../logical/columns.js';
import type { Computed, Join, Plan, Scan } from '../../logical/plan.js';
import type { Planning } from '../planning.js';

export interface Determined {
  /** Rows that agree on the given columns agree on these too. */
  readonly columns: ReadonlySet<ColumnId>;
  /** No two rows agree on the given columns. */
  readonly unique: boolean;
}

/** Follows keys and equalities from those of `exprs` that are plain columns. Everything it reports is proved. */
export function determinedBy(plan: Plan, exprs: readonly Expr[], planning: Planning): Determined {
  const closure = new Closure(planning);
  for (const expr of exprs) closure.learn(expr);
  for (;;) {
    const before = closure.known.size;
    const unique = closure.visit(plan);
    if (closure.known.size === before) return { columns: closure.known, unique };
  }
}

/** Whether rows that are equal in these columns are equal in the expression, which is not volatile. */
export function isFixedBy(expr: Expr, columns: ReadonlySet<ColumnId>): boolean {
  return readsOnly(expr, columns) && !tellsZerosApart(expr);
}

/** By node and list of column ids. Without it, a node under several readers would be walked once for every path. */
const KNOWN_UNIQUENESS = new WeakMap<Plan, Map<string, boolean>>();

export function isUniqueOn(plan: Plan, exprs: readonly Expr[], planning: Planning): boolean {
  const answers = KNOWN_UNIQUENESS.get(plan) ?? new Map<string, boolean>();
  const key = exprs.map((expr) => (expr.kind === 'column' ? expr.id : '')).join();
  const unique = answers.get(key) ?? determinedBy(plan, exprs, planning).unique;
  KNOWN_UNIQUENESS.set(plan, answers.set(key, unique));
  return unique;
}

/** Whether each row of the other side can match at most one row of this side. */
export function matchesOnce({ inputs, keys }: Join, side: 'left' | 'right', planning: Planning): boolean {
  return isUniqueOn(
    inputs[side === 'left' ? 0 : 1],
    keys.map((key) => key[side]),
    planning,
  );
}

export function hasExactlyOneRow(plan: Plan): boolean {
  if (plan.kind === 'project') return hasExactlyOneRow(plan.inputs[0]);
  return plan.kind === 'aggregate' ? plan.keys.length === 0 : plan.kind === 'values' && plan.batch.length === 1;
}

class Closure {
  readonly known = new Set<ColumnId>();
  private readonly planning: Planning;

  constructor(planning: Planning) {
    this.planning = planning;
  }

  learn(expr: Expr): void {
    if (expr.kind === 'column') this.known.add(expr.id);
  }

  /** Learns what it can in one walk, and says whether the known columns single out a row. */
  visit(plan: Plan): boolean {
    const unique = this.singlesOutRow(plan);
    if (unique) for (const column of outputColumns(plan)) this.learn(column);
    return unique;
  }

  private singlesOutRow(plan: Plan): boolean {
    switch (plan.kind) {
      case 'scan':
        this.learnConstants(plan.filters);
        return this.hasKey(plan);
      case 'values':
        return plan.batch.length <= 1;
      case 'series':
        return this.known.has(plan.column.id);
      case 'files':
      case 'union':
      case 'recursive':
      case 'previous':
      case 'expand':
        return false;
      case 'filter':
        this.learnConstants(plan.filters);
        return this.visit(plan.inputs[0]);
      case 'sort':
      case 'window':
        return this.visit(plan.inputs[0]);
      case 'limit':
        return this.visit(plan.inputs[0]) || plan.count === 1;
      case 'project':
        this.link(plan.outputs);
        return this.visit(plan.inputs[0]);
      case 'aggregate':
        this.link(plan.keys);
        if (plan.keys.every(({ column }) => this.known.has(column.id))) return true;
        return this.visit(plan.inputs[0]);
      case 'shared':
        return isUniqueOn(
          plan.inputs[0],
          plan.sources.filter((_, i) => this.known.has(plan.columns[i].id)),
          this.planning,
        );
      case 'join':
        return this.visitJoin(plan);
    }
  }

  /** What holds within a side that an outer join pads with NULLs need not hold after it, so that side is not entered. */
  private visitJoin(plan: Join): boolean {
    if (plan.type === 'full') return false;
    const left = this.visit(plan.inputs[0]);
    if (plan.type === 'left') return left && matchesOnce(plan, 'right', this.planning);
    if (plan.type !== 'inner') return left;
    for (const key of plan.keys) this.equate(key.left, key.right);
    return this.visit(plan.inputs[1]) && left;
  }

  private hasKey({ table, columns }: Scan): boolean {
    const sources = columns.filter(({ column }) => this.known.has(column.id)).map(({ source }) => source);
    if (sources.some((source) => source === 'rowId' || this.planning.statistics(table).column(source).unique))
      return true;
    const { model, keyColumnIds } = table.schema;
    return (
      model !== 'duplicate' &&
      keyColumnIds.every((id) => sources.some((source) => source !== 'rowId' && source.id === id))
    );
  }

  private learnConstants(filters: readonly Expr[]): void {
    for (const filter of filters) {
      if (filter.kind === 'within' && filter.set.length === 1 && isPoint(filter.set[0])) this.learn(filter.args[0]);
    }
  }

  private link(outputs: readonly Computed[]): void {
    for (const { column, expr } of outputs) if (!isVolatile(expr)) this.equate(column, expr);
  }

  private equate(a: Expr, b: Expr): void {
    if (isFixedBy(a, this.known)) this.learn(b);
    if (isFixedBy(b, this.known)) this.learn(a);
  }
}
