import type { Window, WindowName } from '../../logical/plan.js';

/** What a block of a partition's rows needs of the others: a few neighbours, or a count or total so far. */
export type Reach = 'neighbours' | 'count' | 'total';

const COUNTING: readonly WindowName[] = [
  'row_number',
  'rank',
  'dense_rank',
  'count',
  'ntile',
  'percent_rank',
  'cume_dist',
];
const TOTALLING: readonly WindowName[] = ['sum', 'min', 'max'];

/** Undefined if a partition cannot be worked out in blocks. */
export function reachOf({ name, frame, options }: Window): Reach | undefined {
  if (!frame) return COUNTING.includes(name) ? 'count' : undefined;
  const { unit, start, end } = frame;
  if (unit === 'rows' && Number.isFinite(start) && Number.isFinite(end)) return 'neighbours';
  if (options?.distinct || start !== -Infinity || end !== 0) return undefined;
  if (COUNTING.includes(name)) return 'count';
  return TOTALLING.includes(name) ? 'total' : undefined;
}
