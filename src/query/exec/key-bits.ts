import { countBits, listBits } from '../../core/bits.js';
import type { Task } from '../../core/tasks.js';
import type { NumberVector } from '../../core/vector.js';
import { allocateNew } from '../../core/vector-ops.js';
import { Kernel } from '../compile/kernel.js';
import { fitsInt32, type Layout, spanOf } from '../compile/layout.js';
import { NEVER } from '../compile/operand.js';
import { writeExpr } from '../compile/write-expr.js';
import type { BitTable } from '../compile/write-within.js';
import type { Expr } from '../expr/expr.js';
import type { Plan } from '../logical/plan.js';
import type { Executor } from './executor.js';
import { Arenas } from './memory/arena.js';
import type { OpenPipeline } from './pipeline/open-pipeline.js';
import type { Sink, Workspace } from './pipeline/pipeline.js';

/** The exact set of an integer column's values, NULL left out. It serves DISTINCT, semi joins and join filters. */
export interface KeyBits extends BitTable {
  readonly count: number;
}

/** 16 MiB. */
const MAX_KEY_BITS = 2 ** 27;

/** The widest range of keys whose bits are worth clearing for the sake of this many rows. */
export function affordableBits(rows: number): number {
  return Math.min(MAX_KEY_BITS, 2 ** 16 + 32 * rows);
}

export function suitsKeyBits(layout: Layout, rows: number): boolean {
  return spanOf(layout) <= affordableBits(rows);
}

export interface KeyBitsSpec {
  readonly kind: 'keyBits';
  readonly key: Expr;
  readonly min: number;
  readonly max: number;
}

export function keyBitsSink({ key, min, max }: KeyBitsSpec, { scope, arena }: Workspace): Sink<Int32Array> {
  const words = arena
    .allocator('a set of keys')(Int32Array, ((max - min) >>> 5) + 1)
    .fill(0);
  const kernel = new Kernel(scope, [key], ['setKeyBits', 'words'], (writer) =>
    writer.forEachRow(() => {
      const operand = writeExpr(writer, key);
      const bit = writer.constant(
        'bit',
        `(${writer.asScalar(operand, key.type)} - ${writer.argument('min', min)}) | 0`,
      );
      writer.line(`${operand.isNull === NEVER ? '' : `if (!${operand.isNull}) `}words[${bit} >>> 5] |= 1 << ${bit};`);
    }),
  );
  return { consume: (frame) => void kernel.run(frame, words), finish: () => words };
}

/** ORs every thread's words into the first's, and counts the bits. */
export const uniteKeyBits: Task<readonly Int32Array[], number> = {
  name: 'query.unite-key-bits',
  run([words, ...others]): number {
    for (const other of others) for (let i = 0; i < words.length; i++) words[i] |= other[i];
    let count = 0;
    for (let i = 0; i < words.length; i++) count += countBits(words[i]);
    return count;
  },
};

export async function collectKeyBits(
  executor: Executor,
  pipeline: OpenPipeline,
  key: Expr,
  { min, max }: Layout,
  plan: Plan,
): Promise<KeyBits> {
  const shares = await executor.run(pipeline, { kind: 'keyBits', key, min, max }, plan);
  const [count] = await executor.scheduler.runTasks(uniteKeyBits, [shares], shares.length * shares[0].length);
  return { min, max, words: shares[0], count };
}

export function listKeys({ min, max, words, count }: KeyBits, allocate = allocateNew): NumberVector {
  const out = fitsInt32({ min, max }) ? allocate(Int32Array, count) : allocate(Float64Array, count);
  return { kind: 'number', length: count, nulls: null, values: listBits(words, min, out) };
}

export const listKeyBits: Task<{ readonly arena: number; readonly bits: KeyBits }, NumberVector> = {
  name: 'query.list-key-bits',
  run: ({ arena, bits }, context) => listKeys(bits, context.local(Arenas).get(arena).allocator('a grouping')),
};
