import { spend } from '../../core/threads/work-meter.js';
import { BOOLEAN, isExact } from '../../core/values/types.js';
import { type Bounds, MICROS_PER_DAY } from '../../core/values/values.js';
import type { Vector } from '../../core/vectors/vector.js';
import { castFactor } from '../expr/exact-casts.js';
import type { ArithmeticExpr, CallExpr, ColumnExpr, ColumnId, Expr } from '../expr/expr.js';
import { column } from '../expr/trees.js';
import { scalarFunction } from '../functions/catalogue.js';
import { inlinedCall } from './expressions/write-call.js';
import { boundedLayout, enclose, isNarrow, type Layout, layoutOfType, layoutOfValue, mergeLayouts } from './layout.js';
import type { Placement } from './placement.js';

/** An expression's results for every value of the `key` that it depends on: the values in order, then NULL. */
export interface Tabulation {
  readonly key: Expr;
  readonly results: Vector;
  readonly layout: Layout;
}

export type Tabulator = (expr: Expr, scope: LayoutScope) => Tabulation | undefined;

/** Nanoseconds to infer one expression's layout from those of its arguments. */
const INFER_COST = 1000;

/** The binder's ids are never negative, and -1 is a row id's. */
const FIRST_OWN_ID = -2;

/** The layouts of a pipeline's columns, and of the expressions over them. */
export class LayoutScope {
  /** Kept here for `placeOf`. */
  readonly places = new Map<Expr, Placement>();
  private readonly columns = new Map<ColumnId, Layout>();
  private readonly inferred = new Map<Expr, Layout>();
  private readonly tabulations = new Map<Expr, Tabulation>();
  private readonly tabulate: Tabulator | undefined;

  constructor(tabulate?: Tabulator) {
    this.tabulate = tabulate;
  }

  define(id: ColumnId, layout: Layout): void {
    this.columns.set(id, layout);
  }

  /** Defines a column that is to hold an expression's values. */
  newColumn(expr: Expr): ColumnExpr {
    const held = column(FIRST_OWN_ID - this.columns.size, 'computed', expr.type);
    this.define(held.id, this.layoutOf(expr));
    return held;
  }

  column(id: ColumnId): Layout {
    const layout = this.columns.get(id);
    if (!layout) throw new Error(`column #${id} is not in scope`);
    return layout;
  }

  layoutOf(expr: Expr): Layout {
    if (expr.kind === 'column') return this.column(expr.id);
    let layout = this.inferred.get(expr);
    if (!layout) {
      spend(INFER_COST);
      const tabulation = this.tabulate?.(expr, this);
      if (tabulation) this.tabulations.set(expr, tabulation);
      layout = tabulation?.layout ?? this.infer(expr);
      this.inferred.set(expr, layout);
    }
    return layout;
  }

  tabulationOf(expr: Expr): Tabulation | undefined {
    this.layoutOf(expr);
    return this.tabulations.get(expr);
  }

  /** The bounds of exact arithmetic before any check against its type. */
  arithmeticBounds({ operator, args }: ArithmeticExpr): Bounds<number> {
    const a = this.layoutOf(args[0]);
    const b = this.layoutOf(args[1]);
    if (operator === '+') return enclose(a.min + b.min, a.max + b.max);
    if (operator === '-') return enclose(a.min - b.max, a.max - b.min);
    if (operator === '*') {
      const corners = [a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max];
      return enclose(Math.min(...corners), Math.max(...corners));
    }
    const magnitude = (of: Layout): number => Math.max(-of.min, of.max);
    const largest = operator === '%' ? Math.min(magnitude(a), Math.max(magnitude(b), 1)) : magnitude(a);
    return enclose(a.min >= 0 && (b.min >= 0 || operator === '%') ? 0 : -largest, largest);
  }

  private infer(expr: Exclude<Expr, { kind: 'column' }>): Layout {
    const { type } = expr;
    const args = (expr.args as readonly Expr[]).map((arg) => this.layoutOf(arg));
    const nullable = args.some((arg) => arg.nullable);
    switch (expr.kind) {
      case 'constant':
        return layoutOfValue(expr.value, type);
      case 'arithmetic': {
        if (!isExact(type)) return layoutOfType(type, nullable);
        const { min, max } = this.arithmeticBounds(expr);
        return boundedLayout(type, nullable, min, max);
      }
      case 'cast': {
        if (type.kind === 'date' && args[0].type.kind.startsWith('timestamp')) {
          return boundedLayout(
            type,
            nullable,
            Math.floor(args[0].min / MICROS_PER_DAY) - 1,
            Math.ceil(args[0].max / MICROS_PER_DAY),
          );
        }
        const factor = castFactor(expr);
        if (factor === undefined) return layoutOfType(type, nullable);
        return boundedLayout(type, nullable, args[0].min * factor, args[0].max * factor);
      }
      case 'case':
        return { ...anyLayoutOf(args.filter((_, i) => i % 2 === 1 || i === args.length - 1)), type };
      case 'coalesce':
        return { ...anyLayoutOf(args), type, nullable: args.every((arg) => arg.nullable) };
      case 'call':
        return inlinedCall(this, expr)?.layout ?? this.inferCall(expr);
      case 'isNull':
        return layoutOfType(BOOLEAN, false);
      case 'compare':
        return layoutOfType(BOOLEAN, nullable && expr.operator !== 'not distinct');
      case 'within':
      case 'like':
      case 'and':
      case 'or':
      case 'not':
        return layoutOfType(BOOLEAN, nullable);
    }
  }

  /** Nothing more is known of the function here, so its result may be NULL. */
  private inferCall({ name, type, args }: CallExpr): Layout {
    const definition = scalarFunction(name);
    const leading = args.slice(0, -1).map((arg) => (arg.kind === 'constant' ? arg.value : null));
    const last = definition?.ascending && this.layoutOf(args[args.length - 1]);
    if (!last || !isNarrow(last) || leading.includes(null)) return layoutOfType(type, true);
    const run = definition.implement(
      args.map((arg) => arg.type),
      type,
    );
    return boundedLayout(type, true, Number(run(...leading, last.min)), Number(run(...leading, last.max)));
  }
}

/** For a batch whose column ids are their places. */
export function scopeOfPlaces(layouts: readonly Layout[]): LayoutScope {
  const scope = new LayoutScope();
  for (const [place, layout] of layouts.entries()) scope.define(place, layout);
  return scope;
}

/** Branches write their results as plain text, so a dictionary does not carry over. */
function anyLayoutOf(branches: readonly Layout[]): Layout {
  const merged = branches.reduce(mergeLayouts);
  return merged.dictionary ? layoutOfType(merged.type, merged.nullable) : merged;
}
