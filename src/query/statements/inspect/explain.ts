import { dottedName } from '../../../core/names.js';
import { type Field, JSON_TYPE, TEXT } from '../../../core/values/types.js';
import type { Transaction } from '../../../table/transaction.js';
import { bindQuery } from '../../bind/bind.js';
import type { Execution } from '../../exec/execute.js';
import { describePlan, type ExplainOptions } from '../../exec/explain.js';
import { planAsJson, planAsLines } from '../../exec/plan-description.js';
import type { Explain } from '../../parse/ast.js';
import { booleanOption, choiceOption, unsupportedOption } from '../options.js';
import { listing, type Outcome } from '../outcome.js';
import { applyChange, bindChange } from '../rows/changes.js';
import { numberingFor } from '../rows/numbering.js';
import type { StatementScope } from '../scope.js';

const FORMATS = ['text', 'json'] as const;
type Format = (typeof FORMATS)[number];

const DEFAULT_OPTIONS = { analyze: false, verbose: false, costs: true, timing: true, summary: true };

/** Other systems' options that ask for figures about parts that Bitloom does not have. */
const IDLE_OPTIONS = ['buffers', 'wal', 'settings', 'memory', 'dist', 'debug'];

const HEADINGS = { insert: 'Insert', upsert: 'Upsert', update: 'Update', delete: 'Delete' };

export function explainOptions(explain: Explain): ExplainOptions & { readonly format: Format } {
  let format: Format = 'text';
  const options = { ...DEFAULT_OPTIONS };
  for (const option of explain.options) {
    if (Object.hasOwn(options, option.name)) options[option.name as keyof typeof options] = booleanOption(option);
    else if (option.name === 'format') format = choiceOption(option, FORMATS);
    else if (IDLE_OPTIONS.includes(option.name)) booleanOption(option);
    else throw unsupportedOption(option, 'EXPLAIN option', Object.keys(options));
  }
  return { ...options, format };
}

export function explainFields(explain: Explain): Field[] {
  return [{ name: 'QUERY PLAN', type: explainOptions(explain).format === 'json' ? JSON_TYPE : TEXT }];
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
  const heading = change && `${HEADINGS[change.kind]} on ${dottedName(change.table.schema)}`;
  const plan = { ...describePlan(execution, options), change: heading };
  const lines = options.format === 'json' ? [planAsJson(plan)] : planAsLines(plan);
  const rows = lines.map((line) => [line]);
  return listing(explainFields(explain), rows, execution.stats);
}

async function drain(execution: Execution): Promise<void> {
  for await (const _ of execution.stream());
}
