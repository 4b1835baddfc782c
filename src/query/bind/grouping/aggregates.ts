import { quoteForMessage } from '../../../core/text/characters.js';
import { type SqlType, TEXT, typeName } from '../../../core/values/types.js';
import { isVolatile } from '../../expr/effects.js';
import type { ColumnExpr, ColumnId, Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { columnsIn, mapArgs } from '../../expr/trees.js';
import { comparisonKeyOf } from '../../functions/comparison-keys.js';
import { operandsOf } from '../../logical/aggregate-calls.js';
import { passThrough } from '../../logical/nodes.js';
import type { Aggregate, AggregateCall, Computed, Plan, WindowCall } from '../../logical/plan.js';
import { mapExpressions, mapWindow, transformUp } from '../../logical/traverse.js';
import type { Call } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import type { Summarizer } from '../aggregates/form.js';
import { aggregateForms, bindSummary } from '../aggregates/table.js';
import { type Attachment, attachAll } from '../attachments.js';
import { checkHeldOneWay, comparedAs } from '../scalar/compared-as.js';
import { onJsonColumn } from '../scalar/json.js';
import { asWritten } from '../scalar/plain-numeric.js';
import { onQuotientColumn } from '../scalar/quotients.js';
import { exposedValues } from '../scalar/time/interval-parts.js';
import { outerReadCount, type Read, type Scope } from '../scope.js';
import { bindCollectingCall, COLLECTING_NAMES, type Collection } from './collecting.js';
import type { GroupingSets } from './grouping-sets.js';

export function aggregateNames(): string[] {
  return [...aggregateForms().keys(), ...COLLECTING_NAMES];
}

export function isAggregate(name: string): boolean {
  return aggregateForms().has(name) || COLLECTING_NAMES.includes(name);
}

/** The keys and aggregate calls of one SELECT. Its later clauses are bound on the input rows, then `lift`ed. */
export class SelectAggregation {
  readonly keys: Computed[] = [];
  readonly calls: AggregateCall[] = [];
  /** What the keys and the arguments need beneath the grouping. */
  readonly attachments: Attachment[] = [];
  sets: GroupingSets | undefined;
  /** Each is computed on the input rows, with the keys as its partition. */
  private readonly collections: Omit<WindowCall, 'partition'>[] = [];
  /** By kind first: an expression of another kind is no key, which saves spelling it out. */
  private readonly keyColumns: { [Kind in Expr['kind']]?: Map<string, ColumnExpr> } = {};
  /** The parts of each INTERVAL key, such as its days, mapped to expressions that read them from the groups. */
  private readonly exposed = new Map<string, Expr>();
  private readonly callColumns = new Map<string, ColumnExpr>();
  /** The last read of each input column. Made when lifting begins, by which time all clauses are bound. */
  private inputReads: Map<ColumnId, Read> | undefined;

  constructor(private readonly scope: Scope) {}

  /** Comes before any key is added. */
  useSets(sets: GroupingSets): void {
    this.sets = sets;
    this.keys.push(sets.setKey);
  }

  /** A column that is a key of every set keeps its id, so a correlated subquery can read it above the grouping too. */
  addKey(expr: Expr, name: string): ColumnExpr {
    const known = this.keyFor(expr);
    if (known) return known;
    const value = this.sets?.masked(expr) ?? expr;
    const column = comparisonKeyOf(expr.type) ? this.groupByValue(value, name) : this.groupBy(value, name);
    for (const [inner, outer] of exposedValues(expr, column)) this.exposed.set(exprKey(inner), outer);
    this.keyColumns[expr.kind] = (this.keyColumns[expr.kind] ?? new Map<string, ColumnExpr>()).set(
      exprKey(expr),
      column,
    );
    return column;
  }

  private groupBy(expr: Expr, name: string): ColumnExpr {
    const column = this.scope.columnFor(expr, name);
    this.keys.push({ column, expr });
    return column;
  }

  /**
   * Adds a key whose equal values can be stored in different ways, such as JSON. The least stored form stands for the
   * group.
   */
  private groupByValue(expr: Expr, name: string): ColumnExpr {
    const argument = this.scope.reusable(expr, 2);
    this.groupBy(comparedAs(argument), name);
    return this.addCall({ name: 'min', argument, distinct: false, type: expr.type });
  }

  /** Equal calls share a column. */
  addCall(summarizer: Summarizer): ColumnExpr {
    const { name, argument, distinct = false, paired, order, fraction, descending, type } = summarizer;
    const { calls, callColumns } = this;
    // Most queries have one call, which then needs no key.
    if (calls.length === 1) callColumns.set(callKey(calls[0], calls[0].column.type), calls[0].column);
    const key = calls.length > 0 ? callKey(summarizer, type) : undefined;
    const known = key && callColumns.get(key);
    if (known && !operandsOf(summarizer).some(isVolatile)) return known;
    const column = this.scope.binding.newColumn(name, type, name === 'count');
    calls.push({ column, name, argument, distinct, paired, order, fraction, descending });
    if (key) callColumns.set(key, column);
    return column;
  }

  addCollection({ piece, separator, order, distinct }: Collection): ColumnExpr {
    const { binding } = this.scope;
    binding.countSubquery();
    const column = binding.newColumn('joined', TEXT);
    this.collections.push({ column, name: distinct ? 'join_distinct' : 'join', args: [piece, separator], order });
    return this.addCall({ name: 'max', argument: column, distinct: false, type: TEXT });
  }

  /** Rewrites an expression on the input rows as one on the groups. */
  lift(expr: Expr): Expr {
    if (expr.kind === 'constant') return expr;
    const key = this.keyFor(asWritten(expr)) ?? (this.exposed.size > 0 && this.exposed.get(exprKey(expr)));
    if (key) return key;
    if (expr.kind === 'column') this.checkNotInput(expr);
    const keyFor = (part: Expr): ColumnExpr | undefined => this.keyFor(part);
    const lifted = onQuotientColumn(expr, keyFor) ?? onJsonColumn(expr, keyFor) ?? expr;
    return mapArgs(lifted, (arg) => this.lift(arg));
  }

  /** An output that was an input column needs a new id, if some set leaves that column out. */
  liftOutput({ column, expr }: Computed): Computed {
    const lifted = this.lift(expr);
    return { column: this.sets ? this.scope.columnFor(lifted, column.name) : column, expr: lifted };
  }

  liftAttachment(attachment: Attachment): Attachment {
    if (attachment.kind === 'window') return mapWindow(attachment, (expr) => this.lift(expr));
    if (attachment.kind === 'expand') return { ...attachment, over: this.lift(attachment.over) };
    if (attachment.kind !== 'join') return { ...attachment, expr: this.lift(attachment.expr) };
    for (const column of columnsIn(attachment.correlated).values()) {
      this.lift(column);
      if (this.keyFor(column)) checkHeldOneWay('a subquery that reads a GROUP BY key', column.type);
    }
    const conditions = attachment.conditions.map((condition) => this.lift(condition));
    if (!this.sets) return { ...attachment, conditions };
    const onKeys = (expr: Expr): Expr => (expr.kind === 'column' ? (this.keyFor(expr) ?? expr) : mapArgs(expr, onKeys));
    const build = (): Plan => transformUp(attachment.build(), (node) => mapExpressions(node, onKeys));
    return { ...attachment, conditions, correlated: attachment.correlated.map(onKeys), build };
  }

  build(input: Plan): Plan {
    const rows = attachAll(input, this.attachments);
    return this.sets ? this.sets.build(rows, (repeated) => this.group(repeated)) : this.group(rows);
  }

  private group(rows: Plan): Aggregate {
    const { keys, calls, collections } = this;
    if (collections.length === 0) return { kind: 'aggregate', inputs: [rows], keys, calls };
    // The keys are computed first, so that the windows and the grouping agree even on a volatile one.
    const partition = keys.map(({ column }) => column);
    const collected = attachAll(rows, [
      ...keys
        .filter(({ column, expr }) => expr.kind !== 'column' || expr.id !== column.id)
        .map((key): Attachment => ({ kind: 'computed', ...key })),
      ...collections.map((collection): Attachment => ({ kind: 'window', ...collection, partition })),
    ]);
    return { kind: 'aggregate', inputs: [collected], keys: partition.map(passThrough), calls };
  }

  keyFor(expr: Expr): ColumnExpr | undefined {
    return this.keyColumns[expr.kind]?.get(exprKey(expr));
  }

  private checkNotInput({ id, name }: ColumnExpr): void {
    this.inputReads ??= readsByColumn(this.scope.reads);
    const read = this.inputReads.get(id);
    if (!read) return;
    throw errorAt(
      read,
      'invalid',
      `column ${quoteForMessage(name)} must be in GROUP BY or inside an aggregate`,
      '42803',
    );
  }
}

function callKey(call: Omit<Summarizer, 'type'>, type: SqlType): string {
  const { name, distinct = false, fraction, descending, order } = call;
  const directions = order?.map((key) => [key.descending, key.nullsFirst]);
  return `${name} ${typeName(type)} ${distinct} ${fraction} ${descending} ${directions} ${operandsOf(call).map(exprKey)}`;
}

function readsByColumn(reads: readonly Read[]): Map<ColumnId, Read> {
  const byColumn = new Map<ColumnId, Read>();
  for (const read of reads) {
    if (read.expr.kind === 'column') byColumn.set(read.expr.id, read);
    else for (const id of columnsIn([read.expr]).keys()) byColumn.set(id, read);
  }
  return byColumn;
}

export function bindAggregate(call: Call, scope: Scope): Expr {
  const { aggregation, clause } = scope;
  const above = scope.takeAttachments();
  const ownReads = scope.reads.length;
  const outerReads = outerReadCount(scope.surroundings);
  scope.aggregation = undefined;
  scope.clause = 'the argument of an aggregate';
  const addTo = aggregateForms().has(call.name) ? bindSummarizingCall(call, scope) : bindCollectingCall(call, scope);
  if (scope.reads.length === ownReads && outerReadCount(scope.surroundings) > outerReads) {
    throw unsupported(call, "an aggregate in a subquery that reads only the outer query's columns");
  }
  if (!aggregation) throw errorAt(call, 'invalid', `an aggregate is not allowed in ${clause}`, '42803');
  aggregation.attachments.push(...scope.attachments);
  // Columns that an aggregate's argument reads need not be grouping keys.
  scope.reads.length = ownReads;
  scope.attachments = above;
  scope.aggregation = aggregation;
  scope.clause = clause;
  return addTo(aggregation);
}

function bindSummarizingCall(call: Call, scope: Scope): (aggregation: SelectAggregation) => Expr {
  const summary = bindSummary(call, scope);
  return (aggregation) => summary((summarizer) => aggregation.addCall(summarizer));
}
