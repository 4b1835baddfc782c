import { quoteForMessage } from '../../../core/text/characters.js';
import type { Expr } from '../../expr/expr.js';
import { filter, join, ONE_ROW } from '../../logical/nodes.js';
import type { Join, Plan } from '../../logical/plan.js';
import type { FromItem, JoinedTables, Name, Reshaping, TableFunction } from '../../parse/ast.js';
import { errorAt, placed, unsupported } from '../../parse/errors.js';
import { type Attachment, attach, attachAll, readsFrom } from '../attachments.js';
import type { BoundQuery } from '../binding.js';
import { findOne, joinedNamespace, type NamedColumn, type Namespace, noSuchColumn } from '../namespace.js';
import { bindPivot } from '../reshaping/pivot.js';
import { bindSummarize } from '../reshaping/summary.js';
import { bindUnpivot } from '../reshaping/unpivot.js';
import { unify } from '../scalar/coercion.js';
import { comparison } from '../scalar/comparisons.js';
import { outerReadCount, Scope, type Surroundings } from '../scope.js';
import { bindCondition } from './conditions.js';
import { bindFiles } from './files.js';
import { bindQueryIn } from './queries.js';
import { type BoundFrom, bindTableReference, querySource } from './relations.js';
import { bindSetInFrom, isSetFunction } from './set-functions.js';

/** `lateral` are the surroundings of a function or a LATERAL subquery, which take in the items of FROM before this one. */
export function bindFrom(item: FromItem, surroundings: Surroundings, lateral = surroundings): BoundFrom {
  try {
    switch (item.kind) {
      case 'table':
        return bindTableReference(item, surroundings);
      case 'derived':
        return querySource(
          bindQueryIn(item.query, item.lateral ? lateral : surroundings),
          item.alias,
          surroundings.binding,
        );
      case 'function':
        return bindTableFunction(item, lateral);
      case 'files':
        return bindFiles(item, surroundings.binding);
      case 'join':
        return bindJoin(item, surroundings, lateral);
      case 'pivot':
      case 'unpivot':
      case 'summary':
        return querySource(bindReshaping(item, surroundings), item.alias, surroundings.binding);
    }
  } catch (error) {
    throw placed(error, item);
  }
}

function bindReshaping(item: Reshaping, surroundings: Surroundings): BoundQuery {
  const outerReads = outerReadCount(surroundings);
  const source = bindFrom(item.source, surroundings);
  if (item.kind === 'pivot') return bindPivot(item, source, surroundings, outerReadCount(surroundings) > outerReads);
  return item.kind === 'unpivot' ? bindUnpivot(item, source, surroundings) : bindSummarize(source, surroundings);
}

/** A FROM item that may read the items before it. If it does, it extends their plan, and is not joined to it. */
interface LateralFrom extends BoundFrom {
  readonly beside?: (input: Plan) => Plan;
}

function bindTableFunction(
  item: TableFunction,
  surroundings: Surroundings,
  left?: Namespace,
  keepsEmpty = false,
): LateralFrom {
  const { call, alias } = item;
  const { name, star, distinct, filter, orderBy, over } = call;
  if (star || distinct || filter || orderBy || over)
    throw errorAt(call, 'syntax', 'a function in FROM takes only arguments');
  const { binding } = surroundings;
  const label = alias ?? { name };
  if (isSetFunction(name)) {
    const scope = new Scope(surroundings, 'FROM', left);
    const rows = bindSetInFrom(item, scope, keepsEmpty);
    const { columns } = rows;
    const isScalar = columns.length === 1 + Number(item.withOrdinality);
    // A single column is called as its function is. One that is called `value` or `range` answers to both names.
    const keepsName = isScalar && (columns[0].name === 'value' || columns[0].name === 'range');
    const names = columns.map((column, place) => (isScalar && !keepsName && place === 0 ? label.name : column.name));
    const query = 'build' in rows ? rows : { columns, build: () => rows.beside(ONE_ROW) };
    const source = querySource(query, label, binding, names, keepsName ? label.name : undefined);
    return 'beside' in rows && scope.reads.length > 0 ? { ...source, beside: rows.beside } : source;
  }
  // A schema offers a function of no arguments as a table whose name ends in parentheses.
  const table = { schema: 'pg_catalog', name: `${name}()`, position: call.position };
  if (call.args.length === 0 && binding.context.catalog.resolve(table)) {
    return bindTableReference({ kind: 'table', table, alias: label }, surroundings);
  }
  throw unsupported(call, `the function ${quoteForMessage(name)} in FROM`);
}

function bindJoin(node: JoinedTables, surroundings: Surroundings, lateral: Surroundings): BoundFrom {
  const { type } = node;
  const left = bindFrom(node.left, surroundings, lateral);
  const leftScope = new Scope(lateral, 'FROM', left.namespace);
  const right = bindRightSide(node, leftScope, surroundings, lateral);
  const dependent = leftScope.reads.length > 0;
  if (dependent && (type === 'right' || type === 'full')) {
    const message = `LATERAL cannot read the left side of a ${type.toUpperCase()} JOIN`;
    throw errorAt(leftScope.reads[0], 'invalid', message, '42P10');
  }
  checkLabelsDiffer(left.namespace, right.namespace);
  const pairs = usingNames(node, left.namespace, right.namespace).map((name) => ({
    left: usingColumn(left.namespace, name),
    right: usingColumn(right.namespace, name),
  }));
  const equalities = pairs.map((pair) => comparison(pair.left.expr, '=', pair.right.expr));
  const merged = pairs.map((pair) => ({
    name: pair.left.name,
    expr: mergedColumn(type, pair.left.expr, pair.right.expr),
  }));
  const namespace = joinedNamespace(left.namespace, right.namespace, merged);
  const scope = new Scope(surroundings, 'ON', namespace);
  const conditions = node.on ? bindCondition(node.on, scope, type === 'inner') : equalities;
  if (type === 'right' || type === 'full') for (const source of left.namespace.sources) source.allowNulls();
  if (type === 'left' || type === 'full') for (const source of right.namespace.sources) source.allowNulls();
  const { beside } = right;
  const onlyFilters = type === 'semi' || type === 'anti';
  if (beside) {
    if (onlyFilters) throw unsupported(node, `a ${type.toUpperCase()} JOIN to a function of the left side`);
    const holdsAlways = conditions.every((condition) => condition.kind === 'constant' && condition.value === 1);
    if (type === 'left' && !holdsAlways)
      throw unsupported(node, 'a LEFT JOIN to a function of the left side, unless it is ON true');
    return { namespace, build: () => filter(attachAll(beside(left.build()), scope.attachments), conditions) };
  }
  return {
    namespace: onlyFilters ? left.namespace : namespace,
    build: () => joinPlan(node, left.build(), right.build(), conditions, scope.attachments, dependent),
  };
}

function bindRightSide(
  { type, right }: JoinedTables,
  left: Scope,
  surroundings: Surroundings,
  lateral: Surroundings,
): LateralFrom {
  if (right.kind !== 'function' || type === 'right' || type === 'full')
    return bindFrom(right, surroundings, left.inner());
  try {
    return bindTableFunction(right, lateral, left.namespace, type === 'left');
  } catch (error) {
    throw placed(error, right);
  }
}

function joinPlan(
  node: JoinedTables,
  leftInput: Plan,
  rightInput: Plan,
  conditions: readonly Expr[],
  attachments: readonly Attachment[],
  dependent: boolean,
): Plan {
  const { type } = node;
  const marked = (plan: Join): Join => (dependent ? { ...plan, dependent } : plan);
  if (type === 'inner' && attachments.length > 0) {
    return filter(attachAll(marked(join(type, leftInput, rightInput, [])), attachments), conditions);
  }
  // An outer join must test ON before it pads rows, so each subquery is joined to the side that it reads.
  let [left, right] = [leftInput, rightInput];
  for (const attachment of attachments) {
    if (!readsFrom(attachment, left)) right = attach(right, attachment);
    else if (!readsFrom(attachment, right)) left = attach(left, attachment);
    else throw unsupported(node, 'a subquery that reads both sides of an outer join in its ON');
  }
  return type === 'right' ? join('left', right, left, conditions) : marked(join(type, left, right, conditions));
}

export function checkLabelsDiffer(left: Namespace, right: Namespace): void {
  for (const { label } of right.sources) {
    if (label && left.sources.some((source) => source.isCalled(label))) {
      throw errorAt(label, 'invalid', `FROM names ${quoteForMessage(label.name)} twice: give one an alias`, '42712');
    }
  }
}

function usingNames({ using = [] }: JoinedTables, left: Namespace, right: Namespace): readonly Name[] {
  const keys = new Set<string>();
  if (using === 'natural') {
    for (const name of right.names()) keys.add(name.toLowerCase());
    return left.all().filter(({ name }) => keys.delete(name.toLowerCase()));
  }
  for (const name of using) {
    const key = name.name.toLowerCase();
    if (keys.has(key)) throw errorAt(name, 'invalid', `USING names ${quoteForMessage(name.name)} twice`, '42701');
    keys.add(key);
  }
  return using;
}

function usingColumn(side: Namespace, name: Name): NamedColumn {
  const column = findOne(side, name);
  if (!column) throw noSuchColumn(name, side.names(), side.sources.at(-1)?.label?.name);
  return column;
}

/** The value from whichever side is sure to have a row. */
function mergedColumn(type: JoinedTables['type'], left: Expr, right: Expr): Expr {
  const args = unify([left, right], 'USING');
  return type === 'full' ? { kind: 'coalesce', type: args[0].type, args } : args[type === 'right' ? 1 : 0];
}
