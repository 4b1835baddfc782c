import { sameName } from '../../../core/names.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import type { ColumnReference, Replacement, Star } from '../../parse/ast.js';
import { errorAt } from '../../parse/errors.js';
import { ambiguous, type NamedColumn, noSuchColumn } from '../namespace.js';
import type { Scope } from '../scope.js';

export interface StarColumn extends NamedColumn {
  readonly replacement?: Replacement;
}

/** What `*` stands for, after its EXCLUDE and REPLACE. */
export function starColumns(star: Star, scope: Scope): readonly StarColumn[] {
  const { table, exclude = [], replace = [] } = star;
  const namespace = table ? scope.sourceCalled(table) : scope.namespace;
  if (table && !namespace) throw scope.noSuchSource(table);
  if (!namespace?.sources.length) throw errorAt(star, 'syntax', 'SELECT * needs a FROM');
  const all = namespace.all();
  const excluded = new Set(exclude.flatMap((reference) => columnsCalled(reference, all)));
  const replacements = new Map<NamedColumn, Replacement>();
  for (const replacement of replace) {
    const name = replacement.column;
    const [column, other] = columnsCalled(name, all).filter((each) => !excluded.has(each));
    if (other) throw ambiguous(name);
    if (!column || replacements.has(column))
      throw errorAt(name, 'invalid', `column ${quoteForMessage(name.name)} is already excluded or replaced`, '42701');
    replacements.set(column, replacement);
  }
  const kept = all.filter((column) => !excluded.has(column));
  if (kept.length === 0 && all.length > 0) throw errorAt(star, 'invalid', 'EXCLUDE leaves no column', '42P10');
  return replace.length === 0 ? kept : kept.map((column) => ({ ...column, replacement: replacements.get(column) }));
}

/** At least one. A bare name means each table's column of that name. */
function columnsCalled(reference: Omit<ColumnReference, 'kind'>, columns: readonly NamedColumn[]): NamedColumn[] {
  const { table } = reference;
  const candidates = table ? columns.filter(({ label }) => label && sameName(label.name, table.name)) : columns;
  const found = candidates.filter(({ name }) => sameName(name, reference.name));
  if (found.length > 0) return found;
  throw noSuchColumn(
    reference,
    candidates.map(({ name }) => name),
    table?.name,
  );
}
