import { dottedName } from '../../core/names.js';
import { viewSegment } from '../../table/read/segment-view.js';
import type { Expr } from '../expr/expr.js';
import { printExpr } from '../expr/print.js';
import { allOf } from '../expr/trees.js';
import { operandsOf } from '../logical/aggregate-calls.js';
import { outputColumns } from '../logical/columns.js';
import type { Aggregate, AggregateCall, Join, Plan, SortKey, WindowCall, WindowFrame } from '../logical/plan.js';
import type { FilterPass, IndexAggregateOperator, Operator, ScanOperator } from '../physical/operators.js';
import { AccessPath } from './access/access-path.js';
import { type AccessNode, explainAccess } from './access/explain.js';
import type { Execution } from './execute.js';
import { filesSpec, runCount } from './files/file-source.js';
import { indexLookups } from './join/join-filter.js';
import type { PlanDescription, PlanNode } from './plan-description.js';
import type { ScanRecord } from './query-profile.js';
import { createScanProfile } from './scan/scan-profile.js';

export interface ExplainOptions {
  /** The execution has run, with `analyze` set. */
  readonly analyze: boolean;
  readonly verbose: boolean;
  readonly costs: boolean;
  readonly timing: boolean;
  readonly summary: boolean;
}

export function describePlan(execution: Execution, options: ExplainOptions): PlanDescription {
  const root = new Explainer(execution, options).describe(execution.plan);
  if (!options.analyze || !options.summary) return { root };
  return { root, counters: execution.stats, milliseconds: options.timing ? execution.profile.elapsed : undefined };
}

const JOIN_TITLES: Readonly<Record<Join['type'], string>> = {
  inner: 'Join',
  left: 'Left Join',
  full: 'Full Join',
  semi: 'Semi Join',
  anti: 'Anti Join',
  mark: 'Mark Join',
  single: 'Single Join',
};

class Explainer {
  private readonly execution: Execution;
  private readonly options: ExplainOptions;
  private readonly sharedShown = new Set<number>();
  private readonly passesShown: FilterPass[] = [];

  constructor(execution: Execution, options: ExplainOptions) {
    this.execution = execution;
    this.options = options;
  }

  describe(operator: Operator): PlanNode {
    const { plan } = operator;
    const {
      title,
      details = [],
      children = operator.inputs.map((input) => this.describe(input)),
    } = this.describeOwn(operator);
    const output = this.options.verbose ? list('Output', outputColumns(plan).map(printExpr)) : [];
    const bytes = this.execution.profile.nodes.get(plan)?.spilledBytes;
    const spilled = bytes === undefined || operator.kind === 'fetch' ? [] : [`Spilled: ${Math.ceil(bytes / 1024)} kB`];
    return { title, ...this.figures(plan), details: [...output, ...details, ...spilled], children };
  }

  private figures(plan: Plan): Partial<PlanNode> {
    const { costs, analyze, timing } = this.options;
    const estimatedRows = costs && plan.estimatedRows !== undefined ? Math.round(plan.estimatedRows) : undefined;
    if (!analyze) return { estimatedRows };
    const record = this.execution.profile.nodes.get(plan);
    if (record?.finishedAt === undefined) return { estimatedRows, actualRows: null };
    const milliseconds = timing ? record.finishedAt - record.startedAt : undefined;
    return { estimatedRows, actualRows: record.rows, milliseconds };
  }

  private describeOwn(operator: Operator): Pick<PlanNode, 'title'> & Partial<PlanNode> {
    const { kind, plan } = operator;
    switch (kind) {
      case 'scan':
        return this.describeScan(operator);
      case 'indexAggregate':
        return this.describeIndexAggregate(operator);
      case 'fetch': {
        const names = operator.fetched.map(({ source }) => source.name);
        return { title: `Late Fetch on ${dottedName(operator.table.schema)}`, details: list('Columns', names) };
      }
      case 'stored':
        return { title: 'Spilled Rows' };
      case 'values':
        return { title: 'Values' };
      case 'files': {
        const { files, columns } = filesSpec(operator);
        const names = columns.map(({ column }) => column.name);
        const share = `Parts Read: ${runCount(files.parts)} of ${runCount(operator.plan.files.parts)}`;
        return { title: `File Scan on ${files.label}`, details: [...list('Columns', names), share] };
      }
      case 'series':
        return { title: 'Series' };
      case 'filter':
        return { title: 'Filter', details: condition('Filter', plan.filters) };
      case 'project':
        return {
          title: 'Project',
          details: list(
            'Computes',
            operator.outputs.filter(({ expr }) => expr.kind !== 'column').map(({ expr }) => printExpr(expr)),
          ),
        };
      case 'aggregate':
        return { title: 'Aggregate', details: describeGrouping(plan) };
      case 'join':
        return this.describeJoin(plan);
      case 'sort':
        return {
          title: plan.top === undefined ? 'Sort' : `Top ${plan.top}`,
          details: list('Sort Key', plan.keys.map(printSortKey)),
        };
      case 'window':
        return {
          title: `Window ${plan.name}(${plan.args.map(printExpr).join(', ')})`,
          details: [
            ...list('Partition Key', plan.partition.map(printExpr)),
            ...list('Sort Key', plan.order.map(printSortKey)),
            ...list('Frame', plan.frame ? [printFrame(plan.frame, plan)] : []),
            ...list(
              'Options',
              Object.entries(plan.options ?? {}).map(([name, value]) => `${name} = ${JSON.stringify(value)}`),
            ),
          ],
        };
      case 'expand':
        return { title: 'Expand', details: list(plan.element ? 'Elements' : 'Copies', [printExpr(plan.over)]) };
      case 'limit':
        return { title: `Limit ${plan.count ?? 'ALL'}${plan.offset > 0 ? ` Offset ${plan.offset}` : ''}` };
      case 'union':
        return { title: 'Union All' };
      case 'recursive':
        return { title: plan.distinct ? 'Recursive Union' : 'Recursive Union All' };
      case 'previous':
        return { title: 'Previous Rows' };
      case 'shared': {
        const title = `Shared Result ${plan.id}`;
        const shownBefore = this.sharedShown.has(plan.id);
        this.sharedShown.add(plan.id);
        return shownBefore ? { title, children: [] } : { title };
      }
    }
  }

  private describeIndexAggregate({ plan, pass, inputs: [input] }: IndexAggregateOperator): PlanNode {
    const { nodes } = this.execution.profile;
    const isFirst = !this.passesShown.includes(pass);
    if (isFirst && pass.readers > 1) this.passesShown.push(pass);
    const segments = Object.entries(nodes.get(plan)?.segments ?? {}).filter(([, count]) => count > 0);
    const details = [
      ...describeGrouping(plan),
      ...(pass.readers > 1 ? [`Shared Filter: ${this.passesShown.indexOf(pass) + 1}`] : []),
      ...list(
        'Segments',
        segments.map((entry) => entry.join('=')),
        ' ',
      ),
    ];
    // A later reader of the pass shows a scan only if it had to run one.
    const children = isFirst || nodes.has(input.plan) ? [this.describe(input)] : [];
    return { title: 'Index Aggregate', details, children };
  }

  private describeJoin(join: Join): Omit<PlanNode, 'children'> {
    const keys = join.keys.map(
      ({ left, right, nullsMatch }) =>
        `${printExpr(left)} ${nullsMatch ? 'IS NOT DISTINCT FROM' : '='} ${printExpr(right)}`,
    );
    const details = [
      ...list('Hash Cond', keys, ' AND '),
      ...condition('Join Filter', join.conditions),
      `Build Side: ${join.build === 'left' ? 'first' : 'second'} input`,
      ...list('Builds Bitmap Filter', this.execution.profile.filters.get(join) ?? []),
    ];
    return { title: `${keys.length > 0 ? 'Hash' : 'Nested Loop'} ${JOIN_TITLES[join.type]}`, details };
  }

  private describeScan(scan: ScanOperator): PlanNode {
    const { plan, columns, filters } = scan;
    const { table } = plan;
    const record = this.execution.profile.scans.get(plan) ?? this.planScan(scan);
    const { profile, joinFilters, dictionaries } = record;
    const coded = this.options.verbose ? columns.filter((_, place) => dictionaries?.[place]) : [];
    const { details, tree } = explainAccess(
      { columns, filters, joinFilters: indexLookups(joinFilters) },
      table.schema,
      profile.access,
    );
    const ran = this.execution.profile.scans.has(plan);
    const indexOnly = ran && tree !== null && profile.access.rowsRead === 0;
    const removed =
      profile.access.removedByFilter > 0
        ? [`Rows Removed by ${tree ? 'Recheck' : 'Filter'}: ${profile.access.removedByFilter}`]
        : [];
    return {
      title: `${tree ? 'Bitmap Table Scan' : 'Table Scan'} on ${dottedName(table.schema)}`,
      details: [
        ...details,
        ...removed,
        ...describeJoinFilters(record),
        ...list(
          'Table-wide Dictionaries',
          coded.map(({ column }) => column.name),
        ),
        ...(indexOnly ? ['Index Only: no column data was read'] : []),
      ],
      children: tree ? [this.describeAccess(tree, ran)] : [],
    };
  }

  /** For a scan that has not run: what it would do, with no join filters. */
  private planScan({ plan: { table }, columns, filters }: ScanOperator): ScanRecord {
    const { pool, settings } = this.execution.options;
    const profile = createScanProfile(true, 0);
    const access = new AccessPath({ columns, filters }, settings, profile.access);
    for (const entry of table.segments) access.plan(viewSegment(pool.context, entry, table.schema));
    return { profile, joinFilters: [] };
  }

  private describeAccess({ title, rows, removed, details, children }: AccessNode, ran: boolean): PlanNode {
    const estimatedRows = this.options.costs ? Math.round(rows) : undefined;
    const figures = ran ? { actualRows: rows, removedRows: removed } : { estimatedRows };
    return { title, ...figures, details, children: children.map((child) => this.describeAccess(child, ran)) };
  }
}

function describeGrouping({ keys, calls }: Aggregate): string[] {
  const printed = keys.map(({ expr }) => printExpr(expr));
  return [...list('Group Key', printed), ...list('Aggregates', calls.map(printCall))];
}

function describeJoinFilters({ profile, joinFilters }: ScanRecord): string[] {
  let lookups = 0;
  return joinFilters.map(({ filter, columns, lookup }, i) => {
    const onIndex = lookup ? profile.access.joinFilters[lookups++] : undefined;
    const { tested, removed, dropped } = profile.joinFilters[i];
    const uses = [
      ...(onIndex?.segments ? [`on the index, removed ${onIndex.rows}`] : []),
      ...(tested > 0 ? [`in the scan, removed ${removed} of ${tested}`] : []),
      ...(dropped ? ['then dropped as useless'] : []),
    ];
    return `Probes Bitmap Filter: ${filter.name} (${filter.kind}) on ${columns.map(printExpr).join(', ')}: ${uses.join('; ') || 'no row reached it'}`;
  });
}

function list(label: string, items: readonly string[], separator = ', '): string[] {
  return items.length > 0 ? [`${label}: ${items.join(separator)}`] : [];
}

function condition(label: string, terms: readonly Expr[]): string[] {
  return terms.length > 0 ? [`${label}: ${printExpr(allOf(terms))}`] : [];
}

function printCall(call: AggregateCall): string {
  const operands = [...operandsOf(call).map(printExpr), ...(call.fraction === undefined ? [] : [call.fraction])];
  return `${call.name}(${operands.join(', ') || '*'})`;
}

function printSortKey({ expr, descending, nullsFirst }: SortKey): string {
  const nulls = nullsFirst === descending ? '' : ` NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`;
  return `${printExpr(expr)}${descending ? ' DESC' : ''}${nulls}`;
}

function printFrame({ unit, start, end }: WindowFrame, { limits = [] }: WindowCall): string {
  const print = (offset: number, limit: number): string => {
    if (unit === 'range' && Math.abs(offset) === 1) return printExpr(limits[limit][1]);
    const distance = Number.isFinite(offset) ? Math.abs(offset) : 'UNBOUNDED';
    return offset === 0 ? 'CURRENT ROW' : `${distance} ${offset < 0 ? 'PRECEDING' : 'FOLLOWING'}`;
  };
  return `${unit.toUpperCase()} BETWEEN ${print(start, 0)} AND ${print(end, limits.length - 1)}`;
}
