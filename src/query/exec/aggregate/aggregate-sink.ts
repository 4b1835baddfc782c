import type { SqlType } from '../../../core/types.js';
import { type Frame, keepRows } from '../../compile/frame.js';
import { Kernel } from '../../compile/kernel.js';
import type { Source } from '../../compile/operand.js';
import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import type { AggregateCall } from '../../logical/plan.js';
import type { Sink, Workspace } from '../pipeline/pipeline.js';
import { type GroupFormat, groupFormat } from './group-format.js';
import { groupingLoop, type Loop, totalsLoop } from './group-loops.js';
import { GroupTable, type PartialGroups } from './group-table.js';
import { writeDeal } from './write-grouping.js';
import { initialFields } from './write-states.js';

export interface AggregateSpec {
  readonly kind: 'aggregate';
  readonly keys: readonly Expr[];
  readonly calls: readonly AggregateCall[];
  /** No more rows than this can arrive. */
  readonly maxRows: number;
  readonly expectedGroups: number;
}

export function resultTypes({ keys, calls }: AggregateSpec): SqlType[] {
  return [...keys, ...calls.map(({ column }) => column)].map(({ type }) => type);
}

/** Clearing a slot costs so much less than hashing a row that a table may have this many for each. */
const DIRECT_SLOTS_PER_ROW = 16;
const ALWAYS_DIRECT_SLOTS = 1 << 16;
/** The share of the memory limit that all threads' direct slots may take. */
const DIRECT_MEMORY_SHARE = 1 / 4;

/**
 * With few groups, row after row updates the same records, and each waits for the last one's stores. Given
 * several states it is quicker to deal the rows out by group first, and total each group in variables.
 */
const MAX_DEALT_SLOTS = 16;
const MIN_DEALT_STATES = 3;
const MIN_DEALT_ROWS = 2048;

export class AggregateSink implements Sink<PartialGroups> {
  private readonly workspace: Omit<Workspace, 'checkpoint'>;
  private readonly format: GroupFormat;
  readonly table: GroupTable;
  private readonly plain: Loop;
  private readonly weighted: Loop;
  private readonly dealing: { readonly deal: Kernel; readonly totals: Loop } | undefined;

  constructor(
    { keys, calls, maxRows, expectedGroups }: AggregateSpec,
    workspace: Omit<Workspace, 'checkpoint'>,
    expectedRows: number,
  ) {
    const { scope, arena, context } = workspace;
    const { limit, threads } = context.memory.shared;
    const affordable = (limit * DIRECT_MEMORY_SHARE) / threads / Int32Array.BYTES_PER_ELEMENT;
    const worthwhile = ALWAYS_DIRECT_SLOTS + DIRECT_SLOTS_PER_ROW * Math.min(expectedRows, maxRows);
    const format = groupFormat(scope, keys, calls, {
      maxRows,
      maxDirectSlots: Math.min(worthwhile, affordable, 2 ** 30),
    });
    this.workspace = workspace;
    this.format = format;
    this.table = new GroupTable(format, arena);
    // Records cost nothing until they are used, and a table that starts large enough is never copied.
    if (format.directSlots)
      this.table.reserve(Math.ceil(Math.min(expectedGroups, maxRows, affordable / 8 / format.stride)));
    if (keys.length === 0) this.addOnlyGroup();

    const totals = (weight: Source): Loop => totalsLoop(scope, format.states, weight, workspace.scratch.allocate);
    const grouping = (weight: Source): Loop =>
      groupingLoop(scope, this.table, keys, weight, workspace.scratch.allocate);
    [this.plain, this.weighted] = ['1', 'weights[i]'].map(keys.length === 0 ? totals : grouping);
    const hasFewSlots = format.directSlots > 1 && format.directSlots <= MAX_DEALT_SLOTS;
    if (!hasFewSlots || format.states.length < MIN_DEALT_STATES || keys.some(isVolatile)) return;
    const deal = new Kernel(scope, keys, ['dealRows', 'out', 'ends'], (writer) => writeDeal(writer, keys));
    this.dealing = { deal, totals: totals('1') };
  }

  consume(frame: Frame): void {
    const { table, dealing } = this;
    if (frame.weights) this.weighted.run(frame, table, frame.weights);
    else if (dealing && frame.count >= MIN_DEALT_ROWS) this.dealOut(frame, dealing.deal, dealing.totals);
    else this.plain.run(frame, table);
  }

  finish(): PartialGroups {
    return this.table.finish();
  }

  /** With no keys there is one group, even if no row arrives. */
  private addOnlyGroup(): void {
    const { table, format } = this;
    table.reserve(1);
    table.records.set(format.states.flatMap(initialFields));
    table.hashes[0] = 0;
    table.slots[0] = 1;
    table.size = 1;
  }

  private dealOut(frame: Frame, deal: Kernel, totals: Loop): void {
    const { table, format } = this;
    const { allocate } = this.workspace.scratch;
    const rows = allocate(Int32Array, format.directSlots * frame.count);
    const ends = allocate(Int32Array, format.directSlots);
    for (let slot = 0; slot < ends.length; slot++) ends[slot] = slot * frame.count;
    deal.run(frame, rows, ends);
    const dealt = (start: number, end: number): Frame =>
      keepRows(frame, rows.subarray(start, end), end - start, allocate);
    for (const [slot, end] of ends.entries()) {
      let start = slot * frame.count;
      // A group's first row goes the usual way, which makes its record.
      if (start < end && table.slots[slot] === 0) this.plain.run(dealt(start, ++start), table);
      table.current = (table.slots[slot] - 1) * format.stride;
      if (start < end) totals.run(dealt(start, end), table);
    }
  }
}
