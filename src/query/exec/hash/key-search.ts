import type { Allocate } from '../../../core/vectors/vector-ops.js';
import { filled } from '../../../core/wasm/arrays.js';
import { store } from '../../../core/wasm/statements.js';
import type { I32 } from '../../../core/wasm/values.js';
import { columnMap, type Frame, frameOf, locate } from '../../compile/frame.js';
import { Loop, type LoopBody } from '../../compile/loops/loop.js';
import { type LoopWriter, wordAt } from '../../compile/loops/loop-writer.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import type { Workspace } from '../pipeline/pipeline.js';
import { EntryResults } from './entry-results.js';
import { type Prefetch, Slots } from './slots.js';

/** A join's or a grouping's hash table. */
export interface SearchedTable {
  /** Whether the results for a single text key may be remembered by dictionary entry, since they never change. */
  readonly takesEntries: boolean;
  slots(): Int32Array;
  /** For a table that may have far more slots than it has needed so far. */
  readonly entries?: () => number;
  /** Runs `search`, which covers this many rows, and repeats it whenever the table had to grow. */
  withRoom?(rows: number, search: () => void): void;
  prefetches(writer: LoopWriter): Prefetch[];
  /** Writes the hash of the current row's keys. */
  writeHash(writer: LoopWriter): I32;
  /** Gives a number, never negative, that stands for the place of the current row's keys in the table. */
  writeSearch(writer: LoopWriter, slots: Slots, hash: I32): I32;
}

/** Searches a hash table for each row of a frame. Text with a dictionary is searched for once an entry. */
export class KeySearch {
  private readonly table: SearchedTable;
  private readonly loop: Loop;
  private readonly lone: { readonly id: ColumnId; readonly entries: EntryResults } | undefined;

  constructor({ scope, arena }: Pick<Workspace, 'scope' | 'arena'>, keys: readonly Expr[], table: SearchedTable) {
    this.table = table;
    const body: LoopBody = (writer, out) => {
      const slots = new Slots(writer, () => table.slots(), table.entries);
      slots.forEachHashed(
        () => table.writeHash(writer),
        table.prefetches(writer),
        (hash) => store.i32(wordAt(out, writer.row), table.writeSearch(writer, slots, hash)),
      );
    };
    this.loop = new Loop('searchKeys', scope, keys, body, { readsTwice: true });
    const [key] = keys;
    if (keys.length !== 1 || key.kind !== 'column' || !table.takesEntries) return;
    const entries = new EntryResults(scope, arena, key, (values, allocate) =>
      this.search(frameOf(columnMap([key.id], [values]), values.length), allocate),
    );
    this.lone = { id: key.id, entries };
  }

  /** What `writeSearch` gives for each row. */
  run(frame: Frame, allocate: Allocate): Int32Array {
    const { lone } = this;
    const vector = lone && locate(frame, lone.id).vector;
    const byEntry = vector?.kind === 'dictionary' && lone?.entries.ofRows(frame, vector.dictionary, allocate);
    return byEntry || this.search(frame, allocate);
  }

  private search(frame: Frame, allocate: Allocate): Int32Array {
    const out = allocate<Int32Array>(Int32Array, frame.count);
    const search = (): void => void this.loop.run(frame, filled(out));
    if (this.table.withRoom) this.table.withRoom(frame.count, search);
    else search();
    return out;
  }
}
