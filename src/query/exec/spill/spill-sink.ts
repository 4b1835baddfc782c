import { sum } from '../../../core/sum.js';
import { appendTo, type SpillFile } from '../../../core/system/spill-file.js';
import type { SqlType } from '../../../core/values/types.js';
import type { Batch, NumberArray, Vector } from '../../../core/vectors/vector.js';
import { concatBatches, expandDictionary, gatherBatch, vectorBytes } from '../../../core/vectors/vector-ops.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import type { Frame } from '../../compile/frame.js';
import { type Layout, layoutOfType } from '../../compile/layout.js';
import type { Expr } from '../../expr/expr.js';
import { Scratch } from '../memory/scratch.js';
import { Materializer } from '../pipeline/collect-sink.js';
import type { Sink, Workspace } from '../pipeline/pipeline.js';
import { arraysOf, encodePiece, type PlainVector, pieceBytes, type SpilledPiece } from './piece.js';
import { type Routing, routerOf } from './routing.js';
import { chunkBytes } from './spilled-rows.js';

export interface SpillSpec {
  readonly kind: 'spill';
  readonly exprs: readonly Expr[];
  readonly file: SpillFile;
  /** Chooses each row's part. With no routing, all rows go to one part, in order. */
  readonly routing: Routing | undefined;
}

export interface WrittenPiece extends SpilledPiece {
  readonly part: number;
  /** So that threads' pieces can be put back in order. */
  readonly morsel: number;
}

export interface SpillOutput {
  readonly layouts: readonly Layout[];
  readonly pieces: readonly WrittenPiece[];
}

/** Writes rows to a temporary file. A morsel's small frames are held and written together, which keeps pieces few. */
export class SpillSink implements Sink<SpillOutput> {
  private readonly spec: SpillSpec;
  private readonly workspace: Workspace;
  /** For the held rows, which outlive a frame and so cannot lie in the pipeline's scratch. */
  private readonly memory: Scratch;
  private readonly materializer: Materializer;
  private readonly types: readonly SqlType[];
  private readonly layouts: readonly Layout[];
  private readonly route: ReturnType<typeof routerOf> | undefined;
  private readonly chunkBytes: number;
  private readonly pieces: WrittenPiece[] = [];
  private held = { morsel: 0, batches: [] as Batch[], rows: 0, bytes: 0 };

  constructor(spec: SpillSpec, workspace: Workspace) {
    this.spec = spec;
    this.workspace = workspace;
    this.memory = new Scratch(workspace.context);
    this.materializer = new Materializer(spec.exprs, workspace, this.memory.allocate);
    this.types = spec.exprs.map(({ type }) => type);
    this.layouts = this.materializer.layouts.map((layout) =>
      layout.dictionary ? layoutOfType(layout.type, layout.nullable) : layout,
    );
    this.route = spec.routing && routerOf(spec.routing, this.layouts);
    this.chunkBytes = chunkBytes(workspace.context.memory.limit);
  }

  consume(frame: Frame, morsel: number): void {
    if (morsel !== this.held.morsel || this.held.rows + frame.count > PAGE_ROWS) this.flush();
    const { held } = this;
    const columns = this.materializer.apply(frame).columns.map((vector) => this.plain(vector));
    held.morsel = morsel;
    held.batches.push({ length: frame.count, columns });
    held.rows += frame.count;
    held.bytes += sum(columns, vectorBytes);
    if (held.bytes > this.chunkBytes) this.flush();
  }

  finish(): SpillOutput {
    this.flush();
    return { layouts: this.layouts, pieces: this.pieces };
  }

  close(): void {
    this.memory.release();
  }

  private plain(vector: Vector): PlainVector {
    return vector.kind === 'dictionary' ? expandDictionary(vector, this.memory.allocate) : vector;
  }

  private flush(): void {
    const { batches, rows, morsel } = this.held;
    if (rows === 0) return;
    const { scratch } = this.workspace;
    const { used, allocate } = scratch;
    const batch = batches.length > 1 ? concatBatches(batches, this.types, allocate) : batches[0];
    const route = this.route?.(batch, allocate);
    const { columns } = route ? gatherBatch(batch, route.rows, rows, allocate) : batch;
    this.write(columns as PlainVector[], route?.ends ?? Int32Array.of(rows));
    this.held = { morsel, batches: [], rows: 0, bytes: 0 };
    this.memory.used = 0;
    scratch.used = used;
  }

  private write(columns: readonly PlainVector[], ends: Int32Array): void {
    const { rows, bytes, morsel } = this.held;
    const mostRows = Math.ceil(rows * Math.min(1, this.chunkBytes / bytes));
    const cuts: { part: number; length: number; arrays: NumberArray[]; size: number }[] = [];
    for (let part = 0, start = 0; part < ends.length; part++) {
      for (let length = 0; start < ends[part]; start += length) {
        length = Math.min(mostRows, ends[part] - start);
        const arrays = arraysOf(columns, start, start + length);
        cuts.push({ part, length, arrays, size: pieceBytes(arrays) });
      }
    }
    const encoded = this.memory.allocate<Uint8Array>(
      Uint8Array,
      sum(cuts, ({ size }) => size),
    );
    let at = 0;
    for (const { arrays, size } of cuts) {
      encodePiece(arrays, encoded.subarray(at, at + size));
      at += size;
    }
    let position = appendTo(this.spec.file, encoded);
    for (const { part, length, size } of cuts) {
      this.pieces.push({ position, bytes: size, length, part, morsel });
      position += size;
    }
  }
}
