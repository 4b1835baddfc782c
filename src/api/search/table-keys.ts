// What a key of a filter, a facet or an ordering names: a column, or a value inside a JSON column.
import { BitloomError } from '../../core/errors.js';
import { sameName } from '../../core/names.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { type Field, typeName } from '../../core/values/types.js';
import { bindQuery } from '../../query/bind/bind.js';
import type { Expression } from '../../query/parse/ast.js';
import type { StatementScope } from '../../query/statements/scope.js';
import { ALL_COLUMNS, call, columnNamed, literal, selectFrom } from '../../query/statements/syntax.js';
import { invalid } from '../arguments.js';

const MAX_PATH_STEPS = 100;

export interface Subject {
  readonly column: string;
  /** Keys of objects, from the column's value down. */
  readonly path: readonly string[];
}

/** Reads the keys that a caller gives for one table. */
export class TableKeys {
  private readonly scope: StatementScope;
  private readonly table: string;
  private fields: readonly Field[] | undefined;

  constructor(scope: StatementScope, table: string) {
    this.scope = scope;
    this.table = table;
  }

  /** The column with the longest name that fits wins. A key that fits none is left for the binder to refuse. */
  subjectOf(key: string): Subject {
    if (!key.includes('.')) return { column: key, path: [] };
    this.fields ??= bindQuery(selectFrom(this.table, [ALL_COLUMNS]), this.scope).columns;
    const fitting = this.fields.filter(
      ({ name }) => sameName(name, key.slice(0, name.length)) && (key[name.length] ?? '.') === '.',
    );
    fitting.sort((a, b) => b.name.length - a.name.length);
    if (fitting.length === 0 || fitting[0].name.length === key.length) return { column: key, path: [] };
    const { name, type } = fitting.find((field) => field.type.kind === 'json') ?? fitting[0];
    if (type.kind !== 'json')
      throw invalid(
        `${quoteForMessage(key)} is a path in ${quoteForMessage(name)}, which is ${typeName(type)}, not JSON`,
      );
    const path = key.slice(name.length + 1).split('.', MAX_PATH_STEPS + 1);
    if (path.length > MAX_PATH_STEPS)
      throw new BitloomError('limit', `${quoteForMessage(key)} is a path of over ${MAX_PATH_STEPS} keys`);
    return { column: name, path };
  }
}

export function sameSubject(a: Subject, b: Subject): boolean {
  return sameName(a.column, b.column) && a.path.length === b.path.length && a.path.every((key, i) => key === b.path[i]);
}

export function expressionOf({ column, path }: Subject): Expression {
  return path.reduce((json, key) => call('->', json, literal(key)), columnNamed(column));
}
