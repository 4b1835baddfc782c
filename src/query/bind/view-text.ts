// A view is stored as its text. When what it reads is renamed or changed, that text is edited to keep its meaning.

import { nameIn, PUBLIC_SCHEMA, sameName, TEMPORARY_SCHEMA } from '../../core/names.js';
import type { Table } from '../../table/catalog.js';
import type { ColumnId } from '../expr/expr.js';
import type { Plan } from '../logical/plan.js';
import { nodesOf } from '../logical/traverse.js';
import type { ColumnReference, Located, QualifiedName, Star, TableReference } from '../parse/ast.js';
import { TokenCursor } from '../parse/cursor.js';
import { scanToken } from '../parse/lexer.js';
import { quoteName, quoteRelation } from '../parse/quote-names.js';
import { Binding } from './binding.js';
import type { BindContext, FullName } from './context.js';
import type { NamedColumn } from './namespace.js';
import { bindQueryIn } from './relational/queries.js';
import type { StarColumn } from './relational/stars.js';
import { parseViewText } from './relational/views.js';

/** What the names in a query's own text stood for, as the binder notes it. */
export class Resolutions {
  readonly stars = new Map<Star, readonly StarColumn[]>();
  readonly columns = new Map<ColumnReference, NamedColumn>();
  readonly tables = new Map<TableReference, Table>();
  /** Stored and temporary tables and views. */
  readonly relations = new Map<TableReference, FullName>();
  /** The select items that take their names from their expressions. */
  readonly unaliased = new Set<Located>();
}

/** A name that a column is given. One that is added has no `oldName`. */
export interface Naming {
  readonly tableId: number;
  readonly newName: string;
  readonly oldName?: string;
}

interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The text to store for a view: each `*` is spelled out, so that later changes to its tables cannot shift columns. */
export function withStarsExpanded(sql: string, context: BindContext): string {
  const resolutions = resolutionsIn(sql, context);
  const qualified = columnSpeller(resolutions);
  const stars = [...resolutions.stars].filter(([, columns]) => {
    // Columns that no name tells apart can only be reached by the star.
    const names = new Set(columns.map(({ label, name }) => qualified(label, name).toLowerCase()));
    return names.size === columns.length;
  });
  stars.sort(([{ position: a = 0 }], [{ position: b = 0 }]) => a - b);
  const spelled = ({ label, name, replacement }: StarColumn): string =>
    replacement ? `${expanded(...replacement.span)} AS ${quoteName(name)}` : qualified(label, name);
  const expanded = (from: number, to: number): string => {
    const edits: Edit[] = [];
    for (const [star, columns] of stars) {
      const { position = 0 } = star;
      // A star within another's REPLACE is spelled out along with that one.
      if (position >= (edits.at(-1)?.end ?? from) && position < to)
        edits.push(spellingOut(sql, star, columns.map(spelled).join(', ')));
    }
    return edited(sql.slice(0, to), edits).slice(from);
  };
  return expanded(0, sql.length);
}

/** The text to store for a view, with a schema before each table that another search_path could mistake. */
export function withSchemasStated(sql: string, context: BindContext, isTemporary: boolean): string {
  // A stored view seeks bare names in `public`, and a temporary one looks first among what is temporary.
  const implied = isTemporary ? TEMPORARY_SCHEMA : PUBLIC_SCHEMA;
  const edits = [...resolutionsIn(sql, context).relations]
    .filter(([{ table }, { schema }]) => table.schema === undefined && schema !== implied)
    .map(([{ table }, { schema }]) => replacing(sql, table, `${quoteName(schema)}.${quoteName(table.name)}`));
  return edited(sql, edits);
}

/** The text that reads what `sql` does, once each table or view has the name that `newNameOf` gives it, if any. */
export function withRelationsRenamed(
  sql: string,
  newNameOf: (old: FullName) => FullName | undefined,
  context: BindContext,
): string {
  const { relations, columns } = resolutionsIn(sql, context);
  const edits: Edit[] = [];
  for (const [{ table, alias }, old] of relations) {
    const { schema, name } = newNameOf(old) ?? old;
    if (schema === old.schema && name === old.name) continue;
    // An old name lives on as an alias, which answers to any schema.
    const newAlias = alias || name === old.name ? '' : ` AS ${quoteName(table.name)}`;
    edits.push(replacing(sql, table, quoteRelation(nameIn(schema, name)) + newAlias));
    if (alias || newAlias) continue;
    for (const [reference, { label }] of columns) {
      const isWritten = reference.position !== undefined;
      if (isWritten && reference.table?.schema !== undefined && label?.position === table.position)
        edits.push(replacing(sql, reference, [schema, name, reference.name].map(quoteName).join('.')));
    }
  }
  return edited(sql, edits);
}

/** `TABLE t` and a leading `FROM t` imply their star. */
function spellingOut(sql: string, { position: start = 0, end }: Star, list: string): Edit {
  let token = scanToken(sql, start);
  if (token.key === 'table' || token.key === 'from') return { start, end: token.end, text: `SELECT ${list} FROM` };
  while (token.key !== '*') token = scanToken(sql, token.end);
  const stop = end ?? token.end;
  // In `SELECT*FROM t`, the star is all that parts two words.
  const gapAt = (offset: number): string => (/\w/.test(sql.charAt(offset)) ? ' ' : '');
  return { start, end: stop, text: gapAt(start - 1) + list + gapAt(stop) };
}

/**
 * The text that should read, once a name is given, what `sql` reads in `context`. Names that are not references, such
 * as those of USING, are left as they are, so the caller must compare the two texts' `fingerprintOf`.
 */
export function withNaming(sql: string, naming: Naming, context: BindContext): string {
  const resolutions = resolutionsIn(sql, context);
  const { tables, columns, unaliased } = resolutions;
  const qualified = columnSpeller(resolutions);
  const references = [...tables].filter(([, { id }]) => id === naming.tableId).map(([reference]) => reference);
  const { newName } = naming;
  const labels = new Set(references.map(({ table, alias }) => (alias ?? table).position));
  const edits: Edit[] = [];
  for (const [reference, { label, name }] of columns) {
    // PIVOT reads columns that its text does not name.
    if (reference.position === undefined) continue;
    if (label && labels.has(label.position) && name === naming.oldName) {
      const alias = unaliased.has(reference) ? ` AS ${quoteName(name)}` : '';
      edits.push(replacing(sql, reference, qualified(label, newName) + alias));
    } else if (!reference.table && sameName(name, newName))
      edits.push(replacing(sql, reference, qualified(label, name)));
  }
  return edited(sql, edits);
}

/** Equal for two texts that compute the same from the same stored columns, whatever those are called. */
export function fingerprintOf(sql: string, context: BindContext): string {
  const binding = new Binding(context);
  binding.startTime = new Date(0);
  const { build, columns } = bindQueryIn(parseViewText(sql), { binding });
  // Column ids depend on the order in which names were looked up, so they are numbered afresh.
  const numbers = new Map<ColumnId, number>();
  return JSON.stringify([nodesOf(build()).map(outline), columns], (_, value) => {
    if (value?.kind === 'column') return numbers.get(value.id) ?? numbers.set(value.id, numbers.size).get(value.id);
    return typeof value === 'bigint' ? `${value}` : value;
  });
}

/** A node without its inputs, and with stored things known by their ids. */
function outline(node: Plan): object {
  if (node.kind !== 'scan') return { ...node, inputs: node.inputs.length };
  const columns = node.columns.map(({ column, source }) => [source === 'rowId' ? -1 : source.id, column] as const);
  return { table: node.table.id, columns: columns.sort(([a], [b]) => a - b) };
}

function resolutionsIn(sql: string, context: BindContext): Resolutions {
  const resolutions = new Resolutions();
  bindQueryIn(parseViewText(sql), { binding: new Binding(context), resolutions });
  return resolutions;
}

/** Spells a column after its table, and that after its schema if the text reads a table of that name in another. */
function columnSpeller({ relations }: Resolutions): (label: QualifiedName | undefined, name: string) => string {
  const read = [...relations].filter(([{ alias }]) => !alias).map(([, fullName]) => fullName);
  return (label, name) => {
    if (!label) return quoteName(name);
    const { schema } = label;
    const isShared =
      schema !== undefined && read.some((other) => other.schema !== schema && sameName(other.name, label.name));
    return [...(isShared ? [schema] : []), label.name, name].map(quoteName).join('.');
  };
}

/** Replaces a name and whatever qualifies it. */
function replacing(sql: string, { position: start = 0 }: Located, text: string): Edit {
  const cursor = new TokenCursor(sql.slice(start));
  do cursor.label();
  while (cursor.accept('.'));
  return { start, end: start + cursor.takenEnd, text };
}

function edited(sql: string, edits: readonly Edit[]): string {
  let result = '';
  let copied = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
    result += sql.slice(copied, start) + text;
    copied = end;
  }
  return result + sql.slice(copied);
}
