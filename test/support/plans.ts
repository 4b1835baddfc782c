import { bindQuery } from '../../src/query/bind/bind.js';
import { printExpr } from '../../src/query/expr/print.js';
import type { Plan, Query } from '../../src/query/logical/plan.js';
import { expressionsOf } from '../../src/query/logical/traverse.js';
import { parse } from '../../src/query/parse/parse.js';
import { joinConditions } from '../../src/query/plan/join-keys.js';
import type { Snapshot } from '../../src/table/catalog.js';
import { inPublic } from './names.js';

export function bindSql(sql: string, snapshot: Snapshot): Query {
  const [statement] = parse(sql);
  if (statement.kind !== 'query') throw new Error(`not a query: ${sql}`);
  const resolve = ({ name }: { name: string }) => {
    const table = snapshot.table(inPublic(name));
    return table && { kind: 'table' as const, table };
  };
  return bindQuery(statement.query, { catalog: { resolve, names: () => [] }, parameters: [] });
}

/** The planner's decisions, one node a line, with nothing of the executor's. */
export function outline(plan: Plan, withRows = false): string[] {
  const line = describe(plan).trimEnd() + (withRows ? ` ~${plan.estimatedRows}` : '');
  return [line, ...plan.inputs.flatMap((input) => outline(input, withRows)).map((child) => `  ${child}`)];
}

function describe(plan: Plan): string {
  const list = (plan.kind === 'join' ? joinConditions(plan) : expressionsOf(plan)).map(printExpr).join(', ');
  switch (plan.kind) {
    case 'scan':
      return `scan ${plan.table.schema.name} ${list && `where ${list}`}`;
    case 'join':
      return `${plan.type} join${plan.build === 'left' ? ', hashing left' : ''} ${list && `on ${list}`}`;
    case 'aggregate':
      return `group [${plan.keys.map(({ expr }) => printExpr(expr)).join(', ')}] ${plan.calls.map(({ name }) => name).join(' ')}`;
    case 'sort':
      return `sort ${list} ${plan.top === undefined ? '' : `top ${plan.top}`}`;
    case 'filter':
      return `filter ${list}`;
    default:
      return plan.kind;
  }
}
