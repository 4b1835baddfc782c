import { type Layout, mergeLayouts } from '../compile/layout.js';
import type { Expr } from '../expr/expr.js';
import type { Plan } from '../logical/plan.js';
import type { Operator } from '../physical/operators.js';
import type { Executor } from './executor.js';
import { relationOfCollected } from './pipeline/collect-sink.js';
import type { OpenPipeline } from './pipeline/open-pipeline.js';
import type { Scheduler } from './pipeline/scheduler.js';
import { openInPieces, recursiveFeedOf } from './recursion/pieces.js';
import { type Relation, relationBytes, sliceRelation } from './relation.js';

/** Each wave has up to this many times the morsels of the last. */
export const WAVE_GROWTH = 4;

/** A stream's waves grow until they give this many bytes, or reach this many morsels, for each thread. */
const STREAM_BYTES_PER_THREAD = 8 << 20;
const STREAM_MORSELS_PER_THREAD = 16;
/** Threads are left idle rather than let a stream's wave take more than this share of the memory limit. */
const STREAM_MEMORY_SHARE = 1 / 16;

/** How a stream, which holds only a few waves at a time, wants them made. */
export interface Streaming {
  /** See `CollectSpec`. */
  readonly exported: boolean;
  /** Called before each wave, for the arena to put it in. */
  nextArena(): Promise<number>;
  /** Called before a wave is given, if it can be told how many rows the stream is likely to have. */
  expect?(rows: number): void;
  /** Called before the first wave is given, with what is known of each column in all the waves. */
  describe?(layouts: readonly (Layout | undefined)[]): void;
}

/**
 * Yields a plan's rows in order, a few morsels at a time, which lets a LIMIT at the top stop early.
 * Without `streaming`, the waves last as long as the query.
 */
export async function* readInWaves(
  executor: Executor,
  operator: Operator,
  exprs: readonly Expr[],
  streaming?: Streaming,
): AsyncGenerator<Relation> {
  const [input, offset, count] =
    operator.kind === 'limit'
      ? [operator.inputs[0], operator.plan.offset, operator.plan.count ?? Infinity]
      : [operator, 0, Infinity];
  const end = offset + count;
  if (count === 0) return;
  let position = 0;
  const recursive = end < Infinity ? recursiveFeedOf(input) : undefined;
  const pipelines = recursive ? [] : await (streaming ? executor.openWhole(input) : executor.open(input, []));
  for await (const pipeline of recursive ? openInPieces(executor, input, recursive, end, !streaming) : pipelines) {
    const resolved = exprs.map((expr) => pipeline.resolve(expr));
    const held = pipeline.heldColumns(resolved);
    for await (const [wave, shareDone] of held
      ? [[held, 1] as const]
      : runWaves(executor, pipeline, input.plan, resolved, () => end - position, streaming)) {
      if (pipeline === pipelines[0] && position === 0)
        streaming?.describe?.(layoutsOfAll(wave, pipelines.slice(1), exprs));
      const wanted = sliceRelation(wave, offset - position, end - position);
      position += wave.length;
      if (pipelines.length === 1) streaming?.expect?.(Math.min(position / shareDone, end) - offset);
      if (wanted.length > 0) yield wanted;
      if (position >= end) return;
    }
  }
}

/** Layouts that hold for every wave. For pipelines that have not run yet, only their sources' columns are known. */
function layoutsOfAll(first: Relation, later: readonly OpenPipeline[], exprs: readonly Expr[]): (Layout | undefined)[] {
  return exprs.map((expr, i) =>
    later.reduce<Layout | undefined>((known, pipeline) => {
      const resolved = pipeline.resolve(expr);
      const layout = resolved.kind === 'column' ? pipeline.sourceLayout(resolved) : undefined;
      return known && layout && mergeLayouts(known, layout);
    }, first.layouts[i]),
  );
}

async function* runWaves(
  executor: Executor,
  pipeline: OpenPipeline,
  plan: Plan,
  exprs: readonly Expr[],
  rowsWanted: () => number,
  streaming: Streaming | undefined,
): AsyncGenerator<readonly [wave: Relation, shareDone: number]> {
  const exported = streaming?.exported;
  // The most so far, since a segment's short last page says nothing of the pages after it.
  let morselBytes = 0;
  for (let start = 0, size = 1, total = 1; start < total; ) {
    const arena = await streaming?.nextArena();
    const sink = { kind: 'collect', exprs, purpose: 'the result', limit: rowsWanted(), exported } as const;
    const { outputs, morsels } = await executor.runPart(pipeline, sink, plan, { start, end: start + size }, arena);
    const wave = relationOfCollected(outputs);
    total = morsels;
    start += size;
    morselBytes = Math.max(morselBytes, relationBytes(wave) / size);
    const most = streaming ? mostMorsels(executor.scheduler, morselBytes) : Infinity;
    size = Math.min(size * WAVE_GROWTH, most);
    yield [wave, Math.min(1, start / total)];
  }
}

/** The size that a stream's waves grow to. */
export function streamWaveBytes({ pool }: Scheduler): number {
  return Math.min(STREAM_BYTES_PER_THREAD * pool.size, pool.context.memory.limit * STREAM_MEMORY_SHARE);
}

function mostMorsels({ pool }: Scheduler, morselBytes: number): number {
  const perThread = Math.min(Math.ceil(STREAM_BYTES_PER_THREAD / morselBytes), STREAM_MORSELS_PER_THREAD);
  const affordable = Math.floor((pool.context.memory.limit * STREAM_MEMORY_SHARE) / morselBytes);
  return Math.max(1, Math.min(perThread * pool.size, affordable));
}
