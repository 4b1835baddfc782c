import { isString } from '../../../core/values/types.js';
import type { Vector } from '../../../core/vectors/vector.js';
import type { Allocate } from '../../../core/vectors/vector-ops.js';
import type { ColumnId, Expr, LikeExpr } from '../../expr/expr.js';
import { isJsonLookUp } from '../../expr/json-paths.js';
import { isPatternSearch } from '../../expr/pattern-searches.js';
import { type Frame, locate, NO_FRAME, NO_PART } from '../frame.js';
import { LikeFlags } from '../like/flags.js';
import { operandsInLoop, placeOf } from '../placement.js';
import { Projector } from '../projector.js';
import type { LayoutScope } from '../scope.js';

/** A vector, and the part of the frame whose row numbers lead into it. */
export interface LoopInput {
  readonly part: number;
  readonly vector: Vector;
  /** If present, the input's value is the flag at the place of the vector's entry. */
  readonly flags?: Uint8Array;
}

type Reader = (frame: Frame, allocate: Allocate) => LoopInput;

/** What a loop reads: columns, and the results of whatever it cannot evaluate itself. Each has a slot. */
export class Inputs {
  /** The frame that was last bound. The three lists below say, for each slot, what was found in it. */
  frame = NO_FRAME;
  readonly vectors: Vector[] = [];
  readonly parts: number[] = [];
  readonly flags: (Uint8Array | undefined)[] = [];
  private readonly scope: LayoutScope;
  private readonly readsTwice: boolean;
  private readonly slots = new Map<ColumnId | Expr, number>();
  private readonly readers: Reader[] = [];

  /** With `readsTwice`, a search of a JSON document or for a regular expression is made ahead of the loop, and so only once. */
  constructor(scope: LayoutScope, exprs: readonly Expr[], readsTwice = false) {
    this.scope = scope;
    this.readsTwice = readsTwice;
    for (const expr of exprs) this.add(expr, true);
  }

  slotOf(expr: Expr): number | undefined {
    return this.slots.get(expr.kind === 'column' ? expr.id : expr);
  }

  slotOfColumn(id: ColumnId): number {
    return this.slots.get(id) as number;
  }

  /**
   * Finds the inputs in a frame. Returns a signature, which is equal for frames that one variant of the loop can run
   * on.
   */
  bind(frame: Frame, allocate: Allocate): string {
    const { parts } = frame;
    let shape = parts.length === 1 ? 'one' : 'joined';
    for (const { rows } of parts) shape += rows ? '1' : '0';
    for (let slot = 0; slot < this.readers.length; slot++) {
      const { part, vector, flags } = this.readers[slot](frame, allocate);
      this.vectors[slot] = vector;
      this.parts[slot] = part;
      this.flags[slot] = flags;
      shape += String.fromCharCode(part, shapeOf(vector));
    }
    this.frame = frame;
    return shape;
  }

  private add(expr: Expr, isWhole = false): void {
    const { scope } = this;
    if (this.slotOf(expr) !== undefined) return;
    const isTextKey = isWhole && expr.kind === 'call' && isString(expr.type);
    const goesAhead =
      this.readsTwice && (isJsonLookUp(expr) || isPatternSearch(expr) || isTextKey) && !scope.tabulationOf(expr);
    if (expr.kind === 'column') this.addSlot(expr.id, (frame) => locate(frame, expr.id));
    else if (placeOf(scope, expr) === 'loop' && !goesAhead) {
      for (const arg of operandsInLoop(scope, expr)) this.add(arg);
    } else if (placeOf(scope, expr) === 'flags') {
      const like = new LikeFlags(scope, expr as LikeExpr);
      this.addSlot(expr, (frame, allocate) => like.read(frame, allocate));
    } else {
      const projector = new Projector(scope, expr);
      this.addSlot(expr, (frame, allocate) => ({ part: NO_PART, vector: projector.apply(frame, allocate) }));
    }
  }

  private addSlot(key: ColumnId | Expr, reader: Reader): void {
    this.slots.set(key, this.readers.push(reader) - 1);
  }
}

function shapeOf(vector: Vector): number {
  const nulls = vector.nulls ? 1 : 0;
  if (vector.kind === 'bytes') return nulls;
  const array = vector.kind === 'number' ? vector.values : vector.codes;
  return array.BYTES_PER_ELEMENT * 4 + (vector.kind === 'number' ? 0 : 2) + nulls;
}
