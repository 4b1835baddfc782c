import { dottedName } from '../../../core/names.js';
import type { Transaction } from '../../../table/transaction.js';
import { bindQuery } from '../../bind/bind.js';
import type { Execution } from '../../exec/execute.js';
import { describePlan } from '../../exec/explain.js';
import { planAsJson, planAsLines } from '../../exec/plan-description.js';
import type { Explain } from '../../parse/ast.js';
import { listing, type Outcome } from '../outcome.js';
import { applyChange, bindChange } from '../rows/changes.js';
import { numberingFor } from '../rows/numbering.js';
import type { StatementScope } from '../scope.js';

import { explainFields, explainOptions } from './explain-options.js';

const HEADINGS = { insert: 'Insert', upsert: 'Upsert', update: 'Update', delete: 'Delete' };

/** `transaction` is given when a change is to be analyzed, which carries it out. */
export async function runExplain(explain: Explain, scope: StatementScope, transaction?: Transaction): Promise<Outcome> {
  const { statement } = explain;
  const options = explainOptions(explain);
  const numbering = transaction && statement.kind === 'insert' ? await numberingFor(statement, scope) : undefined;
  const bound =
    statement.kind === 'query' ? { query: bindQuery(statement.query, scope) } : bindChange(statement, scope, numbering);
  const change = 'table' in bound ? bound : undefined;
  const execution = scope.start(bound.query, true);
  if (options.analyze) await (change && transaction ? applyChange(change, execution, transaction) : drain(execution));
  const heading = change && `${HEADINGS[change.kind]} on ${dottedName(change.table.schema)}`;
  const plan = { ...describePlan(execution, options), change: heading };
  const lines = options.format === 'json' ? [planAsJson(plan)] : planAsLines(plan);
  const rows = lines.map((line) => [line]);
  return listing(explainFields(explain), rows, execution.stats);
}

async function drain(execution: Execution): Promise<void> {
  for await (const _ of execution.stream());
}
