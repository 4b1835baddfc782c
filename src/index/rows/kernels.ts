/**
 * Loops generated from a formula's shape, such as `(#&(#^#)&(~#))`, in which each `#` is the next input.
 * A shape is made of those characters only.
 */
interface Kernels {
  /** Evaluates the formula for every row. */
  readonly sweep: (out: BigInt64Array, ...inputs: BigInt64Array[]) => void;
  /** Keeps those of `rows[start, end)` that satisfy the formula. Returns their end. */
  readonly probe: (rows: Int32Array, start: number, end: number, ...inputs: Int32Array[]) => number;
}

/** Spreads the loop's own checks over several lanes. A page's lanes are a multiple of this. */
const UNROLL = 4;
const MAX_CACHED_SHAPES = 1024;

const cache = new Map<string, Kernels>();

export function kernelsFor(shape: string): Kernels {
  let kernels = cache.get(shape);
  if (!kernels) {
    if (cache.size === MAX_CACHED_SHAPES) cache.clear();
    kernels = new Function(kernelSource(shape))() as Kernels;
    cache.set(shape, kernels);
  }
  return kernels;
}

function kernelSource(shape: string): string {
  const inputs = Array.from(shape.matchAll(/#/g), (_, i) => `in${i}`).join(', ');
  // V8 keeps 64-bit AND, OR and XOR in registers, but would allocate a bigint for each NOT.
  const laneShape = shape.replaceAll('(~', '(-1n^');
  const steps = Array.from({ length: UNROLL }, (_, k) => `out[i + ${k}] = ${expression(laneShape, `i + ${k}`)};`);
  return `return {
    sweep(out, ${inputs}) {
      for (let i = 0, end = out.length; i < end; i += ${UNROLL}) {
        ${steps.join('\n        ')}
      }
    },
    probe(rows, start, end, ${inputs}) {
      let kept = start;
      for (let i = start; i < end; i++) {
        const row = rows[i], word = row >>> 5;
        rows[kept] = row;
        kept += (${expression(shape, 'word')} >>> row) & 1;
      }
      return kept;
    },
  };`;
}

function expression(shape: string, index: string): string {
  let input = 0;
  return shape.replaceAll('#', () => `in${input++}[${index}]`);
}
