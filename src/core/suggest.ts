import { createRequire } from 'node:module';

const LONGEST_NAME_COMPARED = 128;

/** The end of a "not found" message: `; did you mean "x"?`, or nothing if no candidate is near. */
export function didYouMean(name: string, candidates: readonly string[]): string {
  if (candidates.length === 0 || name.length > LONGEST_NAME_COMPARED) return '';
  // Loaded only now, since start-up would pay for its tables.
  const { closest, distance } = createRequire(import.meta.url)(
    'fastest-levenshtein',
  ) as typeof import('fastest-levenshtein');
  const wanted = name.toLowerCase();
  const folded = candidates.map((candidate) => candidate.toLowerCase());
  const nearest = closest(wanted, folded);
  const near = distance(wanted, nearest) <= Math.min(wanted.length / 2, 3);
  return near ? `; did you mean "${candidates[folded.indexOf(nearest)]}"?` : '';
}
