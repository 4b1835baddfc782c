import type { TableInfo } from '../../api/index.js';

/** The words to complete and highlight. Every reserved word is among them. */
export const KEYWORDS: ReadonlySet<string> = new Set(
  `all analyze and any array as asc avg between both by case cast check coalesce collate column constraint count create cross
  current_date current_timestamp default desc describe distinct else end except exists explain extract false fetch filter
  for foreign from full group having ilike in inner intersect into is isnull join lateral leading left like limit
  localtimestamp max min natural not notnull null nulls offset on or order outer over partition primary recursive references
  returning right select show similar some sum table tables tablesample then to trailing true union unique unnest using
  values when where window with`.split(/\s+/),
);

export function sqlName(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !KEYWORDS.has(name.toLowerCase()) ? name : `"${name.replaceAll('"', '""')}"`;
}

type Named = Pick<TableInfo, 'name' | 'schema'>;

export function bareName({ name, schema }: Named): string {
  return schema === 'public' ? name : name.slice(schema.length + 1);
}

function sqlTableName(table: Named): string {
  return (table.schema === 'public' ? '' : `${sqlName(table.schema)}.`) + sqlName(bareName(table));
}

/** The query that the editor offers for a table or a view. */
export function firstRowsSql(relation: Named): string {
  return `SELECT * FROM ${sqlTableName(relation)} LIMIT 100`;
}
