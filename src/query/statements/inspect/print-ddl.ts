import { formatValue } from '../../../core/values/text-values.js';
import { BIGINT, INT, SMALLINT, typeName } from '../../../core/values/types.js';
import { usingClause } from '../../../index/kinds.js';
import type { ColumnDefinition, Identity, IndexDefinition, TableSchema, View } from '../../../table/catalog.js';
import { quoteName, quoteRelation } from '../../parse/quote-names.js';

/** The statement that makes an empty table like this one. */
export function printCreateTable(schema: TableSchema): string {
  const { columns, indexes, model, keyColumnIds, comment } = schema;
  const keys = keyColumnIds.map((id) => quoteName(columnById(schema, id).name)).join(', ');
  const constraint = schema.keyName ? `CONSTRAINT ${quoteName(schema.keyName)} ` : '';
  const elements = [
    ...columns.map(printColumn),
    ...indexes.map((index) => printIndex(index, schema)),
    ...(model === 'primary' ? [`${constraint}PRIMARY KEY (${keys})`] : []),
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

export function defaultText({ defaultValue, defaultExpression, type }: ColumnDefinition): string | null {
  return defaultValue === null ? (defaultExpression ?? null) : formatValue(defaultValue, type);
}

const SERIAL_TYPES = { [SMALLINT.kind]: 'SMALLSERIAL', [INT.kind]: 'SERIAL', [BIGINT.kind]: 'BIGSERIAL' };

function printIdentity({ kind, sequence: { name, start, increment, min, max } }: Identity): string {
  if (kind === 'serial') return '';
  if (kind === 'auto_increment') return `AUTO_INCREMENT(${start})`;
  const options = [
    name !== undefined && `SEQUENCE NAME ${quoteName(name)}`,
    `START WITH ${start} INCREMENT BY ${increment}`,
    min !== undefined && `MINVALUE ${min}`,
    max !== undefined && `MAXVALUE ${max}`,
  ];
  return `GENERATED ${kind.toUpperCase()} AS IDENTITY (${options.filter(Boolean).join(' ')})`;
}

function printColumn(column: ColumnDefinition): string {
  const { name, type, aggregation, nullable, comment, identity, defaultExpression } = column;
  const initial = defaultText(column);
  const words = [
    quoteName(name),
    identity?.kind === 'serial' ? SERIAL_TYPES[type.kind] : typeName(type),
    aggregation?.toUpperCase(),
    !nullable && 'NOT NULL',
    initial !== null && `DEFAULT ${defaultExpression ?? quoteText(initial)}`,
    identity && printIdentity(identity),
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

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
