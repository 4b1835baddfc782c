import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { project } from '../../logical/nodes.js';
import type { Plan } from '../../logical/plan.js';
import type { QueryExpression } from '../../parse/ast.js';
import type { BoundQuery } from '../binding.js';
import { outerReadCount, type Surroundings } from '../scope.js';
import { bindQueryIn } from './queries.js';

/** A query that a statement may read more than once: a WITH query, or the subquery of a three-valued IN. */
export class ReusableQuery {
  /** The output names, which WITH may replace. */
  names: readonly string[];
  /** What the query reads of the scope just outside it. */
  readonly correlated: readonly Expr[];
  private readonly bound: BoundQuery;
  private readonly variesByRow: boolean;
  private readonly height: number;
  private readonly id: number;
  private readers = 0;
  private plan: Plan | undefined;

  constructor(
    private readonly query: QueryExpression,
    private readonly surroundings: Surroundings,
    private readonly bindQuery: typeof bindQueryIn = bindQueryIn,
  ) {
    const ownReads = surroundings.outer?.reads ?? [];
    const ownBefore = ownReads.length;
    const allBefore = outerReadCount(surroundings);
    const { result, height } = surroundings.binding.measure(() => this.bind());
    this.bound = result;
    this.height = height - 1;
    surroundings.binding.standOn(this.height);
    this.correlated = ownReads.slice(ownBefore).map(({ expr }) => expr);
    this.variesByRow = outerReadCount(surroundings) > allBefore;
    this.names = this.bound.columns.map(({ name }) => name);
    this.id = surroundings.binding.newId();
  }

  /** The query for a caller that is sure to be its only reader. */
  readOnce(): BoundQuery {
    return this.bound;
  }

  /** Each reader gets columns of its own. They share one run of the query, unless it is correlated. */
  read(): BoundQuery {
    const { binding } = this.surroundings;
    binding.standOn(this.height);
    this.readers++;
    if (this.variesByRow) return this.readers === 1 ? this.bound : this.bind();
    const sources = this.bound.columns;
    const columns = sources.map((source) => binding.newColumn(source.name, source.type, binding.isNeverNull(source)));
    return { columns, build: () => this.build(columns, sources) };
  }

  private bind(): BoundQuery {
    this.surroundings.binding.countSubquery();
    return this.bindQuery(this.query, this.surroundings);
  }

  private build(columns: readonly ColumnExpr[], sources: readonly ColumnExpr[]): Plan {
    this.plan ??= this.bound.build();
    if (this.readers > 1) return { kind: 'shared', id: this.id, inputs: [this.plan], columns, sources };
    return project(
      this.plan,
      columns.map((column, i) => ({ column, expr: sources[i] })),
    );
  }
}
