import { countBits, listBits } from '../../core/bits.js';
import type { Task } from '../../core/threads/tasks.js';
import type { BytesVector, Vector } from '../../core/vectors/vector.js';
import { gatherVector } from '../../core/vectors/vector-ops.js';
import { callKernel } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { forRange, local, store } from '../../core/wasm/statements.js';
import { load } from '../../core/wasm/values.js';
import { type BitTable, setBit } from '../compile/expressions/write-bits.js';
import { fitsInt32, heldBounds, type Layout, spanOf } from '../compile/layout.js';
import { Loop } from '../compile/loops/loop.js';
import type { ColumnExpr, Expr } from '../expr/expr.js';
import type { Plan } from '../logical/plan.js';
import type { Executor } from './executor.js';
import { slotCount, writeSlot } from './key-slots.js';
import type { OpenPipeline } from './pipeline/open-pipeline.js';
import type { Sink, Workspace } from './pipeline/pipeline.js';

/** The exact set of an integer column's values, NULL left out. It serves DISTINCT, semi joins and join filters. */
export interface KeyBits extends BitTable {
  readonly count: number;
  /** If present, the bits stand for codes in this table-wide dictionary. */
  readonly dictionary?: BytesVector | null;
}

/** 16 MiB. */
const MAX_KEY_BITS = 2 ** 27;

/** The widest range of keys whose bits are worth clearing for the sake of this many rows. */
export function affordableBits(rows: number): number {
  return Math.min(MAX_KEY_BITS, 2 ** 16 + 32 * rows);
}

export function suitsKeyBits(layouts: readonly Layout[], rows: number): boolean {
  return slotCount(layouts) <= affordableBits(rows);
}

/** Sets a bit for the slot of each row's keys. */
export interface KeyBitsSpec {
  readonly kind: 'keyBits';
  readonly keys: readonly Expr[];
}

export interface SlotBits {
  readonly words: Int32Array;
  /** The keys' layouts, which say what each slot stands for. They are the same on every thread. */
  readonly layouts: readonly Layout[];
}

export function keyBitsSink({ keys }: KeyBitsSpec, { scope, arena }: Workspace): Sink<SlotBits> {
  const layouts = keys.map((key) => scope.layoutOf(key));
  const allocate = arena.allocator('a set of keys');
  const words = allocate(Int32Array, Math.ceil(slotCount(layouts) / 32)).fill(0);
  const loop = new Loop('setKeyBits', scope, keys, (writer, bits) =>
    writer.forEachRow(() => setBit(bits, local(writeSlot(writer, keys).toI32()))),
  );
  return { consume: (frame) => void loop.run(frame, words), finish: () => ({ words, layouts }) };
}

/** ORs every thread's words into the first's, and counts the bits. */
export const uniteKeyBits: Task<readonly Int32Array[], number> = {
  name: 'query.unite-key-bits',
  run([words, ...others]): number {
    const counts = (others.length > 0 ? others : [words]).map((other) =>
      callKernel(addBits, words, other, words.byteLength),
    );
    return counts[counts.length - 1];
  },
};

/** Gives how many bits are then set. */
const addBits = new Kernel('addBits', ['i32', 'i32', 'i32'], 'i32', (words, others, bytes) => {
  const count = local(0);
  forRange(0, bytes, 4, (at) => {
    const word = local(load.i32(words.add(at)).or(load.i32(others.add(at))));
    store.i32(words.add(at), word);
    count.set(count.add(word.popcnt()));
  });
  return count;
});

/** A bit for the slot of each combination of the keys that occurs, and how many are set. */
export async function collectSlotBits(
  executor: Executor,
  pipeline: OpenPipeline,
  keys: readonly Expr[],
  plan: Plan,
): Promise<SlotBits & { readonly count: number }> {
  const outputs = await executor.run(pipeline, { kind: 'keyBits', keys }, plan);
  const shares = outputs.map(({ words }) => words);
  const [count] = await executor.scheduler.runTasks(uniteKeyBits, [shares], shares.length * shares[0].length);
  return { ...outputs[0], count };
}

/** `key` is a column of the pipeline's source, with this layout. */
export async function collectKeyBits(
  executor: Executor,
  pipeline: OpenPipeline,
  key: ColumnExpr,
  layout: Layout,
  plan: Plan,
): Promise<KeyBits> {
  const { words, count } = await collectSlotBits(executor, pipeline, [key], plan);
  const nullSlot = spanOf(layout);
  const nullBit = layout.nullable ? words[nullSlot >>> 5] & (1 << nullSlot) : 0;
  if (nullBit !== 0) words[nullSlot >>> 5] ^= nullBit;
  const { min, max } = heldBounds(layout);
  return { min, max, words, count: count - countBits(nullBit), dictionary: layout.dictionary };
}

export function listKeys({ min, max, words, count, dictionary }: KeyBits): Vector {
  if (dictionary) return gatherVector(dictionary, listBits(words, min, new Int32Array(count)), count);
  const out = fitsInt32({ min, max }) ? new Int32Array(count) : new Float64Array(count);
  return { kind: 'number', length: count, nulls: null, values: listBits(words, min, out) };
}
