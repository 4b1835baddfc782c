import { listBits } from '../../../core/bits.js';
import type { BytesVector } from '../../../core/vector.js';
import { type Allocate, gatherVector } from '../../../core/vector-ops.js';
import type { Frame } from '../../compile/frame.js';
import { Kernel } from '../../compile/kernel.js';
import { orIfNull } from '../../compile/operand.js';
import type { Scope } from '../../compile/scope.js';
import type { ColumnExpr } from '../../expr/expr.js';

/** Each frame may cost a pass over a bit for each entry, so it should have a row for each word of those. */
const ENTRIES_PER_ROW = 32;

/** Gives a number, never negative, for each value of some text. */
type Compute = (values: BytesVector, allocate: Allocate) => Int32Array;

/**
 * A number for each entry of a column's dictionary, worked out when a row first has that entry. A frame's new entries
 * are worked out together and in order, so that neither they nor the rows wait on one read of memory after another.
 */
export class EntryResults {
  private readonly kernel: Kernel;
  private readonly compute: Compute;
  /** Frames arrive in runs that share a dictionary, so only the last one's results are kept. */
  private dictionary: BytesVector | undefined;
  /** NULL has place 0, and the entries follow. A place with no result yet holds its own number, inverted. */
  results = new Int32Array(0);

  constructor(scope: Scope, column: ColumnExpr, compute: Compute) {
    this.compute = compute;
    this.kernel = new Kernel(scope, [column], ['lookUpEntries', 'out', 'missed'], (writer) => {
      writer.line(`const { results } = ${writer.argument('entries', this)};`);
      writer.line('let misses = 0;');
      writer.forEachRow(() => {
        const operand = writer.column(column.id);
        if (operand.form !== 'bytes' || !operand.entry) throw new Error('the column has no dictionary');
        writer.line(`const result = results[${orIfNull(operand.isNull, '0', `${operand.entry.index} + 1`)}];`);
        writer.line('out[i] = result;');
        writer.line('missed[misses] = i;');
        writer.line('misses = (misses - (result >> 31)) | 0;');
      });
      writer.line('return misses;');
    });
  }

  /** Each row's result, given the column's dictionary in this frame. Undefined if the rows are too few to gain by it. */
  ofRows(frame: Frame, dictionary: BytesVector, allocate: Allocate): Int32Array | undefined {
    if (frame.count * ENTRIES_PER_ROW < dictionary.length) return undefined;
    if (dictionary !== this.dictionary) this.results = unknownResults(dictionary.length + 1);
    this.dictionary = dictionary;
    const { results } = this;
    const out = allocate(Int32Array, frame.count);
    const rows = allocate(Int32Array, frame.count);
    const missed = rows.subarray(0, this.kernel.run(frame, out, rows));
    if (missed.length === 0) return out;
    const entries = entriesAt(out, missed, results.length, allocate);
    store(this.compute(gatherVector(dictionary, entries, entries.length, allocate), allocate), entries, results);
    fillIn(out, missed, results);
    return out;
  }
}

function unknownResults(length: number): Int32Array<ArrayBuffer> {
  const results = new Int32Array(length);
  for (let place = 0; place < length; place++) results[place] = ~place;
  return results;
}

/** The distinct entries of the missed rows, ascending. NULL is -1. */
function entriesAt(found: Int32Array, missed: Int32Array, places: number, allocate: Allocate): Int32Array {
  const words = allocate(Int32Array, (places >>> 5) + 1).fill(0);
  let count = 0;
  for (let i = 0; i < missed.length; i++) {
    const place = ~found[missed[i]];
    count += (~words[place >>> 5] >>> place) & 1;
    words[place >>> 5] |= 1 << place;
  }
  return listBits(words, -1, allocate(Int32Array, count));
}

function store(values: Int32Array, entries: Int32Array, results: Int32Array): void {
  for (let i = 0; i < entries.length; i++) results[entries[i] + 1] = values[i];
}

function fillIn(found: Int32Array, missed: Int32Array, results: Int32Array): void {
  for (let i = 0; i < missed.length; i++) found[missed[i]] = results[~found[missed[i]]];
}
