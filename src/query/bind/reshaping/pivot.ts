// A PIVOT is bound as the grouping that it stands for, with a FILTER on each aggregate for each column.

import type { Query } from '../../logical/plan.js';
import type { ColumnReference, Expression, Labelled, Pivot, PivotAxis, SelectItem } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { nodesIn, replaceNodes } from '../../parse/walk.js';
import type { BoundQuery } from '../binding.js';
import { isAggregate } from '../grouping/aggregates.js';
import type { Namespace } from '../namespace.js';
import type { BoundFrom } from '../relational/relations.js';
import { bindSelect } from '../relational/select.js';
import { nameOf } from '../relational/select-list.js';
import { bindExpression } from '../scalar/expressions.js';
import { outerReadCount, Scope, type Surroundings } from '../scope.js';

/** Not counting the keys. Each row is tested once for each. */
const MAX_PIVOT_COLUMNS = 1000;

/** For each axis with no IN list, its values as rows of text. */
export type PivotValues = Map<PivotAxis, readonly (readonly string[])[]>;

/** Thrown to the statement, which is to run `query`, note its rows in `PivotValues`, and bind again. */
export class PivotValuesWanted extends Error {
  constructor(
    readonly axis: PivotAxis,
    readonly query: Query,
  ) {
    super('the values of a PIVOT are not known yet');
  }
}

/** A combination of one value of each axis. */
interface Heading {
  readonly labels: readonly string[];
  readonly tests: readonly Expression[];
}

export function bindPivot(
  pivot: Pivot,
  source: BoundFrom,
  surroundings: Surroundings,
  isCorrelated: boolean,
): BoundQuery {
  const { axes, measures } = pivot;
  for (const { expression } of measures) {
    if (!nodesIn(expression).some(isAggregateCall)) {
      throw errorAt(expression, 'invalid', 'what PIVOT computes must hold an aggregate', '42803');
    }
  }
  let headings: Heading[] = [{ labels: [], tests: [] }];
  for (const axis of axes) {
    const values = axis.values ?? valuesFound(axis, source, surroundings, isCorrelated);
    if (headings.length * values.length * measures.length > MAX_PIVOT_COLUMNS) {
      const message = `PIVOT would make more than ${MAX_PIVOT_COLUMNS} columns; list the values that you want with IN`;
      throw errorAt(axis.subjects[0], 'limit', message, '54011');
    }
    const own = values.map((value) => headingOf(axis, value, surroundings));
    headings = headings.flatMap(({ labels, tests }) =>
      own.map((next) => ({ labels: [...labels, ...next.labels], tests: [...tests, ...next.tests] })),
    );
  }
  const cells = headings.flatMap(({ labels, tests }) =>
    measures.map(({ expression, label }): SelectItem => {
      const needsSuffix = measures.length > 1 || labels.length === 0;
      const suffix = label ?? (needsSuffix ? measureName(expression) : []);
      return { expression: onlyWhere(tests, expression), alias: labels.concat(suffix).join('_') };
    }),
  );
  const read = [...axes.flatMap(({ subjects }) => subjects), ...measures.map(({ expression }) => expression)];
  const keys = pivot.groupBy ?? columnsUnreadBy(read, source.namespace);
  const items = [...keys.map((expression) => ({ expression })), ...cells];
  if (items.length === 0) throw errorAt(pivot, 'invalid', 'this PIVOT has no values and no keys, and so no columns');
  return bindSelect({ kind: 'select', items, groupBy: keys }, surroundings, undefined, source);
}

export function columnsReadBy(nodes: readonly Expression[]): ColumnReference[] {
  return nodes.flatMap(nodesIn).filter((node) => node.kind === 'column');
}

export function columnsUnreadBy(nodes: readonly Expression[], namespace: Namespace): ColumnReference[] {
  const read = new Set(columnsReadBy(nodes).map(({ name }) => name.toLowerCase()));
  return namespace
    .all()
    .filter(({ name }) => !read.has(name.toLowerCase()))
    .map(({ name, label }) => ({ kind: 'column', name, table: label }));
}

function isAggregateCall(node: Expression): boolean {
  return node.kind === 'call' && !node.over && isAggregate(node.name);
}

function onlyWhere(tests: readonly Expression[], measure: Expression): Expression {
  if (tests.length === 0) return measure;
  return replaceNodes(measure, (node) => {
    if (node.kind !== 'call' || !isAggregateCall(node)) return undefined;
    return { ...node, filter: { kind: 'and', terms: tests.concat(node.filter ?? []) } };
  });
}

/** `sum(v)`, as DuckDB names it, where the call is that simple. */
function measureName(node: Expression): string {
  const name = nameOf(node) ?? 'value';
  return node.kind === 'call' ? `${name}(${node.args.map((arg) => nameOf(arg) ?? '?').join(', ')})` : name;
}

function headingOf({ subjects }: PivotAxis, { items, label }: Labelled, surroundings: Surroundings): Heading {
  if (items.length !== subjects.length) {
    throw errorAt(items[0], 'invalid', `each value of this PIVOT must have ${subjects.length} parts`, '42601');
  }
  // A bare name is the text that it spells, as in DuckDB.
  const values = items.map(
    (item): Expression => (item.kind === 'column' ? { kind: 'string', value: item.name } : item),
  );
  const tests = values.map((right, i): Expression => {
    const left = subjects[i];
    if (right.kind === 'value' && right.value === null) return { kind: 'isNull', operand: left };
    return { kind: 'compare', operator: '=', left, right, position: right.position };
  });
  return { labels: label === undefined ? values.map((value) => labelOf(value, surroundings)) : [label], tests };
}

function labelOf(node: Expression, surroundings: Surroundings): string {
  if (node.kind === 'string') return node.value;
  const text = bindExpression(asText(node), new Scope(surroundings, 'the values of PIVOT'));
  if (text.kind === 'constant' && node.kind !== 'parameter') return String(text.value ?? 'NULL');
  throw errorAt(node, 'invalid', 'a value of PIVOT that is not a literal needs AS and a name for its column');
}

function asText(operand: Expression): Expression {
  return { kind: 'cast', operand, type: { name: 'text', modifiers: [] } };
}

function valuesFound(
  axis: PivotAxis,
  source: BoundFrom,
  surroundings: Surroundings,
  isCorrelated: boolean,
): Labelled[] {
  const { pivotValues } = surroundings.binding.context;
  const { subjects } = axis;
  if (!pivotValues || surroundings.views) {
    throw unsupported(
      subjects[0],
      'a PIVOT with no IN list in a view, or in a statement that is prepared with parameters',
    );
  }
  const rows = pivotValues.get(axis);
  if (rows) return rows.map((row) => ({ items: row.map((value) => ({ kind: 'string', value })) }));
  const outerReads = outerReadCount(surroundings);
  const { columns, build } = bindSelect(
    {
      kind: 'select',
      items: subjects.map((subject, place) => ({ expression: asText(subject), alias: `value ${place}` })),
      where: { kind: 'and', terms: subjects.map((operand) => ({ kind: 'not', operand: { kind: 'isNull', operand } })) },
      distinct: true,
      orderBy: { kind: 'all', descending: false },
    },
    surroundings,
    undefined,
    source,
  );
  if (isCorrelated || outerReadCount(surroundings) > outerReads) {
    throw unsupported(subjects[0], 'a PIVOT with no IN list that reads an enclosing query');
  }
  throw new PivotValuesWanted(axis, {
    columns,
    plan: { kind: 'limit', inputs: [build()], count: MAX_PIVOT_COLUMNS + 1, offset: 0 },
  });
}
