import type { SqlType } from '../core/values/types.js';
import type { TermKind } from './terms/layout.js';

export type IndexKind = 'bitmap' | 'bloom' | TermKind;

/** The only kind of term index that a column can have. */
export function termKindOf({ kind }: SqlType): TermKind {
  return kind === 'array' ? 'elements' : kind === 'json' ? 'paths' : 'words';
}

/** The kind that a column gets unless another is asked for. */
export function usualIndexKind(type: SqlType): IndexKind {
  const kind = termKindOf(type);
  return kind === 'words' ? 'bitmap' : kind;
}

export function isTermKind(kind: IndexKind): kind is TermKind {
  return kind !== 'bitmap' && kind !== 'bloom';
}

/** What asks for the kind in SQL. */
export function usingClause(kind: IndexKind): string {
  if (kind === 'words') return 'USING INVERTED PROPERTIES ("parser" = "unicode")';
  return `USING ${isTermKind(kind) ? 'INVERTED' : kind.toUpperCase()}`;
}
