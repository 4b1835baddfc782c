import { BIGINT, TEXT } from '../../../core/values/types.js';
import { setOfComparison } from '../../../core/values/value-set.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { isNull, not, within } from '../../expr/predicates.js';
import { constant } from '../../expr/trees.js';
import { filter, project } from '../../logical/nodes.js';
import type { Computed } from '../../logical/plan.js';
import type { Expression, Labelled, Unpivot } from '../../parse/ast.js';
import { errorAt } from '../../parse/errors.js';
import { attachAll } from '../attachments.js';
import type { BoundQuery, PlanBuilder } from '../binding.js';
import type { BoundFrom } from '../relational/relations.js';
import { unify } from '../scalar/coercion.js';
import { bindExpression, bindOperand } from '../scalar/expressions.js';
import { Scope, type Surroundings } from '../scope.js';
import { columnsReadBy, columnsUnreadBy } from './pivot.js';

/** Each row is repeated for each entry, and a copy takes the values of its entry. */
export function bindUnpivot(unpivot: Unpivot, source: BoundFrom, surroundings: Surroundings): BoundQuery {
  const { nameColumn, valueColumns, includeNulls } = unpivot;
  const scope = new Scope(surroundings, 'UNPIVOT', source.namespace);
  const entries = entriesOf(unpivot, scope);
  const output = (name: string, expr: Expr): Computed => ({ column: scope.columnFor(expr, name), expr });
  const spelling = (node: Expression & { kind: 'column' }): string =>
    scope.namespace.find(node.name.toLowerCase())[0]?.name ?? node.name;
  const kept = columnsUnreadBy(
    entries.flatMap(({ items }) => items),
    scope.namespace,
  ).map((node) => output(node.name, bindExpression(node, scope)));
  const choices = valueColumns.map((_, place) =>
    unify(
      entries.map(({ items }) => bindOperand(items[place], scope)),
      'UNPIVOT',
    ),
  );
  const labels = entries.map(({ items, label }) =>
    constant(label ?? columnsReadBy(items).map(spelling).join('_'), TEXT),
  );
  const copy = repeatRows(entries.length, scope);
  const values = valueColumns.map(({ name }, place) => output(name, chosenBy(copy, choices[place])));
  const outputs = [...kept, output(nameColumn.name, chosenBy(copy, labels)), ...values];
  const tests = includeNulls ? [] : values.map(({ column }) => not(isNull(column)));
  return {
    columns: outputs.map(({ column }) => column),
    build: () => filter(project(attachAll(source.build(), scope.attachments), outputs), tests),
  };
}

function entriesOf(unpivot: Unpivot, scope: Scope): readonly Labelled[] {
  const { valueColumns } = unpivot;
  let { entries } = unpivot;
  if ('allBut' in entries) {
    const excluded = entries.allBut.map((name): Expression => ({ kind: 'column', ...name }));
    for (const node of excluded) bindExpression(node, scope);
    entries = columnsUnreadBy(excluded, scope.namespace).map((node) => ({ items: [node] }));
  }
  if (entries.length === 0) throw errorAt(unpivot, 'invalid', 'UNPIVOT is left with no columns');
  const misfit = entries.find(({ items }) => items.length !== valueColumns.length);
  if (!misfit) return entries;
  const message = `UNPIVOT names ${valueColumns.length} columns for values, but this entry has ${misfit.items.length}`;
  throw errorAt(misfit.items[0], 'invalid', message, '42601');
}

/** Gives the column that numbers a row's copies from 0. */
export function repeatRows(count: number, scope: Scope): ColumnExpr {
  const column = scope.binding.newColumn('copy', BIGINT, true);
  const build: PlanBuilder = () => ({ kind: 'series', inputs: [], column, count });
  scope.attachments.push({ kind: 'join', type: 'inner', build, conditions: [], correlated: [] });
  return column;
}

/** The choice that a number picks, from `first` on. Found by bisection, as a wide table has many. */
export function chosenBy(number: Expr, choices: readonly Expr[], first = 0): Expr {
  if (choices.length === 1) return choices[0];
  const half = choices.length >> 1;
  const [low, high] = [
    chosenBy(number, choices.slice(0, half), first),
    chosenBy(number, choices.slice(half), first + half),
  ];
  return { kind: 'case', type: low.type, args: [within(number, setOfComparison('<', first + half)), low, high] };
}
