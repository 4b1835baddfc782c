import { dottedName } from '../../../core/names.js';
import { type Field, TEXT } from '../../../core/types.js';
import type { Transaction } from '../../../table/transaction.js';
import { bindQuery } from '../../bind/bind.js';
import type { Execution } from '../../exec/execute.js';
import { explainPlan } from '../../exec/explain.js';
import type { Explain } from '../../parse/ast.js';
import { booleanOption, choiceOption, unsupportedOption } from '../options.js';
import { listing, type Outcome } from '../outcome.js';
import { applyChange, bindChange } from '../rows/changes.js';
import { numberingFor } from '../rows/numbering.js';
import type { StatementScope } from '../scope.js';

export const EXPLAIN_FIELDS: readonly Field[] = [{ name: 'QUERY PLAN', type: TEXT }];

const DEFAULT_OPTIONS = { analyze: false, verbose: false, costs: true, timing: true, summary: true };

/** Other systems' options that ask for figures about parts that Bitloom does not have. */
const IDLE_OPTIONS = ['buffers', 'wal', 'settings', 'memory', 'dist', 'debug'];

const HEADINGS = { insert: 'Insert', upsert: 'Upsert', update: 'Update', delete: 'Delete' };

export function explainOptions(explain: Explain): typeof DEFAULT_OPTIONS {
  const options = { ...DEFAULT_OPTIONS };
  for (const option of explain.options) {
    if (Object.hasOwn(options, option.name)) options[option.name as keyof typeof options] = booleanOption(option);
    else if (option.name === 'format') choiceOption(option, ['text']);
    else if (IDLE_OPTIONS.includes(option.name)) booleanOption(option);
    else throw unsupportedOption(option, 'EXPLAIN option', Object.keys(options));
  }
  return options;
}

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
  const plan = explainPlan(execution, options);
  const lines = change
    ? [`${HEADINGS[change.kind]} on ${dottedName(change.table.schema)}`, ...plan.map((line) => `  ${line}`)]
    : plan;
  const rows = lines.map((line) => [line]);
  return listing(EXPLAIN_FIELDS, rows, execution.stats);
}

async function drain(execution: Execution): Promise<void> {
  for await (const _ of execution.stream());
}
