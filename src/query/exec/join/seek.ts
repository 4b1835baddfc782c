import { filled } from '../../../core/wasm/arrays.js';
import { forEachBit, local, loop, repeatWhile, when } from '../../../core/wasm/statements.js';
import { constant, type I32, type I64, least, load, select } from '../../../core/wasm/values.js';
import { keepRows, locate } from '../../compile/frame.js';
import { Loop } from '../../compile/loop.js';
import type { LoopWriter } from '../../compile/loop-writer.js';
import { asInteger } from '../../compile/operand.js';
import { type RowFilter, writeKeep } from '../../compile/row-filter.js';
import type { Scope } from '../../compile/scope.js';
import type { BitTable } from '../../compile/write-bits.js';
import { writeExpr } from '../../compile/write-expr.js';
import type { ColumnExpr } from '../../expr/expr.js';
import type { KeyBits } from '../key-bits.js';

/** A filter that passes more rows than this has too many keys for seeking each to beat testing every row. */
export const MAX_SEEK_PASS_RATE = 0.15;
/** Seeking one key costs about as much as testing this many rows; skipping a word of absent keys, as one. */
const ROWS_PER_SEEK = 24;

/** Lists the rows whose value is in the table, by searching the ascending column for each of its keys. */
function writeSeeks(writer: LoopWriter, { min, max, words }: BitTable, column: ColumnExpr, out: I32): void {
  const { start, end } = writer;
  const distanceAt = (row: I32): I64 =>
    writer.atRow(local(row), () => local(asInteger(writeExpr(writer, column)).sub(writer.i64(min))));
  const [first, last] = [distanceAt(start), distanceAt(end.sub(1))];
  const width = writer.i64(max - min);
  const low = local(select(first.ltS(0), constant('i64', 0), first));
  const high = local(select(last.gtS(width), width, last));
  const base = local(low.and(-32));
  const row = local(start);
  repeatWhile(base.leS(high), () => {
    forEachBit(load.i32(writer.array(words).add(base.toI32().shr(3))).toI64(), (bit) => {
      const key = local(base.add(bit.toI64()));
      // Widen the step until it brackets the key, then halve it.
      const step = local(8);
      const isBefore = (): I32 => distanceAt(least(row.add(step), end).sub(1)).ltS(key);
      loop((leaveIf) => {
        leaveIf(row.ge(end));
        leaveIf(isBefore().eq(0));
        row.set(row.add(step));
        step.set(step.shl(1));
      });
      when(row.lt(end), () =>
        repeatWhile(step.gt(1), () => {
          step.set(step.shr(1));
          row.set(row.add(select(isBefore(), step, 0)));
        }),
      );
      loop((leaveIf) => {
        leaveIf(row.ge(end));
        leaveIf(distanceAt(row).ne(key));
        writeKeep(writer, out, row, constant('i32', 1));
        row.set(row.add(1));
      });
    });
    base.set(base.add(32));
  });
}

/** A join filter on a scan's ascending column. It leaves to `tester` the frames for which seeking would not pay. */
export function seekingFilter(
  scope: Scope,
  bits: KeyBits,
  column: ColumnExpr,
  tester: RowFilter,
): Pick<RowFilter, 'apply'> {
  const keysPerValue = bits.count / (bits.max - bits.min + 1);
  const seek = new Loop('seekKeys', scope, [column], (writer, out) => writeSeeks(writer, bits, column, out));
  return {
    apply(frame, allocate) {
      const { vector } = locate(frame, column.id);
      if (vector.kind !== 'number' || frame.parts[0].rows) return tester.apply(frame, allocate);
      const { values } = vector;
      const span = Math.min(values[frame.count - 1], bits.max) - Math.max(values[0], bits.min);
      if (span * (keysPerValue * ROWS_PER_SEEK + 1 / 32) > frame.count) return tester.apply(frame, allocate);
      const rows = allocate<Int32Array>(Int32Array, frame.count);
      return keepRows(frame, rows, seek.run(frame, filled(rows)), allocate);
    },
  };
}
