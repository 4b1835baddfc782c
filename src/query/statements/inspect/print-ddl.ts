import { formatValue } from '../../../core/text-values.js';
import { typeName } from '../../../core/types.js';
import { usingClause } from '../../../index/kinds.js';
import type { ColumnDefinition, IndexDefinition, TableSchema, View } from '../../../table/catalog.js';
import { quoteName, quoteRelation } from '../../parse/lexer.js';

/** The statement that makes an empty table like this one. */
export function printCreateTable(schema: TableSchema): string {
  const { columns, indexes, model, keyColumnIds, comment } = schema;
  const keys = keyColumnIds.map((id) => quoteName(columnById(schema, id).name)).join(', ');
  const elements = [
    ...columns.map(printColumn),
    ...indexes.map((index) => printIndex(index, schema)),
    ...(model === 'primary' ? [`PRIMARY KEY (${keys})`] : []),
  ];
  const keyClause = keys && model !== 'primary' ? ` ${model.toUpperCase()} KEY (${keys})` : '';
  return `CREATE TABLE ${quoteRelation(schema)} (\n  ${elements.join(',\n  ')}\n)${keyClause}${printComment(comment)}`;
}

export function printCreateView(view: View): string {
  const { columnNames, sql } = view;
  return `CREATE VIEW ${quoteRelation(view)} (${columnNames.map(quoteName).join(', ')}) AS ${sql}`;
}

export function columnById(schema: TableSchema, id: number): ColumnDefinition {
  return schema.columns.find((column) => column.id === id) as ColumnDefinition;
}

export function defaultText({ defaultValue, type }: ColumnDefinition): string | null {
  return defaultValue === null ? null : formatValue(defaultValue, type);
}

function printColumn(column: ColumnDefinition): string {
  const { name, type, aggregation, nullable, comment } = column;
  const initial = defaultText(column);
  const words = [
    quoteName(name),
    typeName(type),
    aggregation?.toUpperCase(),
    !nullable && 'NOT NULL',
    initial !== null && `DEFAULT ${quoteText(initial)}`,
  ];
  return words.filter(Boolean).join(' ') + printComment(comment);
}

function printIndex({ name, columnId, kind, comment }: IndexDefinition, schema: TableSchema): string {
  const column = quoteName(columnById(schema, columnId).name);
  return `INDEX ${quoteName(name)} (${column}) ${usingClause(kind)}${printComment(comment)}`;
}

function printComment(comment: string): string {
  return comment === '' ? '' : ` COMMENT ${quoteText(comment)}`;
}

function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
