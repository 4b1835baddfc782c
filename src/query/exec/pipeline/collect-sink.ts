import { type Batch, sliceVector, type Vector } from '../../../core/vector.js';
import { type Allocate, concatVectors, gatherVector, plainBytes, vectorBytes } from '../../../core/vector-ops.js';
import { type Frame, locate } from '../../compile/frame.js';
import type { Layout } from '../../compile/layout.js';
import { Projector } from '../../compile/row-kernels.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { type Relation, relationOf } from '../relation.js';
import { joinSmallBatches } from './join-batches.js';
import type { CollectSpec, Sink, Workspace } from './pipeline.js';

export interface Collected {
  readonly layouts: readonly Layout[];
  /** Each with the morsel it came from, so that threads' batches can be put back in order. */
  readonly batches: readonly (Batch & { readonly morsel: number })[];
}

/** Turns frames into batches that own their memory. */
export class Materializer {
  readonly layouts: readonly Layout[];
  private readonly readers: readonly ((frame: Frame) => Vector)[];

  constructor(exprs: readonly Expr[], { scope, scratch }: Workspace, allocate: Allocate, ownDictionaries = false) {
    this.layouts = exprs.map((expr) => scope.layoutOf(expr));
    this.readers = exprs.map((expr, i) => {
      const { type, dictionary } = this.layouts[i];
      const copy = (vector: Vector): Vector => concatVectors([vector], type, allocate);
      if (expr.kind !== 'column') {
        const projector = new Projector(scope, expr);
        return (frame) =>
          projector.allocates ? projector.apply(frame, allocate) : copy(projector.apply(frame, allocate));
      }
      return (frame) => {
        const { vector, rows } = columnOf(frame, expr.id);
        // A dictionary that is not the whole column's would be carried along for the sake of a few rows.
        const expand =
          vector.kind === 'dictionary' &&
          !dictionary &&
          !(ownDictionaries && type.kind === 'text' && isSmallBeside(vector.dictionary, frame.count));
        if (rows && !expand) return gatherVector(vector, rows, frame.count, allocate);
        const chosen = rows
          ? gatherVector(vector, rows, frame.count, scratch.allocate)
          : sliceVector(vector, 0, frame.count);
        return copy(expand ? plainBytes(chosen) : chosen);
      };
    });
  }

  apply(frame: Frame): Batch {
    return { length: frame.count, columns: this.readers.map((read) => read(frame)) };
  }
}

/** A dictionary is cloned whenever its batch is posted, so it may cost no more than offsets in its place would. */
function isSmallBeside(dictionary: Vector, rows: number): boolean {
  return vectorBytes(dictionary) <= rows * Int32Array.BYTES_PER_ELEMENT;
}

function columnOf(frame: Frame, id: ColumnId): { vector: Vector; rows: Int32Array | null } {
  const { part, vector } = locate(frame, id);
  return { vector, rows: frame.parts[part].rows };
}

export function collectSink(
  { exprs, purpose, limit, ownDictionaries }: CollectSpec,
  workspace: Workspace,
): Sink<Collected> {
  const allocate = workspace.arena.allocator(purpose);
  const materializer = new Materializer(exprs, workspace, allocate, ownDictionaries);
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
