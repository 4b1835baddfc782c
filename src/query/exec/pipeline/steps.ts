import { isOutOfMemory } from '../../../core/errors.js';
import { splitFrame } from '../../compile/frame.js';
import { Projector } from '../../compile/projector.js';
import { RowFilter } from '../../compile/row-filter.js';
import type { Expr } from '../../expr/expr.js';
import type { Computed, Repetition } from '../../logical/plan.js';
import { Expander } from '../expand.js';
import { probeStep } from '../join/probe.js';
import { COMPUTED_TEXT, type Consumer, type NodeId, type StepSpec, type Workspace } from './pipeline.js';

/** Joins a step to whatever follows it. Steps are made first to last, since each adds columns to the scope. */
export type Step = (next: Consumer) => Consumer;

export function createStep(spec: StepSpec, workspace: Workspace, rowsByNode: Map<NodeId, number>): Step {
  switch (spec.kind) {
    case 'filter':
      return filterStep(spec.filters, workspace);
    case 'compute':
      return computeStep(spec.outputs, workspace);
    case 'probe':
      return probeStep(spec, workspace);
    case 'expand':
      return expandStep(spec, workspace);
    case 'count':
      rowsByNode.set(spec.node, 0);
      return (next) => (frame) => {
        const rows = frame.weights?.reduce((sum, weight) => sum + weight, 0) ?? frame.count;
        rowsByNode.set(spec.node, (rowsByNode.get(spec.node) ?? 0) + rows);
        next(frame);
      };
  }
}

function filterStep(conditions: readonly Expr[], { scope, scratch }: Workspace): Step {
  const filters = conditions.map((condition) => RowFilter.of(scope, condition));
  return (next) => (frame) => {
    const kept = RowFilter.applyAll(filters, frame, scratch.allocate);
    if (kept.count > 0) next(kept);
  };
}

function expandStep(repetition: Repetition, workspace: Workspace): Step {
  const over = workspace.scope.newColumn(repetition.over);
  const compute = computeStep([{ column: over, expr: repetition.over }], workspace);
  const expander = new Expander({ ...repetition, over }, workspace);
  return (next) => compute((frame) => expander.run(frame, next));
}

/** Into how many pieces a frame is cut if its computed text does not fit in memory. */
const TEXT_PIECES = 16;

export function computeStep(
  outputs: readonly Computed[],
  { scope, scratch, context }: Omit<Workspace, 'checkpoint'>,
): Step {
  const projectors = outputs.map(({ expr }) => new Projector(scope, expr));
  for (const [i, { column }] of outputs.entries()) scope.define(column.id, projectors[i].layout);
  return (next) =>
    function consume(frame): void {
      const { used } = scratch;
      // Only this step's own failure is retried in smaller pieces. Later steps may already have kept some of the rows.
      let isComputed = false;
      try {
        context.memory.holding(COMPUTED_TEXT, (charge) => {
          const columns = new Map(
            outputs.map(({ column }, i) => [column.id, projectors[i].apply(frame, scratch.allocate, charge)]),
          );
          isComputed = true;
          next({ ...frame, parts: [...frame.parts, { columns, rows: null }] });
        });
      } catch (error) {
        if (isComputed || frame.count === 1 || frame.weights || !isOutOfMemory(error)) throw error;
        for (const piece of splitFrame(frame, Math.ceil(frame.count / TEXT_PIECES))) {
          scratch.used = used;
          consume(piece);
        }
      }
    };
}
