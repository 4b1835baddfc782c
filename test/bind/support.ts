import { bindDelete, bindInsert, bindQuery, bindUpdate, resolveType } from '../../src/query/bind/bind.js';
import type { BindContext, Catalog } from '../../src/query/bind/context.js';
import type { Plan, Query } from '../../src/query/logical/plan.js';
import type { CreateTable, Statement } from '../../src/query/parse/ast.js';
import { parse } from '../../src/query/parse/parse.js';
import type { Table } from '../../src/table/catalog.js';

const DEFINITIONS = `
  CREATE TABLE t (a INT, b BIGINT, s VARCHAR(4), p DECIMAL(5,2), d DATE, ts TIMESTAMP, f DOUBLE, r REAL, y TINYINT,
    ok BOOLEAN, Id INT NOT NULL);
  CREATE TABLE u (k INT, s TEXT, n INT NOT NULL)`;

const TABLES = new Map(
  (parse(DEFINITIONS) as CreateTable[]).map(({ table: { name }, columns: specs }) => {
    const columns = specs.map(({ name, type, notNull }, id) => {
      return { id, name, type: resolveType(type), nullable: !notNull, defaultValue: null, comment: '' };
    });
    return [name, { schema: { name, columns }, segments: [] } as Table];
  }),
);

const VIEWS = new Map([
  ['loop', 'SELECT * FROM loop'],
  ['stale', 'SELECT gone FROM t'],
]);

export const catalog: Catalog = {
  resolve({ name }) {
    if (VIEWS.has(name)) return { kind: 'view', view: { name, columnNames: [], sql: VIEWS.get(name) } };
    return TABLES.has(name) ? { kind: 'table', table: TABLES.get(name) } : undefined;
  },
  names: () => [...TABLES.keys()],
};

/** Every write goes to `t`. Statements that have no plan give undefined. */
export function bindStatement(statement: Statement, options: Partial<BindContext> = {}): Query | undefined {
  const context = { catalog, parameters: [], ...options };
  const table = TABLES.get('t');
  if (statement.kind === 'insert') return bindInsert(statement, table, context);
  if (statement.kind === 'update') return bindUpdate(statement, table, context);
  if (statement.kind === 'delete') return bindDelete(statement, table, context);
  return 'query' in statement ? bindQuery(statement.query, context) : undefined;
}

export function bind(sql: string, options?: Partial<BindContext>): Query {
  return bindStatement(parse(sql)[0], options);
}

export function nodesOf(plan: Plan): Plan[] {
  return [plan, ...plan.inputs.flatMap(nodesOf)];
}
