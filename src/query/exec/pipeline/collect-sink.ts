import { isString } from '../../../core/values/types.js';
import { type Batch, sliceVector, type Vector } from '../../../core/vectors/vector.js';
import {
  type Allocate,
  concatVectors,
  gatherVector,
  plainBytes,
  vectorBytes,
} from '../../../core/vectors/vector-ops.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import { type Frame, locate } from '../../compile/frame.js';
import type { Layout } from '../../compile/layout.js';
import { Projector } from '../../compile/projector.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { type Relation, relationOf } from '../relation.js';
import { areScanned } from '../scan/segment-frames.js';
import { joinSmallBatches } from './join-batches.js';
import { COMPUTED_TEXT, type CollectSpec, type Sink, type Workspace } from './pipeline.js';

export interface Collected {
  readonly layouts: readonly Layout[];
  /** Each with the morsel it came from, so that threads' batches can be put back in order. */
  readonly batches: readonly (Batch & { readonly morsel: number })[];
}

/** A segment's dictionary goes with an export's batch if it has at most this many bytes for each row. */
const DICTIONARY_BYTES_PER_ROW = 128;

interface RowsUse {
  /** Whether whole pages are wanted, which are then worth decoding straight into the batches' memory. */
  readonly isWhole?: boolean;
  readonly isExported?: boolean;
}

/** Turns frames into batches that own their memory. */
export class Materializer {
  readonly layouts: readonly Layout[];
  private readonly readers: readonly ((frame: Frame) => Vector)[];
  private readonly workspace: Workspace;
  private readonly allocate: Allocate;
  private readonly use: RowsUse;

  constructor(exprs: readonly Expr[], workspace: Workspace, allocate: Allocate, use: RowsUse = {}) {
    const { scope } = workspace;
    this.workspace = workspace;
    this.allocate = allocate;
    this.use = use;
    this.layouts = exprs.map((expr) => scope.layoutOf(expr));
    this.readers = exprs.map((expr, i) => {
      const layout = this.layouts[i];
      if (expr.kind === 'column') return (frame) => this.readColumn(frame, expr.id, layout);
      const projector = new Projector(scope, expr);
      if (projector.allocates) return (frame) => projector.apply(frame, allocate);
      return (frame) =>
        workspace.context.memory.holding(COMPUTED_TEXT, (charge) =>
          concatVectors([projector.apply(frame, allocate, charge)], layout.type, allocate),
        );
    });
  }

  apply(frame: Frame): Batch {
    return { length: frame.count, columns: this.readers.map((read) => read(frame)) };
  }

  private readColumn(frame: Frame, id: ColumnId, layout: Layout): Vector {
    const passed = this.use.isWhole && frame.parts.length === 1 && this.readInPassing(frame, id, layout);
    if (passed) return passed;
    const { part, vector } = locate(frame, id);
    return this.copy(vector, frame.parts[part].rows, frame.count, layout);
  }

  /** Takes a column straight from the scan, through memory that the next column will use again. */
  private readInPassing(
    { count, parts: [{ columns, rows }] }: Frame,
    id: ColumnId,
    layout: Layout,
  ): Vector | undefined {
    if (!areScanned(columns)) return undefined;
    const { scratch } = this.workspace;
    const { used } = scratch;
    // Text, which can be far larger than the scratch, is decoded where it is to stay.
    const inPlace = !rows && isString(layout.type) && !layout.dictionary;
    let isPlaced = false;
    const vector = columns.pass(id, (type, length) => {
      isPlaced = inPlace;
      return inPlace ? this.allocate(type, length) : scratch.allocate(type, length);
    });
    if (isPlaced && vector?.kind === 'bytes' && vector.bytes.buffer instanceof SharedArrayBuffer)
      return sliceVector(vector, 0, count);
    const copy = vector && this.copy(vector, rows, count, layout);
    scratch.used = used;
    return copy;
  }

  private copy(vector: Vector, rows: Int32Array | null, count: number, { type, dictionary }: Layout): Vector {
    // Decodes the codes, or a few rows would keep a whole segment's dictionary alive.
    const expand =
      vector.kind === 'dictionary' &&
      !dictionary &&
      !(this.use.isExported && isString(type) && vectorBytes(vector.dictionary) <= count * DICTIONARY_BYTES_PER_ROW);
    if (rows && !expand) return gatherVector(vector, rows, count, this.allocate);
    const chosen = rows
      ? gatherVector(vector, rows, count, this.workspace.scratch.allocate)
      : sliceVector(vector, 0, count);
    return concatVectors([expand ? plainBytes(chosen) : chosen], type, this.allocate);
  }
}

export function collectSink({ exprs, purpose, limit, exported }: CollectSpec, workspace: Workspace): Sink<Collected> {
  const allocate = workspace.arena.rowAllocator(purpose);
  const isWhole = limit >= PAGE_ROWS;
  const materializer = new Materializer(exprs, workspace, allocate, { isWhole, isExported: isWhole && exported });
  const batches: (Batch & { morsel: number })[] = [];
  let wanted = limit;
  return {
    consume(frame, morsel): void {
      if (morsel !== batches.at(-1)?.morsel) wanted = limit;
      const count = Math.min(frame.count, wanted);
      wanted -= count;
      if (count > 0) batches.push({ ...materializer.apply({ count, parts: frame.parts }), morsel });
      if (wanted === 0) throw MORSEL_DONE;
    },
    finish: (taken) => joinSmallBatches({ layouts: materializer.layouts, batches }, taken, allocate),
  };
}

/** Thrown by a sink that wants no more rows from the current morsel, which a cross join can make endless. */
export const MORSEL_DONE = Symbol('morsel done');

/** Puts the threads' batches back in the order of their morsels. */
export function relationOfCollected(shares: readonly Collected[]): Relation {
  return relationOf(
    shares.flatMap(({ batches }) => batches).sort((a, b) => a.morsel - b.morsel),
    shares[0].layouts,
  );
}
