// SUMMARIZE: one row of aggregates over all the columns, which is then cut into a row for each column.

import { isNumeric, type SqlType, TEXT, typeName } from '../../../core/values/types.js';
import { constant } from '../../expr/trees.js';
import { comparisonKeyOf } from '../../functions/comparison-keys.js';
import { project } from '../../logical/nodes.js';
import type { Computed } from '../../logical/plan.js';
import type { Select } from '../../parse/ast.js';
import { attachAll } from '../attachments.js';
import type { BoundQuery } from '../binding.js';
import { FromSource, NameIndex } from '../namespace.js';
import type { BoundFrom } from '../relational/relations.js';
import { bindSelect } from '../relational/select.js';
import { parseViewText } from '../relational/views.js';
import { Scope, type Surroundings } from '../scope.js';
import { chosenBy, repeatRows } from './unpivot.js';

/** Gives SQL for a column. */
type Statistic = (column: string, type: SqlType) => string;

function asText(applies: (type: SqlType) => boolean, sql: (column: string) => string): Statistic {
  return (column, type) => `(${applies(type) ? sql(column) : 'NULL'})::TEXT`;
}

function isOrdered(type: SqlType): boolean {
  return type.kind !== 'array' && !comparisonKeyOf(type);
}

function quartile(share: number): Statistic {
  const applies = (type: SqlType): boolean =>
    isNumeric(type) || ['date', 'timestamp', 'timestamptz'].includes(type.kind);
  return asText(applies, (column) => `percentile_disc(${share}) WITHIN GROUP (ORDER BY ${column})`);
}

/** Under DuckDB's names. */
const STATISTICS: readonly (readonly [name: string, Statistic])[] = [
  ['min', asText(isOrdered, (column) => `min(${column})`)],
  ['max', asText(isOrdered, (column) => `max(${column})`)],
  ['approx_unique', (column) => `count(DISTINCT ${column})`],
  ['avg', asText(isNumeric, (column) => `avg(${column})`)],
  ['std', asText(isNumeric, (column) => `stddev(${column})`)],
  ['q25', quartile(0.25)],
  ['q50', quartile(0.5)],
  ['q75', quartile(0.75)],
  ['count', () => 'count(*)'],
  ['null_percentage', (column) => `(100 * (count(*) - count(${column}))::DOUBLE / nullif(count(*), 0))::DECIMAL(9,2)`],
];

export function bindSummarize({ namespace, build }: BoundFrom, surroundings: Surroundings): BoundQuery {
  const inputs = namespace.all();
  // The columns go by numbered names, so that no user's text is written into SQL.
  const names = inputs.map((_, place) => `c${place}`);
  const numbered = new FromSource(
    undefined,
    new NameIndex(names),
    (place) => inputs[place].expr,
    () => {},
  );
  const items = STATISTICS.flatMap(([, sql]) => inputs.map(({ expr }, place) => sql(names[place], expr.type)));
  const select = parseViewText(`SELECT ${items.join(', ')}`) as Select;
  const inside = { ...surroundings, resolutions: undefined };
  const totals = bindSelect(select, inside, undefined, { namespace: numbered, build });

  const scope = new Scope(inside, 'SUMMARIZE');
  const copy = repeatRows(inputs.length, scope);
  const outputs = [
    ['column_name', inputs.map(({ name }) => constant(name, TEXT))] as const,
    ['column_type', inputs.map(({ expr }) => constant(typeName(expr.type), TEXT))] as const,
    ...STATISTICS.map(([name], i) => [name, totals.columns.slice(i * inputs.length, (i + 1) * inputs.length)] as const),
  ].map(([name, choices]): Computed => {
    const expr = chosenBy(copy, choices);
    return { column: scope.columnFor(expr, name), expr };
  });
  return {
    columns: outputs.map(({ column }) => column),
    build: () => project(attachAll(totals.build(), scope.attachments), outputs),
  };
}
