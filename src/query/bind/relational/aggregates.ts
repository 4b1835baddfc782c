import { BitloomError } from '../../../core/errors.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import {
  BIGINT,
  DOUBLE,
  decimal,
  INT,
  INTEGER_BITS,
  isInteger,
  isNumeric,
  LARGEINT,
  MAX_DECIMAL_PRECISION,
  type SqlType,
  TEXT,
  typeName,
} from '../../../core/types.js';
import { isVolatile } from '../../expr/effects.js';
import type { ColumnExpr, ColumnId, Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { columnsIn, constant, mapArgs } from '../../expr/trees.js';
import { comparisonKeyOf } from '../../functions/comparison-keys.js';
import { passThrough } from '../../logical/nodes.js';
import type { Aggregate, AggregateCall, AggregateName, Computed, Plan, WindowCall } from '../../logical/plan.js';
import { mapExpressions, mapWindow, transformUp } from '../../logical/traverse.js';
import type { Call } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { type Attachment, attachAll } from '../attachments.js';
import { checkHeldInOrder, checkHeldOneWay, comparedAs } from '../scalar/compared-as.js';
import { bindBoolean, bindExpression } from '../scalar/expressions.js';
import { elapsed, elapsedMicros, exposedValues } from '../scalar/interval-parts.js';
import { intervalSummary } from '../scalar/intervals.js';
import { onJsonColumn } from '../scalar/json.js';
import { onQuotientColumn } from '../scalar/quotients.js';
import { outerReadCount, type Read, type Scope } from '../scope.js';
import { bindCollectingCall, COLLECTING_NAMES, type Collection } from './collecting.js';
import type { GroupingSets } from './grouping-sets.js';

const AGGREGATES = new Map<string, AggregateName>([
  ...(['count', 'sum', 'avg', 'min', 'max', 'stddev_samp', 'stddev_pop', 'var_samp', 'var_pop'] as const).map(
    (name) => [name, name] as const,
  ),
  ['stddev', 'stddev_samp'],
  ['variance', 'var_samp'],
  ['bool_and', 'min'],
  ['every', 'min'],
  ['bool_or', 'max'],
]);

export const AGGREGATE_NAMES: readonly string[] = [...AGGREGATES.keys(), ...COLLECTING_NAMES];

export function isAggregate(name: string): boolean {
  return AGGREGATES.has(name) || COLLECTING_NAMES.includes(name);
}

/** The keys and aggregate calls of one SELECT. Its later clauses are bound on the input rows, then `lift`ed. */
export class Aggregation {
  readonly keys: Computed[] = [];
  readonly calls: AggregateCall[] = [];
  /** What the keys and the arguments need beneath the grouping. */
  readonly attachments: Attachment[] = [];
  sets: GroupingSets | undefined;
  /** Each is computed on the input rows, with the keys as its partition. */
  private readonly collections: Omit<WindowCall, 'partition'>[] = [];
  /** By kind first: an expression of another kind is no key, which saves spelling it out. */
  private readonly keyColumns: { [Kind in Expr['kind']]?: Map<string, ColumnExpr> } = {};
  /** Numbers that keys of type INTERVAL are made of, as they are read from the groups. */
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

  /** A key that is a column of every set keeps its id, so that a correlated subquery can read it on either side of the grouping. */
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

  /** Of equal values that are held in different ways, the least as held stands for the group. */
  private groupByValue(expr: Expr, name: string): ColumnExpr {
    const argument = this.scope.reusable(expr, 2);
    this.groupBy(comparedAs(argument), name);
    return this.addCall({ name: 'min', argument, distinct: false, type: expr.type });
  }

  addCall({ name, argument, distinct = false, type }: Summarizer): ColumnExpr {
    const key = argument ? `${name} ${typeName(type)} ${distinct} ${exprKey(argument)}` : name;
    const known = this.callColumns.get(key);
    if (known && !(argument && isVolatile(argument))) return known;
    const column = this.scope.binding.newColumn(name, type, name === 'count');
    this.calls.push({ column, name, argument, distinct });
    this.callColumns.set(key, column);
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
    const key = this.keyFor(expr) ?? (this.exposed.size > 0 && this.exposed.get(exprKey(expr)));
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
  const addTo = AGGREGATES.has(call.name) ? bindSummarizingCall(call, scope) : bindCollectingCall(call, scope);
  if (scope.reads.length === ownReads && outerReadCount(scope.surroundings) > outerReads) {
    throw unsupported(call, "an aggregate in a subquery that reads only the outer query's columns");
  }
  if (!aggregation) throw errorAt(call, 'invalid', `an aggregate is not allowed in ${clause}`, '42803');
  aggregation.attachments.push(...scope.attachments);
  // What an argument reads need not be a key.
  scope.reads.length = ownReads;
  scope.attachments = above;
  scope.aggregation = aggregation;
  scope.clause = clause;
  return addTo(aggregation);
}

/** An aggregate that keeps a running state, unlike one that collects its values. */
export interface Summarizer extends Omit<AggregateCall, 'column' | 'distinct'> {
  readonly distinct?: boolean;
  readonly type: SqlType;
}

/** Gives the column of an aggregate, or of a window function. */
export type Summarize = (summarizer: Summarizer) => Expr;

function bindSummarizingCall(call: Call, scope: Scope): (aggregation: Aggregation) => Expr {
  const summary = bindSummary(call, scope);
  return (aggregation) => summary((summarizer) => aggregation.addCall(summarizer));
}

/** Most calls need one summarizer, and one on intervals may need several. */
export function bindSummary(call: Call, scope: Scope): (summarize: Summarize) => Expr {
  const name = AGGREGATES.get(call.name) as AggregateName;
  if (call.distinct && call.args.length > 1) throw unsupported(call, 'DISTINCT on several arguments of an aggregate');
  if (call.orderBy) throw unsupported(call, `ORDER BY inside ${call.name}`);
  if (call.star ? name !== 'count' : call.args.length !== 1) {
    throw errorAt(call, 'invalid', `${call.name} takes one argument${name === 'count' ? ', or *' : ''}`, '42883');
  }
  const argument = bindArgument(call, name, scope);
  const distinct = call.distinct === true && name !== 'min' && name !== 'max';
  if (argument && distinct && name !== 'count') checkHeldOneWay(`${name}(DISTINCT ...)`, argument.type);
  const ofIntervals =
    argument?.type.kind === 'interval' && name === call.name && intervalSummary(name, argument, scope);
  if (ofIntervals) return ofIntervals;
  const type = argument ? resultType(call.name, name, argument.type) : BIGINT;
  if (argument && (name === 'min' || name === 'max')) checkHeldInOrder(name, type);
  return (summarize) =>
    summarize({ name, argument: argument && distinct ? comparedAs(argument) : argument, distinct, type });
}

/** The value, or NULL for a row that the call's FILTER leaves out. */
export function filtered(value: Expr, call: Call, scope: Scope): Expr {
  const { filter } = call;
  if (!filter) return value;
  const micros = elapsedMicros(value);
  if (micros) return elapsed(filtered(micros, call, scope));
  return {
    kind: 'case',
    type: value.type,
    args: [bindBoolean(filter, scope, 'FILTER'), value, constant(null, value.type)],
  };
}

function bindArgument(call: Call, name: AggregateName, scope: Scope): Expr | null {
  const takesAny = name === 'count' || name === 'min' || name === 'max';
  const value = call.star ? constant(1, INT) : bindExpression(call.args[0], scope, takesAny ? undefined : DOUBLE);
  if (call.filter) return filtered(value, call, scope);
  return name === 'count' && !call.distinct && value.kind === 'constant' && value.value !== null ? null : value;
}

function resultType(spelling: string, name: AggregateName, type: SqlType): SqlType {
  if (name === 'count') return BIGINT;
  const isExtreme = name === 'min' || name === 'max';
  if (isExtreme ? spelling !== name && type.kind !== 'boolean' : !isNumeric(type)) {
    throw new BitloomError('invalid', `there is no aggregate ${spelling}(${typeName(type)})`, { sqlState: '42883' });
  }
  if (isExtreme) return type;
  if (name === 'sum' && isInteger(type)) return INTEGER_BITS[type.kind] < INTEGER_BITS.bigint ? BIGINT : LARGEINT;
  return name === 'sum' && type.kind === 'decimal' ? decimal(MAX_DECIMAL_PRECISION, type.scale) : DOUBLE;
}
