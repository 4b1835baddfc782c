// The SQL text of a `select`. It is printed from the syntax tree that `select` runs, so the two cannot drift apart.
import { BitloomError } from '../../core/errors.js';
import { JsonNumber } from '../../core/json/objects.js';
import { type RelationName, sameName } from '../../core/names.js';
import { formatValue } from '../../core/values/text-values.js';
import { typeName } from '../../core/values/types.js';
import { bindQuery } from '../../query/bind/bind.js';
import { findRelation } from '../../query/bind/relational/relations.js';
import { valueLiteral } from '../../query/bind/scalar/literals.js';
import type { Expression, OrderItem } from '../../query/parse/ast.js';
import { quoteRelation, standardName } from '../../query/parse/quote-names.js';
import { quoteText } from '../../query/statements/inspect/print-ddl.js';
import { pageSelect } from '../../query/statements/page.js';
import type { StatementScope } from '../../query/statements/scope.js';
import { ALL_COLUMNS, literal, selectFrom, tableNamed } from '../../query/statements/syntax.js';
import { whereOf } from './filter.js';
import { checkPage, type SelectOptions } from './select.js';
import { TableKeys } from './table-keys.js';

const JSON_TYPE_TEST = /^json is (\w+)$/;
const OPERATOR = /^\W+$/;

export function selectSql(scope: StatementScope, table: string, options: SelectOptions): string {
  const keys = new TableKeys(scope, table);
  const page = checkPage(table, keys, options);
  const where = whereOf(options.filter, keys);
  // What `select` would refuse is refused here too.
  bindQuery({ ...pageSelect(page), where }, scope);
  const relation = findRelation(scope.catalog, tableNamed(table));
  const relationName: RelationName =
    'table' in relation ? relation.table.schema : 'view' in relation ? relation.view : { name: table };
  const { columns } = bindQuery(selectFrom(table, [ALL_COLUMNS]), scope);
  const isReal = (name: string): boolean =>
    columns.some((column) => sameName(column.name, name) && /^REAL/.test(typeName(column.type)));
  const conditions = where ? termsOf(spellReals(where, isReal), 'and') : [];
  const clauses = [
    `SELECT ${options.columns?.map(standardName).join(', ') ?? '*'}`,
    `FROM ${quoteRelation(relationName, standardName)}`,
    conditions.length > 0 && `WHERE ${conditions.map(printTerm).join('\n  AND ')}`,
    page.orderBy.length > 0 && `ORDER BY ${page.orderBy.map(printOrder).join(', ')}`,
    page.limit !== undefined && `LIMIT ${page.limit}`,
    page.offset > 0 && `OFFSET ${page.offset}`,
  ];
  return clauses.filter(Boolean).join('\n');
}

/** Beside a REAL, JavaScript's 0.1 is a REAL, and so is SQL's '0.1'. SQL's 0.1 is not, and would match no row. */
function spellReals(node: Expression, isReal: (column: string) => boolean): Expression {
  if (node.kind === 'and' || node.kind === 'or')
    return { ...node, terms: node.terms.map((term) => spellReals(term, isReal)) };
  if (node.kind === 'not') return { ...node, operand: spellReals(node.operand, isReal) };
  const spell = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(spell);
    return typeof value === 'number' && !Number.isSafeInteger(value) ? String(value) : value;
  };
  const beside = (other: Expression, operand: Expression): Expression =>
    other.kind === 'column' && isReal(other.name) && operand.kind === 'value' ? literal(spell(operand.value)) : operand;
  if (node.kind === 'compare') return { ...node, right: beside(node.left, node.right) };
  if (node.kind !== 'any') return node;
  const [operand, candidates] = [node.operand, node.candidates as Expression];
  return { ...node, operand: beside(candidates, operand), candidates: beside(operand, candidates) };
}

function printOrder({ expression, descending, nullsFirst }: OrderItem): string {
  const nulls = nullsFirst === undefined ? '' : ` NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`;
  return print(expression) + (descending ? ' DESC' : '') + nulls;
}

/** Looks through junctions of the same kind, and those of one term. */
function termsOf(node: Expression, kind: 'and' | 'or'): Expression[] {
  const isOpen = (node.kind === 'and' || node.kind === 'or') && (node.kind === kind || node.terms.length === 1);
  return isOpen ? node.terms.flatMap((term) => termsOf(term, kind)) : [node];
}

function printTerm(node: Expression): string {
  return (node.kind === 'and' || node.kind === 'or') && node.terms.length > 0 ? `(${print(node)})` : print(node);
}

/** JSON's and arrays' operators bind tighter than comparisons, and from the left, so they need no brackets. */
function print(node: Expression): string {
  switch (node.kind) {
    case 'column':
      return standardName(node.name);
    case 'value':
      return printValue(node.value);
    case 'and':
    case 'or': {
      const terms = termsOf(node, node.kind);
      if (terms.length === 0) return node.kind === 'and' ? 'TRUE' : 'FALSE';
      return terms.length === 1 ? print(terms[0]) : terms.map(printTerm).join(` ${node.kind.toUpperCase()} `);
    }
    case 'not':
      return node.operand.kind === 'isNull'
        ? `${print(node.operand.operand)} IS NOT NULL`
        : `NOT (${print(node.operand)})`;
    case 'isNull':
      return `${print(node.operand)} IS NULL`;
    case 'compare':
      return `${print(node.left)} ${node.operator} ${print(node.right)}`;
    case 'like':
      return `${print(node.operand)} LIKE ${print(node.pattern)}`;
    case 'any':
      return printAny(node.operand, node.candidates as Expression);
    case 'cast':
      return `TRY_CAST(${print(node.operand)} AS ${node.type.name.toUpperCase()})`;
    case 'call':
      return printCall(node.name, node.args as Expression[]);
    default:
      throw new BitloomError('internal', `a filter has no ${node.kind}`);
  }
}

function printAny(operand: Expression, candidates: Expression): string {
  if (candidates.kind !== 'value') return `${print(operand)} = ANY (${print(candidates)})`;
  const values = (candidates.value as unknown[]).map(printValue);
  return values.length === 0 ? 'FALSE' : `${print(operand)} IN (${values.join(', ')})`;
}

function printCall(name: string, args: readonly Expression[]): string {
  const [first, second] = args;
  const [, jsonType] = JSON_TYPE_TEST.exec(name) ?? [];
  if (jsonType) return `json_typeof(${print(first)}) = '${jsonType}'`;
  if (name === '#>>' && first.kind === 'call' && first.name === '->')
    return printCall('->>', first.args as Expression[]);
  return OPERATOR.test(name) ? `${print(first)} ${name} ${print(second)}` : `${name}(${args.map(print).join(', ')})`;
}

function printValue(value: unknown): string {
  const bound = valueLiteral(value);
  if (bound.value === null) return 'NULL';
  if (bound.kind === 'untyped') {
    if (typeof bound.value === 'string') return quoteText(bound.value);
    return Number.isFinite(bound.value) ? String(bound.value) : `'${bound.value}'::DOUBLE`;
  }
  if (typeof value === 'boolean') return value ? 'TRUE' : 'FALSE';
  const text = formatValue(bound.value, bound.type);
  const isNumeral = typeof value === 'number' || typeof value === 'bigint' || value instanceof JsonNumber;
  return isNumeral ? text : `${quoteText(text)}::${typeName(bound.type)}`;
}
