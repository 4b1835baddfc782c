import { plainColumn } from '../../expr/exact-casts.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { constant } from '../../expr/trees.js';
import { outputColumns } from '../../logical/columns.js';
import type { Join, Plan } from '../../logical/plan.js';
import { outputsBuildRows } from '../../physical/feed.js';
import { type JoinOperator, needing } from '../../physical/operators.js';
import { selfJoinColumn } from '../../plan/properties/origin.js';
import type { Executor } from '../executor.js';
import { collectKeyBits, suitsKeyBits } from '../key-bits.js';
import { OpenPipeline } from '../pipeline/open-pipeline.js';
import { relationOf } from '../relation.js';
import { filtersIntoJoin, filtersOf, type PushedFilter } from './filter-routing.js';
import { buildJoinTable, type JoinTable, tableOfKeys } from './join-table.js';
import type { ProbeOutput } from './probe.js';
import { joinSingleRow } from './single-row.js';

/** A join type, as seen from the sides that are probed and built. */
interface Roles {
  readonly output: ProbeOutput;
  /** The build rows that are output once the probe is over. */
  readonly buildRows: 'matched' | 'unmatched' | null;
}

function rolesOf(join: Join): Roles {
  const { type, build, mark } = join;
  const buildsLeft = build === 'left';
  switch (type) {
    case 'semi':
    case 'anti': {
      const kind = type === 'semi' ? 'matched' : 'unmatched';
      return buildsLeft ? { output: { kind: 'nothing' }, buildRows: kind } : { output: { kind }, buildRows: null };
    }
    case 'mark':
      return { output: { kind: 'marked', mark: (mark as ColumnExpr).id }, buildRows: null };
    default: {
      const padUnmatched = type === 'full' || (type !== 'inner' && !buildsLeft);
      return {
        output: { kind: 'pairs', padUnmatched, atMostOne: type === 'single' },
        buildRows: outputsBuildRows(join) ? 'unmatched' : null,
      };
    }
  }
}

/** Whether a probe row with no match leaves no trace, so that it may as well be filtered out early. */
function dropsUnmatched({ output }: Roles): boolean {
  return output.kind === 'pairs' ? !output.padUnmatched : output.kind === 'matched' || output.kind === 'nothing';
}

/** Runs the build side, and returns the pipelines that probe it and then output what is left of it. */
export async function openJoin(
  executor: Executor,
  operator: JoinOperator,
  pushed: readonly PushedFilter[],
): Promise<OpenPipeline[]> {
  const { plan: join, needs } = operator;
  const roles = rolesOf(join);
  const probeSide = join.build === 'left' ? 'right' : 'left';
  const probed = operator.inputs[probeSide === 'left' ? 0 : 1];
  const probePlan = probed.plan;
  const read = needing(needs, join.conditions);
  const payload = outputColumns(join.inputs[join.build === 'left' ? 0 : 1]).filter(({ id }) => read.has(id));
  const table = await (executor.step?.keptTable(join, (owner) => build(owner, operator, roles, payload, [])) ??
    build(executor, operator, roles, payload, pushed));
  if (table.length === 0 && dropsUnmatched(roles)) return [];

  const keys = join.keys.map((key) => key[probeSide]);
  const own =
    dropsUnmatched(roles) && executor.settings.enable_bitmap_filter
      ? filtersOf(table, keys, selfJoinColumn(join), () => executor.profile.nameFilter(join))
      : [];
  const probing = await executor.open(probed, [...own, ...filtersIntoJoin(pushed, join, probeSide)]);
  const buildFlags = roles.buildRows && executor.scheduler.allocator('a join')(Uint8Array, table.length).fill(0);
  const ids = payload.map(({ id }) => id);
  for (const pipeline of probing) {
    if (join.type === 'inner' && keys.length === 0 && table.length === 1) {
      joinSingleRow(pipeline, table, payload, join.conditions);
      continue;
    }
    const key = table.chains ? undefined : plainColumn(pipeline.resolve(keys[0]));
    if (key && own.length > 0 && pipeline.requireFilter(own[0].filter, key.id)) continue;
    const resolved = keys.map((expr) => pipeline.resolve(expr));
    const conditions = join.conditions.map((expr) => pipeline.resolve(expr));
    pipeline.add({ kind: 'probe', table, keys: resolved, ids, conditions, output: roles.output, buildFlags });
  }
  if (!buildFlags) return probing;

  if (roles.output.kind === 'nothing') await executor.drain(probing, probePlan);
  const relation = relationOf([{ length: table.length, columns: table.columns }], table.layouts);
  const leftOver = new OpenPipeline({
    kind: 'relation',
    relation,
    ids,
    only: { flags: buildFlags, matched: roles.buildRows === 'matched' },
  });
  if (roles.output.kind === 'nothing') return [leftOver];
  for (const { id, type } of outputColumns(probePlan)) leftOver.alias(id, constant(null, type));
  return [...probing, leftOver];
}

async function build(
  executor: Executor,
  { plan: join, inputs }: JoinOperator,
  roles: Roles,
  payload: readonly ColumnExpr[],
  pushed: readonly PushedFilter[],
): Promise<JoinTable> {
  const [buildPlan, probePlan] = join.build === 'left' ? join.inputs : join.inputs.toReversed();
  const exprs: Expr[] = [...payload];
  const keys = join.keys.map(({ nullsMatch, [join.build]: key }) => {
    const place = exprs.findIndex((expr) => expr.kind === key.kind && exprKey(expr) === exprKey(key));
    return { nullsMatch, column: place >= 0 ? place : exprs.push(key) - 1 };
  });
  const pipelines = await executor.open(
    inputs[join.build === 'left' ? 0 : 1],
    filtersIntoJoin(pushed, join, join.build),
  );
  const { output, buildRows } = roles;
  const byKeysAlone = join.conditions.length === 0 && !buildRows;
  const existenceOnly = byKeysAlone && (output.kind === 'matched' || output.kind === 'unmatched');
  const byCode = selfJoinColumn(join) !== undefined;
  if (existenceOnly && keys.length === 1 && pipelines.length === 1) {
    const key = plainColumn(pipelines[0].resolve(exprs[keys[0].column]));
    const layout = pipelines[0].sourceLayout(key);
    if (
      key &&
      layout &&
      (byCode || !layout.dictionary) &&
      !(layout.nullable && keys[0].nullsMatch) &&
      suitsKeyBits([layout], largestEstimate(join))
    ) {
      return tableOfKeys(await collectKeyBits(executor, pipelines[0], key, layout, buildPlan));
    }
  }
  const relation = await executor.collect(pipelines, exprs, buildPlan, 'a join');
  return buildJoinTable(executor.scheduler, {
    arena: executor.scheduler.arena,
    relation,
    keys,
    byCode,
    expectedProbeRows: largestEstimate(probePlan),
    existenceOnly,
    keysOnly: byKeysAlone && join.type === 'inner' && payload.length === 0,
    padded: output.kind === 'pairs' && output.padUnmatched,
    wantsFilters: dropsUnmatched(roles) && executor.settings.enable_bitmap_filter,
  });
}

/**
 * The most rows that any node of the plan is expected to give. A pushed filter is applied to those, not to the plan's
 * output.
 */
function largestEstimate({ kind, estimatedRows = 0, inputs }: Plan): number {
  return kind === 'shared' ? estimatedRows : Math.max(estimatedRows, ...inputs.map(largestEstimate));
}
