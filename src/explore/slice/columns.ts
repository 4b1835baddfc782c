// Which view fits each column, and the facet that it draws.
import type { ColumnProfile, FacetColumn, PathProfile, TableInfo } from '../../api/index.js';
import { exactNumber } from './exact-numbers.js';
import type { Scalar, Selection, Term } from './selection.js';

export interface Entry {
  readonly value: unknown;
  readonly count: number;
}

/** A column, or a path in one. */
export interface SliceColumn extends Pick<ColumnProfile, 'name' | 'type' | 'hasNulls' | 'range'> {
  /** 'distinct' lists values only when asked, since counting them is slow and says little. */
  readonly view: 'values' | 'distinct' | 'range' | 'words';
  readonly holds: PathProfile['holds'];
}

export interface ColumnViewProps {
  readonly column: SliceColumn;
  /** Undefined until they have been counted. */
  readonly entries: readonly Entry[] | undefined;
  readonly selection: Selection;
  onSelect(selection: Selection): void;
}

/** Enough for every bucket of a profile, and NULL. */
export const MAX_ENTRIES = 60;
const FEW_VALUES = 1000;
const MANY_VALUES = 50_000;

export function sliceColumns(profiles: readonly ColumnProfile[], { indexes }: TableInfo): SliceColumn[] {
  return profiles.flatMap((profile): SliceColumn[] => {
    const { name, type, paths, distinct, distinctShare } = profile;
    // One value makes no histogram.
    const range = profile.range?.min === profile.range?.max ? undefined : profile.range;
    if (paths?.length) return paths.map((path) => ({ ...path, type, hasNulls: true, view: 'values' }));
    if (type.endsWith('[]')) return [{ ...profile, view: 'values', holds: 'arrays' }];
    const hasWords = indexes.some(({ column, kind }) => column === name && kind === 'words');
    const isMostlyDistinct = distinct > MANY_VALUES || (distinct > FEW_VALUES && distinctShare > 0.5);
    const view = range ? 'range' : hasWords ? 'words' : isMostlyDistinct ? 'distinct' : 'values';
    return [{ ...profile, range, view, holds: 'scalars' }];
  });
}

/** `search` is undefined until the user asks for a column's values. */
export function facetOf(
  { name: column, type, view, range, hasNulls }: SliceColumn,
  search?: string,
): FacetColumn | undefined {
  if (range) return { column, buckets: range.buckets };
  if (search) return { column, contains: search };
  if (view === 'values' || search === '') return { column, withNull: true };
  // One boundary is enough to count the NULLs.
  return hasNulls && isText(type) ? { column, buckets: [''] } : undefined;
}

/** What finds the rows that a facet counts under a value. */
export function termsOf({ holds, type }: SliceColumn, value: Scalar): Term[] {
  if (value === null) return type.endsWith('[]') ? [null, { has: null }] : [null];
  // A long number inside JSON arrives as text, so that text stands for both.
  const number = type === 'JSON' ? exactNumber(value) : undefined;
  return (number ? [value, number] : [value]).flatMap((each): Term[] => {
    if (holds === 'scalars') return [each];
    return holds === 'arrays' ? [{ has: each }] : [each, { has: each }];
  });
}

function isText(type: string): boolean {
  return /^(TEXT|VARCHAR|CHAR)(\(\d+\))?$/.test(type);
}
