import { BitloomError } from '../../core/errors.js';
import type { SqlType } from '../../core/values/types.js';
import type { ColumnExpr, ColumnId, Expr } from '../expr/expr.js';
import { neverGivesNull } from '../expr/nulls.js';
import { column } from '../expr/trees.js';
import type { Plan } from '../logical/plan.js';
import type { BindContext } from './context.js';
import type { UntypedLiteral } from './scalar/literals.js';

/** Subqueries make the plan taller without making the text nest, so the parser's limit on depth does not bound them. */
const MAX_SUBQUERIES = 500;
/** Views and WITH queries also stack queries deeper than the parser's limit can see. */
const MAX_QUERY_HEIGHT = 150;
const MAX_REPEATED_NODES = 1_000_000;

/**
 * Plans are built only once the whole statement is bound. By then it is known which columns each scan must read,
 * and which WITH queries are read twice.
 */
export type PlanBuilder = () => Plan;

export interface BoundQuery {
  /** Under their output names. */
  readonly columns: readonly ColumnExpr[];
  /** By place, the outputs that are bare literals. They are text unless a UNION or an INSERT gives them a type. */
  readonly literals?: readonly (UntypedLiteral | undefined)[];
  readonly build: PlanBuilder;
}

/** What the parts of one statement share while it is bound. */
export class Binding {
  /** Columns that are proven to hold no NULL. */
  readonly neverNull = new Set<ColumnId>();
  /** Grouping sets can make any key NULL. So once the statement has them, no expression is taken to be never NULL. */
  hasGroupingSets = false;
  /** The statement's one reading of the clock, once something has asked for it. */
  startTime: Date | undefined;
  private lastId = 0;
  private subqueries = 0;
  private repeatedNodes = 0;
  /** The greatest height among the queries that the query being bound has read so far. */
  private inputHeight = 0;

  constructor(readonly context: BindContext) {}

  newId(): number {
    return ++this.lastId;
  }

  newColumn(name: string, type: SqlType, neverNull = false): ColumnExpr {
    const id = this.newId();
    if (neverNull) this.neverNull.add(id);
    return column(id, name, type);
  }

  /** A column that holds `expr`: itself, if it is one. */
  columnFor(expr: Expr, name: string): ColumnExpr {
    if (expr.kind !== 'column') return this.newColumn(name, expr.type, this.isNeverNull(expr));
    return expr.name === name ? expr : column(expr.id, name, expr.type);
  }

  isNeverNull(expr: Expr): boolean {
    return !this.hasGroupingSets && neverGivesNull(expr, ({ id }) => this.neverNull.has(id));
  }

  /** Binds a query, and gives how many queries high it stands, itself included. */
  measure<T>(bind: () => T): { result: T; height: number } {
    const siblingHeight = this.inputHeight;
    this.inputHeight = 0;
    const result = bind();
    const height = this.inputHeight + 1;
    this.inputHeight = siblingHeight;
    return { result, height };
  }

  /** Notes that the query being bound reads one of this height. */
  standOn(height: number): void {
    if (height > MAX_QUERY_HEIGHT) throw tooComplex(`stacks more than ${MAX_QUERY_HEIGHT} queries on one another`);
    this.inputHeight = Math.max(this.inputHeight, height);
  }

  countSubquery(): void {
    if (++this.subqueries > MAX_SUBQUERIES) {
      throw tooComplex(`uses more than ${MAX_SUBQUERIES} subqueries, WITH queries and views`);
    }
  }

  /** Bounds the copying of operands. Copies within copies, as in a BETWEEN of a BETWEEN, would grow exponentially. */
  countRepeat(expr: Expr, times: number): void {
    this.repeatedNodes += times;
    if (this.repeatedNodes > MAX_REPEATED_NODES) throw tooComplex(`expands to more than ${MAX_REPEATED_NODES} terms`);
    for (const arg of expr.args) this.countRepeat(arg, times);
  }
}

export function tooComplex(reason: string): BitloomError {
  return new BitloomError('limit', `the statement ${reason}`, { sqlState: '54001' });
}

export function typeMismatch(message: string): BitloomError {
  return new BitloomError('invalid', message, { sqlState: '42804' });
}
