import type { BytesVector } from '../../../core/vectors/vector.js';
import { sliceVector } from '../../../core/vectors/vector.js';
import { type Allocate, expandDictionary, gatherVector } from '../../../core/vectors/vector-ops.js';
import type { ConstantExpr, LikeExpr } from '../../expr/expr.js';
import { EntryFlags } from '../expressions/entry-flags.js';
import { type Frame, locate, NO_PART } from '../frame.js';
import type { LoopInput } from '../loops/inputs.js';
import { Projector } from '../projector.js';
import type { LayoutScope } from '../scope.js';
import { LikePattern } from './pattern.js';

/** Copying a row's text aside, to match only the rows that are left, costs about as much as searching this many rows. */
const GATHER_COST = 3;

/** Matches a constant pattern against a whole vector at once, or against its dictionary, ahead of a loop. */
export class LikeFlags {
  private readonly pattern: LikePattern;
  private readonly ofDictionary: EntryFlags;
  private readonly readText: (frame: Frame, allocate: Allocate) => LoopInput;

  constructor(scope: LayoutScope, { args: [text, pattern], ignoreCase }: LikeExpr) {
    this.pattern = new LikePattern((pattern as ConstantExpr).value as string, ignoreCase);
    this.ofDictionary = new EntryFlags((entries) => this.flag(entries, new Uint8Array(entries.length + 1)));
    if (text.kind === 'column') this.readText = (frame) => locate(frame, text.id);
    else {
      const projector = new Projector(scope, text);
      this.readText = (frame, allocate) => ({ part: NO_PART, vector: projector.apply(frame, allocate) });
    }
  }

  read(frame: Frame, allocate: Allocate): LoopInput {
    const { count } = frame;
    const { part, vector } = this.readText(frame, allocate);
    const rows = frame.parts[part]?.rows;
    if (vector.kind === 'dictionary') {
      const flags = this.ofDictionary.of(vector.dictionary, count * GATHER_COST);
      if (flags) return { part, vector, flags };
    } else if (rows && count * GATHER_COST >= vector.length)
      return { part, vector, flags: this.flag(vector as BytesVector, allocate(Uint8Array, vector.length)) };
    const chosen = rows ? gatherVector(vector, rows, count, allocate) : sliceVector(vector, 0, count);
    const text = chosen.kind === 'dictionary' ? expandDictionary(chosen, allocate, allocate) : (chosen as BytesVector);
    return { part: NO_PART, vector: text, flags: this.flag(text, allocate(Uint8Array, count)) };
  }

  private flag(entries: BytesVector, flags: Uint8Array): Uint8Array {
    this.pattern.flagEntries(entries, flags);
    return flags;
  }
}
