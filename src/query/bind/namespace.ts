// What the names in a query can refer to. Names match without regard to case.

import { sameName } from '../../core/names.js';
import { didYouMean } from '../../core/suggest.js';
import { quoteForMessage } from '../../core/text/characters.js';
import type { ColumnDefinition, TableSchema } from '../../table/catalog.js';
import type { Expr } from '../expr/expr.js';
import type { Alias, ColumnReference, Name, QualifiedName } from '../parse/ast.js';
import { errorAt } from '../parse/errors.js';

export interface NamedColumn {
  readonly name: string;
  /** The name that may qualify its columns, as `t` does in `t.a`. */
  readonly label?: QualifiedName;
  readonly expr: Expr;
}

/** The columns that one item of FROM offers. Asking for a table's column makes its scan read it. */
export interface Namespace {
  /** The tables within, by which a name can be qualified. */
  readonly sources: readonly FromSource[];
  /** The columns with this name, which is given in lower case. More than one makes the name ambiguous. */
  find(key: string): readonly NamedColumn[];
  /** What `*` stands for. */
  all(): readonly NamedColumn[];
  names(): readonly string[];
}

/** Column names, and the places of each. */
export class NameIndex {
  private readonly places = new Map<string, number[]>();

  constructor(
    readonly names: readonly string[],
    synonymOfFirst?: string,
  ) {
    names.forEach((name, place) => {
      const key = name.toLowerCase();
      const places = this.places.get(key);
      if (places) places.push(place);
      else this.places.set(key, [place]);
    });
    const synonym = synonymOfFirst?.toLowerCase();
    if (synonym !== undefined && !this.places.has(synonym)) this.places.set(synonym, [0]);
  }

  find(key: string): readonly number[] {
    return this.places.get(key) ?? [];
  }
}

const SCHEMA_INDEXES = new WeakMap<TableSchema, NameIndex>();

/** Kept per schema, so that binding costs no more on a wide table than on a narrow one. */
export function nameIndexOf(schema: TableSchema): NameIndex {
  let index = SCHEMA_INDEXES.get(schema);
  if (!index) {
    index = new NameIndex(schema.columns.map(({ name }) => name));
    SCHEMA_INDEXES.set(schema, index);
  }
  return index;
}

/** One table, view or subquery in FROM. */
export class FromSource implements Namespace {
  readonly sources: readonly FromSource[] = [this];

  constructor(
    /** Absent for a subquery with no alias. */
    readonly label: QualifiedName | undefined,
    private readonly index: NameIndex,
    private readonly columnAt: (place: number) => Expr,
    /** Called when an outer join may pad this source's rows with NULLs. */
    readonly allowNulls: () => void,
  ) {}

  isCalled({ schema, name }: QualifiedName): boolean {
    const { label } = this;
    if (!label || !sameName(label.name, name)) return false;
    return schema === undefined || label.schema === undefined || sameName(label.schema, schema);
  }

  find(key: string): readonly NamedColumn[] {
    return this.index.find(key).map((place) => this.namedColumn(place));
  }

  all(): readonly NamedColumn[] {
    return this.index.names.map((_, place) => this.namedColumn(place));
  }

  names(): readonly string[] {
    return this.index.names;
  }

  private namedColumn(place: number): NamedColumn {
    return { name: this.index.names[place], label: this.label, expr: this.columnAt(place) };
  }
}

export const NO_COLUMNS: Namespace = { sources: [], find: () => [], all: () => [], names: () => [] };

/** Two sides of a join. The columns that USING merged come first, and hide those they were made from. */
export function joinedNamespace(left: Namespace, right: Namespace, merged: readonly NamedColumn[] = []): Namespace {
  const byKey = new Map(merged.map((column) => [column.name.toLowerCase(), column]));
  return {
    sources: [...left.sources, ...right.sources],
    find(key) {
      const column = byKey.get(key);
      return column ? [column] : [...left.find(key), ...right.find(key)];
    },
    all: () => [...merged, ...[...left.all(), ...right.all()].filter(({ name }) => !byKey.has(name.toLowerCase()))],
    names: () => [...left.names(), ...right.names()],
  };
}

/** The names, with the first ones replaced by those that an alias lists. */
export function renamed(names: readonly string[], alias: Alias | undefined): readonly string[] {
  if (!alias?.columns) return names;
  const { columns } = alias;
  if (columns.length > names.length) {
    const message = `${quoteForMessage(alias.name)} has ${names.length} columns, but ${columns.length} are named`;
    throw errorAt(alias, 'invalid', message, '42P10');
  }
  return names.map((name, i) => columns[i]?.name ?? name);
}

export function findColumn(schema: TableSchema, name: Name): ColumnDefinition {
  const index = nameIndexOf(schema);
  const [place] = index.find(name.name.toLowerCase());
  if (place === undefined) throw noSuchColumn(name, index.names, schema.name);
  return schema.columns[place];
}

/** The one column of that name, or undefined if there is none. */
export function findOne(namespace: Namespace, name: Name): NamedColumn | undefined {
  const found = namespace.find(name.name.toLowerCase());
  if (found.length > 1) throw ambiguous(name);
  return found[0];
}

export function ambiguous(name: Name): Error {
  return errorAt(name, 'invalid', `column ${quoteForMessage(name.name)} is ambiguous`, '42702');
}

export function noSuchColumn(
  name: Name & Pick<ColumnReference, 'quoted'>,
  candidates: readonly string[],
  table?: string,
): Error {
  const where = table === undefined ? '' : ` in ${quoteForMessage(table)}`;
  const hint = didYouMean(name.name, candidates) || (name.quoted ? '; if it is text, put it in single quotes' : '');
  const message = `column ${quoteForMessage(name.name)} does not exist${where}${hint}`;
  return errorAt(name, 'not_found', message, '42703');
}
