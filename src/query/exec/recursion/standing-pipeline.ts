import { type Supervisor, supervised } from '../../../core/threads/work-meter.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { copyVector, plainBytes } from '../../../core/vectors/vector-ops.js';
import { columnMap, frameOf } from '../../compile/frame.js';
import { tabulatingScope } from '../../compile/tabulate.js';
import type { Expr } from '../../expr/expr.js';
import type { Executor } from '../executor.js';
import { Arenas } from '../memory/arena.js';
import { Scratch } from '../memory/scratch.js';
import { Materializer } from '../pipeline/collect-sink.js';
import type { OpenPipeline } from '../pipeline/open-pipeline.js';
import type { Consumer, NodeId, RelationSpec } from '../pipeline/pipeline.js';
import { createStep } from '../pipeline/steps.js';
import { relationBytes, relationOf } from '../relation.js';
import { RECURSIVE_ROWS } from './added-rows.js';

/** Thrown when a step on the caller's thread turns out slow or large, so that an ordinary pipeline runs it. */
export const TOO_MUCH = Symbol('too much');
/** The rows that one step gives here are outside the memory limit. */
const MAX_BYTES = 1 << 20;

/** Watches a step that runs on the caller's thread. */
export function stepSupervisor({ scheduler: { slice, pool } }: Executor): Supervisor {
  return {
    checkpoint(): void {
      if (slice.overrun) throw TOO_MUCH;
    },
    requireRoom: (bytes) => pool.context.memory.holding(RECURSIVE_ROWS, (charge) => charge(bytes)),
  };
}

/** A pipeline whose loops are written once, and then given one small step's rows after another. */
export class StandingPipeline {
  private readonly owner: Executor;
  private readonly ids: RelationSpec['ids'];
  private readonly scratch: Scratch;
  private readonly supervisor: Supervisor;
  private readonly consume: Consumer;
  private readonly rowsByNode = new Map<NodeId, number>();
  private output: Batch[] = [];
  private outputBytes = 0;

  /** The pipeline reads a relation, whose layouts must hold for all the rows to come. */
  constructor(pipeline: OpenPipeline, exprs: readonly Expr[], owner: Executor) {
    const { context } = owner.scheduler.pool;
    const { ids, relation } = pipeline.source as RelationSpec;
    this.owner = owner;
    this.ids = ids;
    this.scratch = new Scratch(context);
    this.supervisor = stepSupervisor(owner);
    const scope = tabulatingScope(0);
    for (const [place, id] of ids.entries()) scope.define(id, relation.layouts[place]);
    const arena = context.local(Arenas).get(owner.scheduler.arena);
    const workspace = { context, scope, arena, scratch: this.scratch, checkpoint: this.supervisor.checkpoint };
    const steps = pipeline.steps.map((spec) => createStep(spec, workspace, this.rowsByNode));
    const resolved = exprs.map((expr) => pipeline.resolve(expr));
    const materializer = new Materializer(resolved, workspace, this.scratch.allocate);
    this.consume = steps.reduceRight<Consumer>(
      (next, step) => step(next),
      (frame) => this.collect(materializer.apply(frame)),
    );
  }

  /** The rows that follow from these, or undefined if they are too much for it. */
  run(batches: readonly Batch[]): Batch[] | undefined {
    this.output = [];
    this.outputBytes = 0;
    try {
      supervised(this.supervisor, () => {
        for (const { length, columns } of batches) this.consume(frameOf(columnMap(this.ids, columns), length));
      });
      this.owner.profile.addRows(this.rowsByNode);
      return this.output;
    } catch (error) {
      if (error !== TOO_MUCH) throw error;
      return undefined;
    } finally {
      this.rowsByNode.clear();
      this.scratch.release();
    }
  }

  private collect({ length, columns }: Batch): void {
    const plain = columns.map((vector) => (vector.kind === 'dictionary' ? plainBytes(vector) : vector));
    this.outputBytes += relationBytes(relationOf([{ length, columns: plain }], []));
    if (this.outputBytes > MAX_BYTES) throw TOO_MUCH;
    this.output.push({ length, columns: plain.map(copyVector) });
  }
}
