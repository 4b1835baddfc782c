import { local, loop, store, when } from '../../../core/wasm/statements.js';
import { type I32, load, select } from '../../../core/wasm/values.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import { Loop } from '../../compile/loops/loop.js';
import { type LoopWriter, wordAt } from '../../compile/loops/loop-writer.js';
import type { LayoutScope } from '../../compile/scope.js';
import type { Expr } from '../../expr/expr.js';
import { writeDirectLookUp } from './direct-chains.js';
import { writeIntegerKey } from './integer-keys.js';
import type { Chains } from './join-table.js';

/**
 * The layout of the array in which the loop keeps its progress: the probe row to resume at, and the chain entry to
 * resume at (0 to start that row afresh). The pairs' probe rows follow, and then their build rows.
 */
export const CURSOR = { row: 0, entry: 1, probeRows: 16, buildRows: 16 + PAGE_ROWS, words: 16 + 2 * PAGE_ROWS };

/** Which pairs are wanted: all, one for each probe row, or none, as the build rows are only to be flagged. */
export type Wanted = 'all' | 'first' | { readonly flags: Uint8Array };

/**
 * Finds pairs of rows with equal keys. Takes a cursor and, if the chains are hashed, the head of each row's chain.
 * It returns how many pairs it wrote, or stops if a frame has more than the cursor holds.
 */
export function matchLoop(scope: LayoutScope, chains: Chains, keys: readonly Expr[], wanted: Wanted): Loop {
  return new Loop('findPairs', scope, chains.kind === 'direct' ? keys : [], (writer, cursor, heads) => {
    const writeHead = (): I32 => {
      if (chains.kind === 'hashed') return load.i32(wordAt(heads, writer.row));
      const { value, isNull } = writeIntegerKey(writer, keys[0], chains.bits);
      return writeDirectLookUp(writer, chains, value, isNull);
    };
    if (typeof wanted === 'object') writer.forEachRow(() => writeFlagging(writer, writeHead(), chains, wanted.flags));
    else if (wanted === 'all' && chains.next) writeChainWalks(writer, cursor, writeHead, chains);
    // A frame never has more rows than the cursor has room, so this needs no check and no branch.
    else writer.forEachRow(() => writePair(writer, cursor, local(writeHead())));
  });
}

/** Writes a pair with no branch. It is counted only if `entry` is not 0. */
function writePair({ total, row }: LoopWriter, cursor: I32, entry: I32): void {
  const pair = local(wordAt(cursor, total));
  store.i32(pair, row, 4 * CURSOR.probeRows);
  store.i32(pair, entry.sub(1), 4 * CURSOR.buildRows);
  total.set(total.add(entry.ne(0)));
}

function nextEntry(writer: LoopWriter, { next }: Chains, entry: I32): I32 | number {
  return next ? load.i32(wordAt(writer.array(next), entry.sub(1))) : 0;
}

function writeChainWalks(writer: LoopWriter, cursor: I32, writeHead: () => I32, chains: Chains): void {
  const entry = local(load.i32(cursor, 4 * CURSOR.entry));
  store.i32(cursor, 0, 4 * CURSOR.entry);
  writer.forEachRow((row) => {
    entry.set(select(entry, entry, writeHead()));
    loop((leaveIf) => {
      leaveIf(entry.eq(0));
      when(writer.total.eq(PAGE_ROWS), () => {
        store.i32(cursor, row, 4 * CURSOR.row);
        store.i32(cursor, entry, 4 * CURSOR.entry);
        writer.stop();
      });
      writePair(writer, cursor, entry);
      entry.set(nextEntry(writer, chains, entry));
    });
  });
}

function writeFlagging(writer: LoopWriter, head: I32, chains: Chains, flags: Uint8Array): void {
  const entry = local(head);
  loop((leaveIf) => {
    leaveIf(entry.eq(0));
    const flag = local(writer.array(flags).add(entry).sub(1));
    // The probe that flagged this row also flags the rest of its chain.
    leaveIf(load.u8(flag));
    store.u8(flag, 1);
    entry.set(nextEntry(writer, chains, entry));
  });
}
