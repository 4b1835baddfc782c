import type { SqlType } from '../../../core/values/types.js';
import { filled } from '../../../core/wasm/arrays.js';
import { store } from '../../../core/wasm/statements.js';
import { constant, type I32, load } from '../../../core/wasm/values.js';
import { type Frame, frameOfRows } from '../../compile/frame.js';
import { Loop } from '../../compile/loops/loop.js';
import { type LoopWriter, wordAt } from '../../compile/loops/loop-writer.js';
import { isAllInLoop } from '../../compile/placement.js';
import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { mapOperands, operandsOf } from '../../logical/aggregate-calls.js';
import type { AggregateCall, Computed } from '../../logical/plan.js';
import { KeySearch } from '../hash/key-search.js';
import type { Consumer, Sink, Workspace } from '../pipeline/pipeline.js';
import { computeStep } from '../pipeline/steps.js';
import { searchedGroups, writeDirectSearch } from './find-groups.js';
import { groupFormat, holdsBytes, type State } from './group-format.js';
import { GroupTable, type PartialGroups } from './group-table.js';
import { forEachPrefetched } from './prefetch-records.js';
import { type Fields, fieldsAt, withFieldsInVariables } from './record-fields.js';
import { writeBytesOffer, writeUpdates } from './write-states.js';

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

/**
 * A direct table, which has a slot for every possible key, may have this many slots for each input row. Clearing a slot
 * costs far less than hashing a row.
 */
const DIRECT_SLOTS_PER_ROW = 16;
const ALWAYS_DIRECT_SLOTS = 1 << 16;
/** The share of the memory limit that all threads' direct slots may take. */
const DIRECT_MEMORY_SHARE = 1 / 4;
const MAX_DIRECT_SLOTS = 1 << 26;
/** Rows in no order miss the cache in a larger direct table, so their groups are listed first, and then prefetched. */
const MAX_CACHED_SLOTS = 1 << 14;
/** More states than this are updated by several loops, which keeps each loop small enough to compile quickly. */
const STATES_PER_LOOP = 8;

type Resources = Omit<Workspace, 'checkpoint'>;

export class AggregateSink implements Sink<PartialGroups> {
  readonly table: GroupTable;
  readonly consume: Consumer;
  private readonly workspace: Resources;
  private readonly keys: readonly Expr[];
  /** Lists each row's group, unless the loops that update the groups find them. */
  private readonly listGroups: ((frame: Frame) => Int32Array) | undefined;
  private readonly updates: { readonly plain: Loop[]; readonly weighted: Loop[] };
  private readonly offers: readonly Loop[];

  constructor(spec: AggregateSpec, workspace: Resources, expectedRows: number) {
    const { scope, arena, context } = workspace;
    const { maxRows, expectedGroups } = spec;
    // Several loops may read a key or an argument, so what is costly or volatile is computed once, beforehand.
    const computed: Computed[] = [];
    const held = (expr: Expr): Expr => {
      if (isAllInLoop(scope, expr)) return expr;
      const known = computed.find((each) => !isVolatile(expr) && exprKey(each.expr) === exprKey(expr));
      return (known ?? computed[computed.push({ column: scope.newColumn(expr), expr }) - 1]).column;
    };
    const keys = spec.keys.map(held);
    const calls = spec.calls.map((call) => mapOperands(call, held));
    const { limit, threads } = context.memory.shared;
    const affordable = (limit * DIRECT_MEMORY_SHARE) / threads / Int32Array.BYTES_PER_ELEMENT;
    const worthwhile = ALWAYS_DIRECT_SLOTS + DIRECT_SLOTS_PER_ROW * Math.min(expectedRows, maxRows);
    const maxDirectSlots = Math.min(worthwhile, affordable, MAX_DIRECT_SLOTS);
    const format = groupFormat(scope, keys, calls, { maxRows, maxDirectSlots });
    this.workspace = workspace;
    this.keys = keys;
    this.table = new GroupTable(format, arena);
    // Untouched records take no real memory, and a table that starts large enough is never copied.
    if (format.directSlots)
      this.table.reserve(Math.ceil(Math.min(expectedGroups, maxRows, affordable / format.stride)));
    this.listGroups = this.groupLister();
    const numbers = format.states.filter((state) => !holdsBytes(state));
    this.updates = { plain: this.updateLoops(numbers, false), weighted: this.updateLoops(numbers, true) };
    this.offers = format.states.filter(holdsBytes).map((state) => this.offerLoop(state));
    const add: Consumer = (frame) => this.add(frame);
    this.consume = computed.length > 0 ? computeStep(computed, workspace)(add) : add;
    if (keys.length === 0) this.addOnlyGroup();
  }

  finish(): PartialGroups {
    return this.table.finish();
  }

  /** Each row's group, which is added if it is new. Null if there are no keys, or the updates find the groups themselves. */
  findGroups(frame: Frame): Int32Array | null {
    if (this.table.format.directSlots) this.table.reserve(frame.count);
    return this.listGroups?.(frame) ?? null;
  }

  private add(frame: Frame): void {
    const { table, updates } = this;
    const groups = this.findGroups(frame);
    for (const loop of frame.weights ? updates.weighted : updates.plain) loop.run(frame, groups, frame.weights ?? null);
    for (const loop of this.offers) table.withRoomForBytes(() => loop.run(frame, groups));
  }

  /** With no keys there is one group, even if no row arrives. */
  private addOnlyGroup(): void {
    this.table.reserve(1);
    const write = (writer: LoopWriter): void => void writeDirectSearch(writer, this.table, []);
    new Loop('addOnlyGroup', this.workspace.scope, [], write).run(frameOfRows(1));
  }

  /** A hashed table is searched for a whole frame first. So is a direct one, if it is large or several loops need the groups. */
  private groupLister(): AggregateSink['listGroups'] {
    const { table, keys, workspace } = this;
    const { allocate } = workspace.scratch;
    const { directSlots, states } = table.format;
    if (!directSlots) {
      const search = new KeySearch(workspace, keys, searchedGroups(table, keys));
      return (frame) => search.run(frame, allocate);
    }
    const needsOneLoop = states.length > 0 && states.length <= STATES_PER_LOOP && !states.some(holdsBytes);
    if (keys.length === 0 || (needsOneLoop && directSlots <= MAX_CACHED_SLOTS)) return undefined;
    const lister = new Loop('listGroups', workspace.scope, keys, (writer, out) =>
      writer.forEachRow((row) => store.i32(wordAt(out, row), writeDirectSearch(writer, table, keys))),
    );
    return (frame) => {
      const groups = allocate<Int32Array>(Int32Array, frame.count);
      lister.run(frame, filled(groups));
      return groups;
    };
  }

  private updateLoops(all: readonly State[], isWeighted: boolean): Loop[] {
    return Array.from({ length: Math.ceil(all.length / STATES_PER_LOOP) }, (_, i) => {
      const states = all.slice(i * STATES_PER_LOOP, (i + 1) * STATES_PER_LOOP);
      const exprs = [...(this.listGroups ? [] : this.keys), ...states.flatMap(operandsOf)];
      return new Loop('updateGroups', this.workspace.scope, exprs, (writer, groups, weights) => {
        const forEachRow = (fieldsOfRow: () => Fields): void => {
          const update = (row: I32): void => {
            const weight = isWeighted ? load.i32AsI64(wordAt(weights, row)) : constant('i64', 1);
            writeUpdates(writer, states, fieldsOfRow, weight);
          };
          if (this.listGroups) forEachPrefetched(writer, this.table, groups, states, update);
          else writer.forEachRow(update);
        };
        if (this.keys.length > 0) forEachRow(() => fieldsAt(this.writeRecord(writer, groups)));
        else withFieldsInVariables(this.writeRecord(writer, groups), (fields) => forEachRow(() => fields));
      });
    });
  }

  private offerLoop(state: State): Loop {
    return new Loop('offerBytes', this.workspace.scope, [state.argument as Expr], (writer, groups) =>
      writer.forEachRow(() =>
        writeBytesOffer(writer, state, this.table.viewFor(writer), this.writeRecord(writer, groups)),
      ),
    );
  }

  /** The address of the current row's record. */
  private writeRecord(writer: LoopWriter, groups: I32): I32 {
    const { table, keys } = this;
    if (keys.length === 0) return writer.array(() => table.records);
    const group = this.listGroups ? load.i32(wordAt(groups, writer.row)) : writeDirectSearch(writer, table, keys);
    return table.viewFor(writer).recordOf(group);
  }
}
