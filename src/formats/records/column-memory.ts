import { endLoan } from '../../core/memory/end-loan.js';
import { Lingering } from '../../core/memory/lingering.js';
import { withCapacity } from '../../core/vectors/vector-builder.js';

/** The arrays that one column is parsed into. */
export class ColumnMemory {
  /** Numbers, or for text the offsets. */
  readonly cells: Float64Array;
  readonly nulls: Uint8Array;
  text: Uint8Array = new Uint8Array(0);
  private wide = new Int32Array(0);

  constructor(rows: number) {
    this.cells = new Float64Array(rows);
    this.nulls = new Uint8Array(rows);
  }

  /** Room for an integer of `count` words in each row. */
  words(count: number): Int32Array {
    this.wide = withCapacity(this.wide, this.cells.length * count);
    return this.wide;
  }
}

/** Parsing never yields, so a thread's parsers can all use the same memory. */
const kept = new Lingering<ColumnMemory[]>(() => []);

/** The memory is the caller's until the next call on this thread. */
export function borrowMemory(columns: number, rows: number): readonly ColumnMemory[] {
  const memory = kept.get();
  if (memory.length !== columns || memory[0]?.cells.length < rows) {
    memory.splice(0, memory.length, ...Array.from({ length: columns }, () => new ColumnMemory(rows)));
  }
  for (const { cells, text } of memory) for (const { buffer } of [cells, text]) endLoan(buffer);
  return memory;
}
