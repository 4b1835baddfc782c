import { BIGINT } from '../../../core/values/types.js';
import { type Batch, valueAt } from '../../../core/vectors/vector.js';
import { vectorOf } from '../../../core/vectors/vector-builder.js';
import { feedOf } from '../../physical/feed.js';
import type { FilterPass, IndexAggregateOperator } from '../../physical/operators.js';
import { addToGroup, type Tallies } from '../access/tallier.js';
import type { Executor } from '../executor.js';
import { type PassResult, runFilterPass } from '../filter-pass.js';
import { type AttachedFilter, indexLookups } from '../join/join-filter.js';
import type { OpenPipeline } from '../pipeline/open-pipeline.js';
import type { SegmentCounts } from '../query-profile.js';
import { skipAnswered } from '../scan/open-scan.js';
import { createScanProfile } from '../scan/scan-profile.js';
import { groupRows } from './plan-aggregate.js';

/** The result of each filter pass that several aggregates share. The first of them to ask runs the pass. */
const sharedResults = new WeakMap<FilterPass, PassResult | Promise<PassResult>>();

/**
 * Kernels count the segments that they can. The other segments are scanned and grouped, and the two results are added.
 */
export async function runIndexAggregate(executor: Executor, operator: IndexAggregateOperator): Promise<Batch> {
  const { pass } = operator;
  const input = operator.inputs[0];
  // Joins must run first, to find their filters. A lone scan is opened only if some segment needs it.
  let pipelines = input.kind === 'scan' ? undefined : await executor.open(input, []);
  const joinFilters = pipelines ? lookupsOf(pipelines) : [];
  const result = joinFilters && (await (pass.readers > 1 ? runOnce : run)(executor, operator, joinFilters));
  const scanned: Batch[] = [];
  if (!result || result.left.length > 0) {
    pipelines ??= await executor.open(input, []);
    if (result) skipAnswered(pipelines[0], new Set(result.left));
    scanned.push(...(await groupRows(executor, operator, pipelines)).batches);
  }
  if (executor.profile.analyze) executor.profile.addSegments(operator.plan, segmentCounts(pass, result));
  return (operator.grouping === undefined ? addTotals : addGroups)(operator, result?.tallies, scanned);
}

/** The join filters, if the joins have left nothing but a scan under filters that indexes can apply. */
function lookupsOf([pipeline]: readonly OpenPipeline[]): readonly AttachedFilter[] | undefined {
  const joinFilters = pipeline?.isBare && pipeline.source.kind === 'scan' ? pipeline.source.joinFilters : undefined;
  return joinFilters?.every(({ lookup }) => lookup) ? joinFilters : undefined;
}

function runOnce(executor: Executor, operator: IndexAggregateOperator): PassResult | Promise<PassResult> {
  const result = sharedResults.get(operator.pass) ?? run(executor, operator, []);
  sharedResults.set(operator.pass, result);
  return result;
}

function run(
  { options, profile }: Executor,
  { pass, inputs }: IndexAggregateOperator,
  joinFilters: readonly AttachedFilter[],
): PassResult | Promise<PassResult> {
  const { scan, counted, grouped, readers } = pass;
  const passed = profile.analyze ? [...(feedOf(inputs[0])?.path ?? []), scan] : undefined;
  if (passed) for (const { plan } of passed) profile.startNode(plan);
  const filters = { columns: scan.columns, filters: scan.filters, joinFilters: indexLookups(joinFilters) };
  const spec = { scan: filters, counted, grouped, readers, settings: options.settings };
  const scanProfile = createScanProfile(profile.analyze, joinFilters.length);
  const record = (result: PassResult): PassResult => {
    profile.addScan(scan.plan, joinFilters, scanProfile);
    if (passed) for (const { plan } of passed) profile.addRowsOf(plan, result.tallies.rows);
    return result;
  };
  const running = runFilterPass(scan.plan.table, spec, options, scanProfile.access);
  return running instanceof Promise ? running.then(record) : record(running);
}

function segmentCounts({ scan }: FilterPass, result: PassResult | undefined): SegmentCounts {
  const { length } = scan.plan.table.segments;
  const [totalled, scanned] = result ? [result.totalled, result.left.length] : [0, length];
  return { totalled, counted: length - totalled - scanned, scanned };
}

function addTotals({ counts }: IndexAggregateOperator, tallies: Tallies | undefined, scanned: readonly Batch[]): Batch {
  const columns = counts.map((place, call) => {
    let total = (place < 0 ? tallies?.rows : tallies?.counts[place]) ?? 0;
    for (const { length, columns } of scanned) if (length > 0) total += Number(valueAt(columns[call], 0, BIGINT));
    return vectorOf([total], BIGINT);
  });
  return { length: 1, columns };
}

function addGroups(
  { plan, counts, grouping = 0 }: IndexAggregateOperator,
  tallies: Tallies | undefined,
  scanned: readonly Batch[],
): Batch {
  const { type } = plan.keys[0].column;
  // A copy, since the pass may have other readers.
  const groups = new Map(tallies?.groups[grouping]);
  for (const { length, columns } of scanned) {
    for (let row = 0; row < length; row++)
      addToGroup(groups, valueAt(columns[0], row, type), Number(valueAt(columns[1], row, BIGINT)));
  }
  const rows = vectorOf([...groups.values()], BIGINT);
  return { length: groups.size, columns: [vectorOf([...groups.keys()], type), ...counts.map(() => rows)] };
}
