import type { CompleterResult } from 'node:readline';

const KEYWORDS =
  `ALTER ANALYZE BEGIN BETWEEN BITMAP COLUMN COMMIT COPY CREATE DELETE DESCRIBE DISTINCT DROP EXCEPT EXISTS
  EXPLAIN FROM GROUP HAVING INDEX INSERT INTERSECT INTO JOIN LIKE LIMIT ORDER ROLLBACK SELECT SHOW TABLE TABLES TRUNCATE
  UNION UPDATE USING VACUUM VALUES VIEW WHERE WITH`.split(/\s+/);

const BEFORE_TABLE_NAME = /(\b(from|join|into|update|table|describe|truncate|copy|vacuum)|\\d)\s+$/i;
const WORD_CHARACTER = /[\p{L}\p{N}_]/u;

export interface NamedTable {
  readonly name: string;
  readonly columns: readonly { readonly name: string }[];
}

/** Names with other characters would need quotes, and could hold terminal controls. */
const isPlain = (name: string): boolean => /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name);

/** Completes the last word of `text`, the statement so far. Once that names tables, only their columns are offered. */
export function complete(text: string, tables: readonly NamedTable[]): CompleterResult {
  let start = text.length;
  while (start > 0 && WORD_CHARACTER.test(text[start - 1])) start--;
  const word = text.slice(start);
  const prefix = word.toLowerCase();

  const candidates = tables.map(({ name }) => name);
  if (!BEFORE_TABLE_NAME.test(text.slice(0, start))) {
    const words = new Set(text.toLowerCase().split(/[^\p{L}\p{N}_]+/u));
    const named = tables.filter(({ name }) => words.has(name.toLowerCase()));
    for (const table of named.length > 0 ? named : tables) candidates.push(...table.columns.map(({ name }) => name));
    if (word !== '') candidates.push(...KEYWORDS.map((keyword) => (word === prefix ? keyword.toLowerCase() : keyword)));
  }
  const matches = candidates.filter((name) => isPlain(name) && name.toLowerCase().startsWith(prefix));
  // Readline only appends, and names match in any letter case, so what was typed is kept.
  return [[...new Set(matches.map((name) => word + name.slice(word.length)))], word];
}
