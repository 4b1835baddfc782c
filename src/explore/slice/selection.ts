// What the user has chosen and excluded in each column, and the filter object that says the same.
import type { Bound, Filter } from '../../api/index.js';
import { type ExactNumber, exactNumber, isExactNumber } from './exact-numbers.js';

export type Scalar = string | number | ExactNumber | boolean | null;

export interface Range {
  readonly gte?: Bound;
  readonly lt?: Bound;
}

/** A value, a tag, some words or a range, written as a filter writes it. */
export type Term = Scalar | { readonly has: Scalar } | { readonly match: string } | Range;

/** A row passes if it has any chosen term, or none is chosen, and has no excluded one. */
export interface Selection {
  readonly chosen: readonly Term[];
  readonly excluded: readonly Term[];
}

export type Side = keyof Selection;

/** By a column's name or a path. */
export type Selections = ReadonlyMap<string, Selection>;

export const NOTHING: Selection = { chosen: [], excluded: [] };

export function includes(terms: readonly Term[], term: Term): boolean {
  return terms.some((each) => JSON.stringify(each) === JSON.stringify(term));
}

/** Puts the terms on one side, or takes them off it if they are there. */
export function toggled(selection: Selection, side: Side, terms: readonly Term[]): Selection {
  const others = (list: readonly Term[]): Term[] => list.filter((term) => !includes(terms, term));
  const rest = { chosen: others(selection.chosen), excluded: others(selection.excluded) };
  return includes(selection[side], terms[0]) ? rest : { ...rest, [side]: [...rest[side], ...terms] };
}

/** A column has one range or one search at a time, beside NULL. */
export function withOnly(selection: Selection, term: Term | undefined): Selection {
  const nulls = selection.chosen.filter((each) => each === null);
  return { ...selection, chosen: term === undefined ? nulls : [term, ...nulls] };
}

export function isRange(term: Term): term is Range {
  return isObject(term) && ('gte' in term || 'lt' in term);
}

export function isElement(term: Term): term is { has: Scalar } {
  return isObject(term) && 'has' in term;
}

export function isSearch(term: Term): term is { match: string } {
  return isObject(term) && 'match' in term;
}

export function toFilter(selections: Selections): Filter {
  const conditions = [...selections]
    .filter(([, { chosen, excluded }]) => chosen.length + excluded.length > 0)
    .map(([name, selection]) => [name, toCondition(selection)]);
  return Object.fromEntries(conditions);
}

function toCondition({ chosen, excluded }: Selection): unknown {
  if (excluded.length > 0) return { ...(chosen.length > 0 && { anyOf: chosen }), noneOf: excluded };
  if (chosen.length === 1) return chosen[0];
  return chosen.every((term) => typeof term !== 'object') ? chosen : { anyOf: chosen };
}

/** Reads the URL's filter. Undefined if it is not one that `toFilter` could have made. */
export function parseSelections(text = '{}'): Selections | undefined {
  let filter: unknown;
  try {
    filter = JSON.parse(text, (key, value, context?: { source?: string }) => {
      const isRounded = typeof value === 'number' && context?.source !== String(value);
      const exact = isRounded && key !== 'gte' && key !== 'lt' ? exactNumber(context?.source) : undefined;
      return exact ?? (hasLostDigits(value, text) ? {} : value);
    });
  } catch {
    return undefined;
  }
  if (!isObject(filter)) return undefined;
  const selections = new Map<string, Selection>();
  for (const [name, condition] of Object.entries(filter)) {
    const isSided = isObject(condition) && ('anyOf' in condition || 'noneOf' in condition);
    const sides: Record<string, unknown> = isSided ? condition : { anyOf: [condition].flat() };
    const { anyOf: chosen = [], noneOf: excluded = [], ...rest } = sides;
    if (!areTerms(chosen) || !areTerms(excluded) || Object.keys(rest).length > 0) return undefined;
    if (chosen.length === 0 && ('anyOf' in sides || excluded.length === 0)) return undefined;
    selections.set(name, { chosen, excluded });
  }
  return selections;
}

function areTerms(list: unknown): list is Term[] {
  return Array.isArray(list) && list.every(isTerm);
}

function isTerm(term: unknown): boolean {
  if (!isObject(term)) return isScalar(term);
  const operators = Object.keys(term).sort().join();
  return ['has', 'match', 'gte', 'lt', 'gte,lt'].includes(operators) && Object.values(term).every(isScalar);
}

/** Parsing may round a number past 2^53. One that the page wrote, such as a DOUBLE, is spelled as before. */
function hasLostDigits(value: unknown, text: string): boolean {
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && !text.includes(String(value));
}

function isScalar(value: unknown): boolean {
  return !isObject(value) && !Array.isArray(value);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !isExactNumber(value);
}
