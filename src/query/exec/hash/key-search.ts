import type { Allocate } from '../../../core/vector-ops.js';
import { columnMap, type Frame, frameOf, locate } from '../../compile/frame.js';
import { Kernel } from '../../compile/kernel.js';
import type { Source } from '../../compile/operand.js';
import type { RowWriter } from '../../compile/row-writer.js';
import type { Scope } from '../../compile/scope.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { EntryResults } from './entry-results.js';
import { PREFETCH_ROWS } from './prefetch.js';

/** The keys of the current row, once they have been read. */
export interface RowSearch {
  writeHash(): Source;
  /** Gives a 32-bit integer, never negative, that stands for the keys' place in the table. */
  writeSearch(hash: Source): Source;
}

/** A join's or a grouping's hash table. */
export interface SearchedTable {
  /** Whether a lone key can be searched for as plain text, with the same result for as long as the search is used. */
  readonly takesEntries: boolean;
  /** Whether it has outgrown the processor's cache. */
  isLarge(): boolean;
  /** Precedes a search for this many rows. */
  expect?(rows: number): void;
  /** Writes whatever precedes the loop. */
  writePrologue?(writer: RowWriter): void;
  writeKeys(writer: RowWriter): RowSearch;
  prefetch(hashes: Int32Array, start: number, end: number): void;
}

/** Searches a hash table for each row of a frame. Text with a dictionary is searched for once an entry. */
export class KeySearch {
  private readonly keys: readonly Expr[];
  private readonly table: SearchedTable;
  private readonly plain: Kernel;
  private readonly hashing: Kernel;
  private readonly prefetching: Kernel;
  private readonly lone: { readonly id: ColumnId; readonly entries: EntryResults } | undefined;

  constructor(scope: Scope, keys: readonly Expr[], table: SearchedTable) {
    this.keys = keys;
    this.table = table;
    const kernel = (name: string, writeRow: (row: RowSearch, writer: RowWriter) => Source): Kernel =>
      new Kernel(scope, keys, [name, 'out'], (writer) => {
        table.writePrologue?.(writer);
        writer.forEachRow(() => writer.line(`out[i] = ${writeRow(table.writeKeys(writer), writer)};`));
      });
    this.plain = kernel('searchKeys', (row) => row.writeSearch(row.writeHash()));
    this.hashing = kernel('hashKeys', (row) => row.writeHash());
    this.prefetching = kernel('searchHashes', (row, writer) => {
      const block = `out, i, Math.min(i + ${PREFETCH_ROWS}, count)`;
      writer.line(`if ((i & ${PREFETCH_ROWS - 1}) === 0) ${writer.argument('searched', table)}.prefetch(${block});`);
      return row.writeSearch(writer.constant('hash', 'out[i]'));
    });
    const [key] = keys;
    if (keys.length !== 1 || key.kind !== 'column' || !table.takesEntries) return;
    const entries = new EntryResults(scope, key, (values, allocate) =>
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
    const out = allocate(Int32Array, frame.count);
    this.table.expect?.(frame.count);
    // Two passes read the keys twice, which only columns can afford.
    if (this.table.isLarge() && this.keys.every(({ kind }) => kind === 'column')) {
      this.hashing.run(frame, out);
      this.prefetching.run(frame, out);
    } else this.plain.run(frame, out);
    return out;
  }
}
