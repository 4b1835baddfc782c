import { BitloomError } from '../../../core/errors.js';
import { attempt } from '../../../core/threads/work-meter.js';
import { coverage, isPoint, type ValueSet } from '../../../core/values/value-set.js';
import { matchingRows } from '../../compile/evaluate.js';
import type { Expr } from '../../expr/expr.js';
import { columnsIn } from '../../expr/trees.js';
import type { Plan, Scan } from '../../logical/plan.js';
import type { Planning } from '../planning.js';
import { originOf } from '../properties/origin.js';
import type { ColumnStatistics } from './statistics.js';
import { estimateValues, shareOfValues, type ValueEstimate } from './values.js';

const LIKE_SHARE = 0.1;
/** For a comparison of two columns, or a test that nothing is known about. */
const UNKNOWN_SHARE = 0.4;
/** A sample's selectivity is trusted once it has this many matching rows. */
const TRUSTED_MATCHES = 8;
/** Wider columns are not sampled, which bounds the memory that samples take. */
const MAX_SAMPLED_BYTES_PER_ROW = 256;
/** Nanoseconds. A filter that is slower on its sample is judged without one. */
const SAMPLE_ALLOWANCE = 20e6;

/** The share of rows that pass a filter, taking values to be spread evenly and columns to be independent. */
export function selectivity(filter: Expr, valuesOf: (expr: Expr) => ValueEstimate): number {
  switch (filter.kind) {
    case 'constant':
      return Number(filter.value === 1);
    case 'and':
      return filter.args.reduce((share, term) => share * selectivity(term, valuesOf), 1);
    case 'or':
      return 1 - filter.args.reduce((share, term) => share * (1 - selectivity(term, valuesOf)), 1);
    case 'not':
      return 1 - selectivity(filter.args[0], valuesOf);
    case 'isNull':
      return valuesOf(filter.args[0]).nullShare;
    case 'within': {
      const values = valuesOf(filter.args[0]);
      return shareOfValues(filter.set, values, filter.args[0].type) * (1 - values.nullShare);
    }
    case 'like':
      return LIKE_SHARE;
    case 'compare': {
      if (filter.operator !== '=' && filter.operator !== '<>' && filter.operator !== 'not distinct')
        return UNKNOWN_SHARE;
      const equal = 1 / Math.max(valuesOf(filter.args[0]).domain, valuesOf(filter.args[1]).domain);
      return filter.operator === '<>' ? Math.max(1 - equal, UNKNOWN_SHARE) : equal;
    }
    default:
      return UNKNOWN_SHARE;
  }
}

export function selectivityIn(plan: Plan, filter: Expr, planning: Planning): number {
  return selectivity(filter, (expr) => estimateValues(expr, plan, planning));
}

/** Looks at the data: an index's exact counts if it has them, else pages' bounds, else a sample. */
export function measuredSelectivity(scan: Scan, filter: Expr, planning: Planning): number {
  const table = planning.statistics(scan.table);
  if (filter.kind === 'within' && filter.args[0].kind === 'column') {
    const definition = originOf(scan, filter.args[0].id)?.definition;
    if (!definition || isKnownFromFooters(filter.set, table.column(definition), table.storedRows))
      return selectivityIn(scan, filter, planning);
    const {
      set,
      args: [column],
    } = filter;
    const values = estimateValues(column, scan, planning);
    const share =
      table.indexedShare(definition, set) ??
      table.zonedShare(definition, set, (bounds) => shareOfValues(set, { ...values, bounds }, column.type));
    if (share !== undefined) return share;
  }
  const [id, ...others] = columnsIn([filter]).keys();
  const tested = id !== undefined && others.length === 0 ? originOf(scan, id)?.definition : undefined;
  const share = tested && table.termShare(tested, filter);
  if (share !== undefined) return share;
  const sampled = countInSample(scan, filter, planning);
  if (!sampled) return selectivityIn(scan, filter, planning);
  const { matches, rows } = sampled;
  if (matches >= TRUSTED_MATCHES || rows === table.storedRows) return matches / rows;
  return Math.min(Math.max(selectivityIn(scan, filter, planning), matches / 2 / rows), (matches + 1) / rows);
}

function isKnownFromFooters(set: ValueSet, { sorted, bounds, distinctCount }: ColumnStatistics, rows: number): boolean {
  // A sample of a few pages says little about a sorted column.
  if (sorted || !bounds || coverage(set, bounds.min, bounds.max) !== 'some') return true;
  return distinctCount >= rows && set.every(isPoint);
}

function countInSample(scan: Scan, filter: Expr, planning: Planning): { matches: number; rows: number } | undefined {
  const table = planning.statistics(scan.table);
  const ids = [...columnsIn([filter]).keys()];
  const definitions = ids.flatMap((id) => originOf(scan, id)?.definition ?? []);
  if (ids.length === 0 || definitions.length < ids.length || table.storedRows === 0) return undefined;
  if (definitions.some((definition) => table.column(definition).bytesPerRow > MAX_SAMPLED_BYTES_PER_ROW))
    return undefined;
  const samples = table.sample(definitions);
  const columns = new Map(ids.map((id, place) => [id, samples[place]]));
  const rows = samples[0].length;
  try {
    return attempt(SAMPLE_ALLOWANCE, () => ({ matches: matchingRows(filter, columns, rows).length, rows }));
  } catch (error) {
    // The sample has rows that the query may never test, such as those that another filter guards against.
    if (error instanceof BitloomError && (error.code === 'data' || error.code === 'limit')) return undefined;
    throw error;
  }
}
