import type { ThreadContext } from '../../../core/threads/tasks.js';
import type { Frame } from '../../compile/frame.js';
import type { LayoutScope } from '../../compile/scope.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import type { Computed, Repetition } from '../../logical/plan.js';
import type { AggregateSpec } from '../aggregate/aggregate-sink.js';
import type { PartitionSpec } from '../aggregate/partitions.js';
import type { FilesSpec } from '../files/file-source.js';
import type { ProbeSpec } from '../join/probe.js';
import type { KeyBitsSpec } from '../key-bits.js';
import type { Arena } from '../memory/arena.js';
import type { Scratch } from '../memory/scratch.js';
import type { Relation } from '../relation.js';
import type { ScanSpec } from '../scan/scan-spec.js';
import type { MarkSpec } from '../search/mark-rows.js';
import type { TopSpec } from '../sort/top-sink.js';
import type { SpillSpec } from '../spill/spill-sink.js';
import type { SpilledRows } from '../spill/spilled-rows.js';

/** A plan node's number, under which its rows are counted. */
export type NodeId = number;

export interface RelationSpec {
  readonly kind: 'relation';
  readonly relation: Relation;
  readonly ids: readonly ColumnId[];
  /** For a join's build side, in one batch: only the rows that were matched, or only those that were not. */
  readonly only?: { readonly flags: Uint8Array; readonly matched: boolean };
}

export interface SeriesSpec {
  readonly kind: 'series';
  readonly id: ColumnId;
  readonly count: number;
}

export interface CollectSpec {
  readonly kind: 'collect';
  readonly exprs: readonly Expr[];
  /** Names the work if memory runs out. */
  readonly purpose: string;
  /** No more rows than this are wanted from any one morsel. */
  readonly limit: number;
  /** Whether the rows are for an export, which lets a batch keep a segment's dictionary although its layout has none. */
  readonly exported?: boolean;
}

export type SourceSpec = ScanSpec | FilesSpec | RelationSpec | SeriesSpec | SpilledRows;

export type StepSpec =
  | { readonly kind: 'filter'; readonly filters: readonly Expr[] }
  | { readonly kind: 'compute'; readonly outputs: readonly Computed[] }
  /** Counts the rows that pass, for EXPLAIN ANALYZE. */
  | { readonly kind: 'count'; readonly node: NodeId }
  | ({ readonly kind: 'expand' } & Repetition)
  | ProbeSpec;

export type SinkSpec = CollectSpec | AggregateSpec | PartitionSpec | KeyBitsSpec | MarkSpec | TopSpec | SpillSpec;

/** A run of operators that rows pass through without being held. Plain data: each thread compiles its own copy. */
export interface Pipeline {
  readonly source: SourceSpec;
  readonly steps: readonly StepSpec[];
  readonly sink: SinkSpec;
  /** A guess at the rows that reach the sink. It steers choices, never results. */
  readonly expectedRows: number;
}

/** Takes frames of at least one row. A frame's arrays may be reused once the call returns. */
export type Consumer = (frame: Frame) => void;

export interface MorselRange {
  readonly start: number;
  readonly end: number;
}

/** Takes a morsel for this thread, unless it is not to be had. Throws if the query has been stopped. */
export type Claim = (morsel: number) => boolean;

/** Divides its rows into morsels, the units that threads claim. */
export interface MorselSource {
  readonly morsels: number;
  /** Loads the code that it needs, before any reading. */
  prepare?(): Promise<void>;
  /** Defines the source's columns. */
  declare(scope: LayoutScope): void;
  /**
   * Each frame has at least one row, and lasts until the next is asked for. The frames may also hold the rows of an
   * unbroken run of morsels around this one, each of which `claim` has granted.
   */
  read(morsel: number, claim: Claim): Iterable<Frame>;
  /** Nanoseconds to read everything and spend `perRow` on each row; it may stop counting at `enough`. */
  cost(perRow: number, enough: number): number;
  /** Orders morsels so that the most promising come first. */
  prioritize?(morsels: number[]): void;
  close?(): void;
}

export interface Sink<Output> {
  consume(frame: Frame, morsel: number): void;
  /** `taken` flags the morsels that this thread ran. */
  finish(taken: Uint8Array): Output;
  /** Called last, however the pipeline ends. */
  close?(): void;
}

/** Names the work if memory runs out. */
export const COMPUTED_TEXT = 'computed text';

/** What operators may use while a pipeline runs on one thread. */
export interface Workspace {
  readonly context: ThreadContext;
  readonly scope: LayoutScope;
  readonly arena: Arena;
  readonly scratch: Scratch;
  /** Called whenever one morsel turns out to make many frames, or to be slow. Throws if the work should stop. */
  checkpoint(): void;
}
