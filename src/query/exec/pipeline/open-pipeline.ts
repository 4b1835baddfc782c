import type { Layout } from '../../compile/layout.js';
import type { ColumnExpr, ColumnId, Expr } from '../../expr/expr.js';
import { substitute } from '../../expr/trees.js';
import type { Computed, Scan } from '../../logical/plan.js';
import type { JoinFilter } from '../join/join-filter.js';
import { hasUnlistedDictionary, pickColumns, type Relation } from '../relation.js';
import type { Pipeline, SinkSpec, SourceSpec, StepSpec } from './pipeline.js';

/** A pipeline that has no sink yet. It grows by a step for each plan node that rows can pass straight through. */
export class OpenPipeline {
  source: SourceSpec;
  /** The plan node of `source`, if that is a scan. */
  readonly scan: Scan | undefined;
  readonly steps: StepSpec[] = [];
  /** Columns that are just another column or a constant, and so need no step. */
  private readonly aliases = new Map<ColumnId, Expr>();

  constructor(source: SourceSpec, scan?: Scan) {
    this.source = source;
    this.scan = scan;
  }

  /** Whether the sink gets the source's rows as they are. */
  get isBare(): boolean {
    return this.steps.every((step) => step.kind === 'count');
  }

  add(step: StepSpec): void {
    this.steps.push(step);
  }

  alias(id: ColumnId, expr: Expr): void {
    this.aliases.set(id, expr);
  }

  /** The expression in terms of the columns that frames really have. */
  resolve(expr: Expr): Expr {
    return this.aliases.size === 0 ? expr : substitute(expr, (id) => this.aliases.get(id));
  }

  project(outputs: readonly Computed[]): void {
    const resolved = outputs.map(({ column, expr }) => ({ column, expr: this.resolve(expr) }));
    const computed = resolved.filter(({ expr }) => expr.args.length > 0 || expr.kind === 'call');
    for (const output of resolved) {
      const { column, expr } = output;
      if (!computed.includes(output) && !(expr.kind === 'column' && expr.id === column.id)) this.alias(column.id, expr);
    }
    if (computed.length > 0) this.add({ kind: 'compute', outputs: computed });
  }

  /** Makes the scan apply a join filter on this column in full, if it has been given it. Then the join can be left out. */
  requireFilter(filter: JoinFilter, column: ColumnId): boolean {
    const { source } = this;
    if (source.kind !== 'scan') return false;
    const attached = source.joinFilters.find((each) => each.filter === filter && each.columns[0].id === column);
    if (!attached) return false;
    this.source = {
      ...source,
      joinFilters: source.joinFilters.map((each) => (each === attached ? { ...each, required: true } : each)),
    };
    return true;
  }

  /** The layout of a column that comes straight from the source. */
  sourceLayout(column: ColumnExpr | undefined): Layout | undefined {
    const { source } = this;
    if (source.kind === 'series' || source.kind === 'files' || !column) return undefined;
    if (source.kind === 'spilled') return source.layouts[source.ids.indexOf(column.id)];
    if (source.kind === 'relation') return source.relation.layouts[source.ids.indexOf(column.id)];
    return source.layouts[source.columns.findIndex((each) => each.column.id === column.id)];
  }

  /** The columns with no work done, if the pipeline only reads them from a relation. */
  heldColumns(exprs: readonly Expr[]): Relation | undefined {
    const { source } = this;
    if (source.kind !== 'relation' || source.only || this.steps.length > 0) return undefined;
    const places = exprs.map((expr) => (expr.kind === 'column' ? source.ids.indexOf(expr.id) : -1));
    const held = places.includes(-1) ? undefined : pickColumns(source.relation, places);
    return held && !hasUnlistedDictionary(held) ? held : undefined;
  }

  into(sink: SinkSpec, expectedRows: number): Pipeline {
    const { source, steps } = this;
    // Whether rows may carry weights, as the rows of an index's summary do. No step and only a grouping sink handles
    // those.
    const takesWeights = this.isBare && (sink.kind === 'aggregate' || sink.kind === 'keyBits');
    const needsRows = source.kind === 'scan' && source.summary?.kind !== 'rows' && !takesWeights;
    return { source: needsRows ? { ...source, summary: undefined } : source, steps, sink, expectedRows };
  }
}

export function readRelation(relation: Relation, columns: readonly ColumnExpr[]): OpenPipeline {
  return new OpenPipeline({ kind: 'relation', relation, ids: columns.map(({ id }) => id) });
}
