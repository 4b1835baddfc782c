import { Kernel } from '../../compile/kernel.js';
import { isNarrow } from '../../compile/layout.js';
import { anyOf, orIfNull, type Source, unlessNull } from '../../compile/operand.js';
import type { RowWriter } from '../../compile/row-writer.js';
import type { Scope } from '../../compile/scope.js';
import { writeExpr } from '../../compile/write-expr.js';
import { type BitTable, writeBitTest, writeOffset } from '../../compile/write-within.js';
import type { Expr } from '../../expr/expr.js';
import type { Chains } from './join-table.js';

/** Where the search for pairs stands. A frame can have more than the arrays hold, so the kernel is resumable. */
export interface Cursor {
  row: number;
  /** The chain entry to go on from, or 0 to start `row` afresh. */
  entry: number;
  probeRows: Int32Array;
  buildRows: Int32Array;
}

/** Which pairs are wanted: all, one for each probe row, or none, as the build rows are only to be flagged. */
export type Wanted = 'all' | 'first' | { readonly flags: Uint8Array };

/** An integer key as a number. One too wide for that is NULL here, as no number can equal it. */
function writeIntegerKey(writer: RowWriter, key: Expr): { isNull: Source; value: Source } {
  const operand = writeExpr(writer, key);
  const value = writer.asScalar(operand, key.type);
  if (operand.form === 'number' || isNarrow(writer.scope.layoutOf(key))) return { isNull: operand.isNull, value };
  const isWide = writer.constant('isWide', `typeof ${value} === 'bigint'`);
  return { isNull: anyOf([operand.isNull, isWide]), value: writer.constant('key', orIfNull(isWide, '0', value)) };
}

export function writeKeyTest(writer: RowWriter, bits: BitTable, key: Expr): Source {
  const { isNull, value } = writeIntegerKey(writer, key);
  return unlessNull(isNull, writeBitTest(writer, bits, value, writer.scope.layoutOf(key)));
}

/**
 * Finds pairs of rows with equal keys, and returns how many it wrote. Takes a `Cursor` and, if the chains are hashed,
 * the head of each row's chain.
 */
export function matchKernel(scope: Scope, chains: Chains, keys: readonly Expr[], wanted: Wanted): Kernel {
  return new Kernel(scope, chains.kind === 'direct' ? keys : [], ['findPairs', 'cursor', 'heads'], (writer) => {
    writer.line('const { probeRows, buildRows } = cursor;');
    writer.line('let found = 0;');
    writer.line('let entry = cursor.entry;');
    writer.forEachRow(() => {
      const head = chains.kind === 'direct' ? writeDirectLookUp(writer, chains, keys[0]) : 'heads[i]';
      if (wanted === 'first' || (wanted === 'all' && !chains.next)) writeSingleMatch(writer, head);
      else writeChainWalk(writer, head, chains, wanted);
    }, 'cursor.row');
    writer.line('cursor.row = count;');
    writer.line('return found;');
  });
}

function writeDirectLookUp(writer: RowWriter, { min, max, heads }: Chains & { kind: 'direct' }, key: Expr): Source {
  const { isNull, value } = writeIntegerKey(writer, key);
  const { inside, offset } = writeOffset(writer, value, writer.scope.layoutOf(key), min, max);
  const mask = writer.constant('mask', `0 - +${unlessNull(isNull, inside)}`);
  return `${writer.argument('heads', heads)}[${offset} & ${mask}] & ${mask}`;
}

/** A frame never has more rows than the arrays have room, so this needs no check and no branch. */
function writeSingleMatch(writer: RowWriter, head: Source): void {
  writer.line(`entry = ${head};`);
  writer.line('probeRows[found] = i;');
  writer.line('buildRows[found] = entry - 1;');
  writer.line('found = (found + +(entry !== 0)) | 0;');
}

function writeChainWalk(writer: RowWriter, head: Source, { next }: Chains, wanted: Wanted): void {
  writer.line(`if (entry === 0) entry = ${head};`);
  writer.block(`for (; entry !== 0; entry = ${next ? `${writer.argument('next', next)}[entry - 1]` : '0'})`, () => {
    const row = writer.constant('row', 'entry - 1');
    if (typeof wanted === 'object') {
      const flags = writer.argument('flags', wanted.flags);
      // Whoever flagged this row flags the rest of the key's too.
      writer.line(`if (${flags}[${row}] !== 0) break;`);
      writer.line(`${flags}[${row}] = 1;`);
      return;
    }
    writer.block('if (found === probeRows.length)', () => {
      writer.line('cursor.row = i;');
      writer.line('cursor.entry = entry;');
      writer.line('return found;');
    });
    writer.line('probeRows[found] = i;');
    writer.line(`buildRows[found++] = ${row};`);
  });
  writer.line('entry = 0;');
}
