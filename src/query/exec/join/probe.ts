import { BitloomError } from '../../../core/errors.js';
import { BOOLEAN } from '../../../core/values/types.js';
import type { Vector } from '../../../core/vectors/vector.js';
import { callKernel, withKernelArrays } from '../../../core/wasm/arrays.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { currentMachine } from '../../../core/wasm/machine.js';
import { forRange, local, store } from '../../../core/wasm/statements.js';
import { load } from '../../../core/wasm/values.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import { type ColumnSource, columnMap, type Frame, frameOfRows, selectFrameRows } from '../../compile/frame.js';
import { layoutOfType } from '../../compile/layout.js';
import type { Loop } from '../../compile/loops/loop.js';
import { STOPPED, wordAt } from '../../compile/loops/loop-writer.js';
import { RowFilter } from '../../compile/row-filter.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { KeySearch } from '../hash/key-search.js';
import type { KeyBits } from '../key-bits.js';
import type { Consumer, Workspace } from '../pipeline/pipeline.js';
import { flaggedRows } from '../pipeline/sources.js';
import type { Step } from '../pipeline/steps.js';
import { searchedChains } from './hashed-chains.js';
import { writeKeyTest } from './integer-keys.js';
import type { JoinTable } from './join-table.js';
import { CURSOR, matchLoop } from './match-loop.js';

/** What a probe passes on. */
export type ProbeOutput =
  | { readonly kind: 'pairs'; readonly padUnmatched: boolean; readonly atMostOne: boolean }
  | { readonly kind: 'matched' | 'unmatched' | 'nothing' }
  | { readonly kind: 'marked'; readonly mark: ColumnId };

export interface ProbeSpec {
  readonly kind: 'probe';
  readonly table: JoinTable;
  /** The ids of the table's first columns. Any after them are keys that nothing else reads. */
  readonly ids: readonly ColumnId[];
  readonly keys: readonly Expr[];
  readonly conditions: readonly Expr[];
  readonly output: ProbeOutput;
  /** Set for each build row that finds a match, if the join will go on to output build rows by it. */
  readonly buildFlags: Uint8Array | null;
}

export function probeStep(spec: ProbeSpec, workspace: Workspace): Step {
  const { table, ids, keys, output } = spec;
  const { scope, scratch } = workspace;
  for (const [i, id] of ids.entries()) scope.define(id, table.layouts[i]);
  if (output.kind === 'marked') scope.define(output.mark, layoutOfType(BOOLEAN, false));
  if (table.chains || output.kind === 'marked') {
    const probe = new Probe(spec, workspace);
    return (next) => (frame) => probe.run(frame, next);
  }
  const filter = new RowFilter(scope, keys, (writer) =>
    writeKeyTest(writer, table.keyBits[0] as KeyBits, keys[0]).xor(Number(output.kind === 'unmatched')),
  );
  return (next) => (frame) => {
    const kept = filter.apply(frame, scratch.allocate);
    if (kept.count > 0) next(kept);
  };
}

/** Joins frames with a table: finds pairs by key, tests the other conditions, and then deals with the unmatched. */
class Probe {
  private readonly spec: ProbeSpec;
  private readonly workspace: Workspace;
  private readonly loop: Loop;
  private readonly search: KeySearch | undefined;
  private readonly conditions: readonly RowFilter[];
  private readonly buildColumns: ColumnSource;

  constructor(spec: ProbeSpec, workspace: Workspace) {
    const { table, ids, keys, conditions, output, buildFlags } = spec;
    const { scope } = workspace;
    if (!table.chains) throw new Error('the join table has no chains');
    this.spec = spec;
    this.workspace = workspace;
    this.conditions = conditions.map((condition) => RowFilter.of(scope, condition));
    this.buildColumns = columnMap(ids, table.columns);
    if (table.chains.kind === 'hashed')
      this.search = new KeySearch(workspace, keys, searchedChains(table, table.chains.heads, keys));
    const everyPair = output.kind === 'pairs' || conditions.length > 0;
    this.loop = matchLoop(scope, table.chains, keys, everyPair ? 'all' : buildFlags ? { flags: buildFlags } : 'first');
  }

  run(frame: Frame, next: Consumer): void {
    const { output } = this.spec;
    const { scratch, checkpoint } = this.workspace;
    const tracksProbeRows = output.kind === 'pairs' ? output.padUnmatched : output.kind !== 'nothing';
    const matched = tracksProbeRows ? scratch.allocate(Uint8Array, frame.count).fill(0) : null;
    const cursor = scratch.allocate<Int32Array>(Int32Array, CURSOR.words).fill(0, 0, CURSOR.probeRows);
    const heads = this.search?.run(frame, scratch.allocate) ?? null;
    const { used } = scratch;
    withKernelArrays(currentMachine(), (arrays) => {
      const findPairs = this.loop.bind(arrays, frame, cursor, heads);
      for (let isDone = false; !isDone; ) {
        const found = findPairs(cursor[CURSOR.row]);
        isDone = found !== STOPPED;
        this.passOnPairs(frame, cursor, isDone ? found : PAGE_ROWS, matched, next);
        scratch.used = used;
        if (!isDone) checkpoint();
      }
    });
    if (matched) this.passOnProbeRows(frame, matched, next);
  }

  private passOnPairs(
    frame: Frame,
    cursor: Int32Array,
    found: number,
    matched: Uint8Array | null,
    next: Consumer,
  ): void {
    const { output, buildFlags } = this.spec;
    const { allocate } = this.workspace.scratch;
    let probeRows = cursor.subarray(CURSOR.probeRows, CURSOR.probeRows + found);
    let buildRows = cursor.subarray(CURSOR.buildRows, CURSOR.buildRows + found);
    let count = found;
    if (count > 0 && this.conditions.length > 0) {
      // An extra part with no columns tracks which probe rows survive the filters.
      const { parts } = this.pairFrame(frame, probeRows, buildRows, count);
      const kept = RowFilter.applyAll(
        this.conditions,
        { count, parts: [...parts, ...frameOfRows(count, probeRows).parts] },
        allocate,
      );
      count = kept.count;
      [buildRows, probeRows] = kept.parts.slice(-2).map(({ rows }) => rows as Int32Array);
    }
    if (count === 0) return;
    if (buildFlags) callKernel(setFlags, buildFlags, buildRows, count);
    if (matched && callKernel(setFlags, matched, probeRows, count) && output.kind === 'pairs' && output.atMostOne) {
      throw new BitloomError('data', 'a subquery used as a value returned more than one row', { sqlState: '21000' });
    }
    if (output.kind === 'pairs') next(this.pairFrame(frame, probeRows, buildRows, count));
  }

  private passOnProbeRows(frame: Frame, matched: Uint8Array, next: Consumer): void {
    const { output, table } = this.spec;
    const { allocate } = this.workspace.scratch;
    if (output.kind === 'marked') {
      const marks: Vector = { kind: 'number', length: frame.count, nulls: null, values: matched };
      next({ count: frame.count, parts: [...frame.parts, { columns: new Map([[output.mark, marks]]), rows: null }] });
      return;
    }
    const rows = allocate(Int32Array, frame.count);
    const count = flaggedRows(matched, output.kind === 'matched' ? 1 : 0, rows);
    if (count === 0) return;
    if (output.kind === 'pairs')
      next(this.pairFrame(frame, rows, allocate(Int32Array, count).fill(table.length), count));
    else next(selectFrameRows(frame, rows, count, allocate));
  }

  private pairFrame(frame: Frame, probeRows: Int32Array, buildRows: Int32Array, count: number): Frame {
    const eachRowOnce = count === frame.count && !this.spec.table.chains?.next;
    const { parts } = eachRowOnce ? frame : selectFrameRows(frame, probeRows, count, this.workspace.scratch.allocate);
    return { count, parts: [...parts, { columns: this.buildColumns, rows: buildRows }] };
  }
}

/** Flags the rows, and returns whether any was flagged already. The flags must lie in the kernels' memory. */
const setFlags = new Kernel('setFlags', ['i32', 'i32', 'i32'], 'i32', (flags, rows, count) => {
  const repeated = local(0);
  forRange(0, count, 1, (i) => {
    const flag = local(flags.add(load.i32(wordAt(rows, i))));
    repeated.set(repeated.or(load.u8(flag)));
    store.u8(flag, 1);
  });
  return repeated;
});
