// Runs a filter pass: counts and groupings by kernels alone.

import type { Table } from '../../table/catalog.js';
import { viewSegment } from '../../table/read/segment-view.js';
import type { AccessProfile } from './access/profile.js';
import { Tallier, type Tallies, type TallySpec } from './access/tallier.js';
import type { ExecuteOptions } from './execute.js';
import { passTask, SegmentPass } from './segment-pass.js';
import { columnTotals } from './table-totals.js';

export interface PassResult {
  /** The counts from the segments that the pass could answer. */
  readonly tallies: Tallies;
  /** The others, which need a scan. */
  readonly left: readonly number[];
  /** How many segments were answered by table-wide totals. */
  readonly totalled: number;
}

export const tallyShare = passTask('query.count', (spec: TallySpec, profile) => new Tallier(spec, profile));

export function runFilterPass(
  table: Table,
  spec: TallySpec,
  options: ExecuteOptions,
  profile: AccessProfile,
): PassResult | Promise<PassResult> {
  const { segments, schema } = table;
  const { pool } = options;
  const tallier = new Tallier(spec, profile);
  const column = tallier.loneColumn;
  const keeper = column && columnTotals(table, column);
  const covered = keeper?.of(table);
  if (covered) tallier.addTotals(covered.totals);
  const totalled = covered?.segments.length ?? 0;
  const result = (left: readonly number[]): PassResult => ({ tallies: tallier.tallies, left, totalled });
  if (totalled === segments.length) return result([]);
  const start = performance.now();
  // What several groupings cost is known beforehand, so no segment need be timed.
  const isKnown = spec.grouped.length > 1 && segments.length > 1;
  const knownCost = isKnown
    ? tallier.groupingCost(viewSegment(pool.context, segments[0], schema)) * segments.length
    : 0;
  const left = new SegmentPass(tallyShare, table, spec, tallier, options, profile).from(totalled, knownCost);
  if (column) keeper?.charge(performance.now() - start, totalled, table, column.id, pool);
  return left instanceof Promise ? left.then(result) : result(left);
}
