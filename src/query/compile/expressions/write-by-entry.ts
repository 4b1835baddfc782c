import { isString } from '../../../core/values/types.js';
import type { BytesVector } from '../../../core/vectors/vector.js';
import { filled } from '../../../core/wasm/arrays.js';
import { local, store, when } from '../../../core/wasm/statements.js';
import { type I32, load } from '../../../core/wasm/values.js';
import { column } from '../../expr/trees.js';
import { frameOfPlaces } from '../frame.js';
import { type Layout, layoutOfType } from '../layout.js';
import { Loop } from '../loops/loop.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import type { LoopOperand } from '../loops/operand.js';
import { scopeOfPlaces } from '../scope.js';
import { EntryFlags } from './entry-flags.js';

/** Gives 1 or 0 from the operand alone, and cannot fail. It may be written into several loops. */
export type EntryTest = (writer: LoopWriter, operand: LoopOperand) => I32;

/**
 * Writes a test of an operand. If the operand has a dictionary, and enough rows have come to pay for testing all its
 * entries, the result is looked up by the row's code. The result for a NULL is arbitrary.
 */
export function writeByEntry(writer: LoopWriter, operand: LoopOperand, layout: Layout, writeTest: EntryTest): I32 {
  const entry = 'entry' in operand ? operand.entry : undefined;
  if (!entry?.dictionary) return local(writeTest(writer, operand));
  const { index, dictionary } = entry;
  const known = new EntryFlags(entryTester(layout, writeTest));
  const flags = writer.array(() => known.of(dictionary(), writer.frameRows));
  const result = local(0);
  when(
    flags,
    () => result.set(load.u8(flags.add(index))),
    () => result.set(writeTest(writer, operand)),
  );
  return result;
}

function entryTester(layout: Layout, writeTest: EntryTest): (entries: BytesVector) => Uint8Array {
  const entry = column(0, 'entry', layout.type);
  const entryLayout = isString(layout.type) ? layoutOfType(layout.type, false) : { ...layout, dictionary: null };
  const loop = new Loop('testEntries', scopeOfPlaces([entryLayout]), [entry], (writer, out) =>
    writer.forEachRow((row) => store.u8(out.add(row), local(writeTest(writer, writer.input(entry) as LoopOperand)))),
  );
  return (entries) => {
    const flags = new Uint8Array(entries.length);
    loop.run(frameOfPlaces({ length: entries.length, columns: [entries] }), filled(flags));
    return flags;
  };
}
