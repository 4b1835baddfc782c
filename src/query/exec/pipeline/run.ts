import { cancelled } from '../../../core/errors.js';
import { type Task, type ThreadContext, TimeSlice } from '../../../core/threads/tasks.js';
import { type Supervisor, supervised } from '../../../core/threads/work-meter.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import { type Frame, splitFrame } from '../../compile/frame.js';
import { tabulatingScope } from '../../compile/tabulate.js';
import { AggregateSink } from '../aggregate/aggregate-sink.js';
import type { PartialGroups } from '../aggregate/group-table.js';
import { type Partitioned, partitionSink } from '../aggregate/partitions.js';
import { fileSource } from '../files/file-source.js';
import { keyBitsSink, type SlotBits } from '../key-bits.js';
import { Arenas } from '../memory/arena.js';
import { Scratch } from '../memory/scratch.js';
import { type PostedPipeline, receivePipeline } from '../scan/posted-tables.js';
import type { ScanProfile } from '../scan/scan-profile.js';
import { ScanSource } from '../scan/scan-source.js';
import { markSink } from '../search/mark-rows.js';
import { topSink } from '../sort/top-sink.js';
import { type SpillOutput, SpillSink } from '../spill/spill-sink.js';
import { spilledSource } from '../spill/spilled-rows.js';
import { type Collected, collectSink, MORSEL_DONE } from './collect-sink.js';
import { costPerRow } from './costs.js';
import {
  type Claim,
  COMPUTED_TEXT,
  type Consumer,
  type MorselRange,
  type MorselSource,
  type NodeId,
  type Pipeline,
  type Sink,
  type SinkSpec,
  type Workspace,
} from './pipeline.js';
import { relationSource, seriesSource } from './sources.js';
import { createStep } from './steps.js';

interface SinkOutputs {
  readonly collect: Collected;
  readonly top: Collected;
  readonly keyBits: SlotBits;
  readonly mark: null;
  readonly aggregate: PartialGroups;
  readonly partition: Partitioned;
  readonly spill: SpillOutput;
}

export type SinkOutput<Spec extends SinkSpec = SinkSpec> = SinkOutputs[Spec['kind']];

/** One thread's share of a pipeline's results. */
export interface RunReport {
  readonly output: SinkOutput;
  readonly rowsByNode: ReadonlyMap<NodeId, number>;
  readonly scan: ScanProfile | undefined;
}

/** A frame expected to take more nanoseconds than this, as in a cross join, is passed down in pieces. */
const MAX_STEP_COST = 20e6;

/** Whether the pipeline only copies columns. Whole pages are copied several times faster than pieces of them. */
function onlyCopies({ steps, sink }: Pipeline): boolean {
  return steps.length === 0 && sink.kind === 'collect' && sink.exprs.every(({ kind }) => kind === 'column');
}

/** A pipeline on one thread. Making one compiles nothing, so it is also the way to ask for a cost. */
export class PipelineRun {
  readonly source: MorselSource;
  private readonly pipeline: Pipeline;
  private readonly workspace: Workspace;
  private readonly rowsAtOnce: number;
  private readonly supervisor: Supervisor;

  constructor(pipeline: Pipeline, context: ThreadContext, arena: number, checkpoint: () => void) {
    const { source, expectedRows } = pipeline;
    this.rowsAtOnce = onlyCopies(pipeline) ? PAGE_ROWS : Math.ceil(MAX_STEP_COST / costPerRow(pipeline));
    const scratch = new Scratch(context);
    this.pipeline = pipeline;
    this.supervisor = {
      checkpoint,
      requireRoom: (bytes) => context.memory.holding(COMPUTED_TEXT, (charge) => charge(bytes)),
    };
    this.workspace = {
      context,
      scope: tabulatingScope(expectedRows),
      arena: context.local(Arenas).get(arena),
      scratch,
      checkpoint,
    };
    if (source.kind === 'scan') this.source = new ScanSource(source, this.workspace);
    else if (source.kind === 'files') this.source = fileSource(source, this.workspace);
    else if (source.kind === 'spilled') this.source = spilledSource(source, this.workspace);
    else this.source = source.kind === 'series' ? seriesSource(source, scratch) : relationSource(source, scratch);
  }

  /** `grant` is asked at most once for each morsel that it grants, and only for those in `range`. */
  async run(range: MorselRange, morsels: Iterable<number>, grant: Claim, slice: TimeSlice): Promise<RunReport> {
    const { source, workspace, pipeline, supervisor } = this;
    const rowsByNode = new Map<NodeId, number>();
    if (source.prepare) await source.prepare();
    source.declare(workspace.scope);
    const steps = supervised(supervisor, () => pipeline.steps.map((spec) => createStep(spec, workspace, rowsByNode)));
    const sink = supervised(supervisor, () => this.createSink(pipeline.sink));
    const taken = new Uint8Array(source.morsels);
    const claim: Claim = (morsel) => {
      if (morsel < range.start || morsel >= range.end || taken[morsel] || !grant(morsel)) return false;
      taken[morsel] = 1;
      return true;
    };
    let current = 0;
    const consume = steps.reduceRight<Consumer>(
      (next, step) => step(next),
      (frame) => sink.consume(frame, current),
    );
    try {
      for (current of morsels) {
        if (!claim(current)) continue;
        if (this.rowsAtOnce < PAGE_ROWS) await this.readInPieces(current, claim, consume, slice);
        else supervised(supervisor, () => this.read(current, claim, consume));
        if (!slice.expired) continue;
        // Scratch memory is given back at each pause, so queries that take turns on a thread share it.
        workspace.scratch.release();
        await slice.renew();
      }
      const scan = source instanceof ScanSource ? source.profile : undefined;
      return { output: sink.finish(taken), rowsByNode, scan };
    } finally {
      source.close?.();
      sink.close?.();
      workspace.scratch.release();
    }
  }

  private read(morsel: number, claim: Claim, consume: Consumer): void {
    this.workspace.scratch.used = 0;
    for (const frame of this.source.read(morsel, claim)) if (!this.passDown(frame, consume)) return;
  }

  private async readInPieces(morsel: number, claim: Claim, consume: Consumer, slice: TimeSlice): Promise<void> {
    const { scratch, checkpoint } = this.workspace;
    scratch.used = 0;
    const pieces = this.piecesOf(morsel, claim);
    const passNext = (): boolean => {
      const { done, value } = pieces.next();
      return !done && this.passDown(value, consume);
    };
    try {
      while (supervised(this.supervisor, passNext)) {
        if (!slice.expired) continue;
        await slice.renew();
        checkpoint();
      }
    } finally {
      // The source may be holding rows for its next frame.
      pieces.return(undefined);
    }
  }

  private *piecesOf(morsel: number, claim: Claim): Generator<Frame> {
    for (const frame of this.source.read(morsel, claim))
      yield* frame.weights ? [frame] : splitFrame(frame, this.rowsAtOnce);
  }

  /** Returns whether the sink wants more of this morsel. */
  private passDown(frame: Frame, consume: Consumer): boolean {
    const { scratch } = this.workspace;
    const { used } = scratch;
    try {
      consume(frame);
      return true;
    } catch (error) {
      if (error !== MORSEL_DONE) throw error;
      return false;
    } finally {
      scratch.used = used;
    }
  }

  private createSink(spec: SinkSpec): Sink<SinkOutput> {
    const { workspace, source } = this;
    switch (spec.kind) {
      case 'collect':
        return collectSink(spec, workspace);
      case 'aggregate':
        return new AggregateSink(spec, workspace, this.pipeline.expectedRows);
      case 'partition':
        return partitionSink(spec, workspace);
      case 'spill':
        return new SpillSink(spec, workspace);
      case 'keyBits':
        return keyBitsSink(spec, workspace);
      case 'mark':
        return markSink(spec, workspace);
      case 'top':
        return topSink(spec, workspace, (...cutoff) => source instanceof ScanSource && source.skipBeyond(...cutoff));
    }
  }
}

/** A list is made only for a source that reorders it: a series can have too many morsels to list without a pause. */
export function morselsIn(range: MorselRange, source: MorselSource): Iterable<number> {
  if (!source.prioritize) return ascending(range);
  const morsels = [...ascending(range)];
  source.prioritize(morsels);
  return morsels;
}

function* ascending({ start, end }: MorselRange): Generator<number> {
  for (let morsel = start; morsel < end; morsel++) yield morsel;
}

/** The thread's own morsels in order, and then the others' from the far end, which their owners reach last. */
function* ownThenOthers({ own, range }: Pick<Share, 'own' | 'range'>, source: MorselSource): Generator<number> {
  yield* morselsIn(own, source);
  for (let morsel = own.start - 1; morsel >= range.start; morsel--) yield morsel;
  for (let morsel = range.end - 1; morsel >= own.end; morsel--) yield morsel;
}

/** One thread's part in a pipeline that several run. */
export interface Share {
  readonly arena: number;
  readonly range: MorselRange;
  /** The part of the range whose pages this thread is likely to have cached. */
  readonly own: MorselRange;
  /** A flag for each morsel of the range, set by the thread that takes it. */
  readonly claims: Uint8Array;
  /** Not zero once the query has failed or been cancelled. */
  readonly stop: Uint8Array;
}

export const runPipeline: Task<Share & { readonly pipeline: PostedPipeline }, RunReport> = {
  name: 'query.pipeline',
  run: ({ pipeline, ...share }, context) =>
    runShare(receivePipeline(pipeline, context), share, context, new TimeSlice()),
};

/** `checkpoint` is called as `Workspace`'s is. */
export function runShare(
  pipeline: Pipeline,
  { arena, range, own, claims, stop }: Share,
  context: ThreadContext,
  slice: TimeSlice,
  checkpoint?: () => void,
): Promise<RunReport> {
  const throwIfStopped = (): void => {
    if (Atomics.load(stop, 0) !== 0) throw cancelled();
  };
  const run = new PipelineRun(pipeline, context, arena, () => {
    throwIfStopped();
    checkpoint?.();
  });
  const claim = (morsel: number): boolean => {
    throwIfStopped();
    return Atomics.exchange(claims, morsel - range.start, 1) === 0;
  };
  return run.run(range, ownThenOthers({ own, range }, run.source), claim, slice);
}
