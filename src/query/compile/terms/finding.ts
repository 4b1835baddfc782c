// What a term index can tell of a test, and how such findings combine.
import { setOfValues, type ValueSet } from '../../../core/values/value-set.js';
import { Keys } from '../../../index/bitmap/keys.js';
import { countPositions } from '../../../index/bitmap/positions.js';
import { allBut, guessedCount, inAll, inAny, type Matches, PlainMatches } from '../../../index/matches.js';
import type { TermIndex } from '../../../index/terms/term-index.js';
import type { TermRows } from '../../../index/terms/term-rows.js';
import type { RowSet } from '../../../segment/rows/row-set.js';

/**
 * The rows that pass a test include all of `sure`, and none outside `possible`. If the two are one object, it is exact.
 */
export interface Finding {
  readonly sure: Matches;
  readonly possible: Matches;
}

/** Made once for a query, and run in each segment. It may spend `allowance` nanoseconds on testing terms one by one. */
export type TermSearch = (index: TermIndex, allowance: number) => Finding;

/**
 * A test under three-valued logic: a search for the rows where it is TRUE, and one for those where it is unknown. It is
 * FALSE in all other rows.
 */
export interface TermTest {
  readonly isTrue: TermSearch;
  readonly isUnknown: TermSearch;
}

export function isSettled({ sure, possible }: Finding): boolean {
  return sure === possible || possible.count === 0;
}

export function exactly(rows: Matches): Finding {
  return { sure: rows, possible: rows };
}

/** Rows that must be tested in the column. */
export function perhaps(rows: Matches, index: TermIndex): Finding {
  return { sure: inAny([], index.rows), possible: rows };
}

export const FINDS_NOTHING: TermSearch = (index) => exactly(inAny([], index.rows));
export const UNDECIDED: TermSearch = (index) => perhaps(inAll([], index.rows), index);
export const NULL_ROWS: TermSearch = (index) => exactly(new TermMatches(index.nullRows()));

/** The rows with any of some terms. `areDisjoint` says that no row has two of them. */
export function anyTerm(terms: ValueSet, areDisjoint = false): TermSearch {
  const keys = new Keys(terms, false);
  return keys.areTooLong ? UNDECIDED : (index) => exactly(new TermMatches(index.lookUp(keys), areDisjoint));
}

/** The rows with all of some terms. With none, those are the rows that are not NULL. */
export function everyTerm(terms: readonly string[]): TermSearch {
  return terms.length > 0 ? everyOf(terms.map((term) => anyTerm(setOfValues([term])))) : without(NULL_ROWS);
}

/** The intersection of one or more searches. Once one finds no row, the rest are not run. */
export function everyOf(searches: readonly TermSearch[]): TermSearch {
  if (searches.length === 1) return searches[0];
  return (index, allowance) => {
    const findings: Finding[] = [];
    for (const search of searches) {
      const finding = search(index, allowance);
      if (finding.possible.count === 0) return finding;
      findings.push(finding);
    }
    return combined(findings, (parts) => inAll(parts, index.rows));
  };
}

/** `areDisjoint` says that no row passes two of them. */
export function someOf(searches: readonly TermSearch[], areDisjoint = false): TermSearch {
  return (index, allowance) => {
    const findings = searches.map((search) => search(index, allowance));
    const areSurelyDisjoint = areDisjoint && findings.every(isSettled);
    return combined(findings, (parts) => inAny(parts, index.rows, areSurelyDisjoint));
  };
}

export function without(search: TermSearch): TermSearch {
  return (index, allowance) => {
    const finding = search(index, allowance);
    const sure = allBut(finding.possible, index.rows);
    return isSettled(finding) ? exactly(sure) : { sure, possible: allBut(finding.sure, index.rows) };
  };
}

/** For a search that finds more rows than pass. */
export function toRecheck(search: TermSearch): TermSearch {
  return (index, allowance) => perhaps(search(index, allowance).possible, index);
}

function combined(findings: readonly Finding[], combine: (parts: Matches[]) => Matches): Finding {
  const possible = combine(findings.map((finding) => finding.possible));
  return findings.every(isSettled) ? exactly(possible) : { sure: combine(findings.map(({ sure }) => sure)), possible };
}

export class TermMatches extends PlainMatches implements Matches {
  readonly count: number;
  readonly isEstimated: boolean;
  private readonly rows: TermRows;

  constructor(rows: TermRows, areDisjoint = false) {
    super();
    const { pairs, positions, index } = rows;
    this.rows = rows;
    this.isEstimated = !areDisjoint && countPositions(positions) > 1;
    // The estimate assumes that terms occur independently.
    this.count = this.isEstimated ? guessedCount(1 - Math.exp(-pairs / index.rows), index.rows) : pairs;
  }

  cost(candidates: number): number {
    return this.rows.cost(candidates);
  }

  narrow(rows: RowSet): void {
    this.rows.narrow(rows);
  }

  override addTo(rows: RowSet, scope: RowSet): boolean {
    this.rows.addTo(rows, scope);
    return true;
  }
}
