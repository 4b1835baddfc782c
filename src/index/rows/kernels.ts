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
const UNROLL = 8;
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

/**
 * A new sweep runs for some milliseconds before V8 has optimised it, which is what it then saves over this many pages.
 * Ad hoc filters make many shapes that are seldom seen again.
 */
const PAGES_BEFORE_FUSING = 1024;

const pagesByShape = new Map<string, number>();

/** Notes that a shape is wanted for some more pages, and says whether it has earned a sweep of its own. */
export function isWorthFusing(shape: string, pages: number): boolean {
  const seen = pagesByShape.get(shape) ?? 0;
  if (seen >= PAGES_BEFORE_FUSING) return true;
  if (pagesByShape.size === MAX_CACHED_SHAPES) pagesByShape.clear();
  pagesByShape.set(shape, seen + pages);
  return false;
}

function kernelSource(shape: string): string {
  const inputs = Array.from(shape.matchAll(/#/g), (_, i) => `in${i}`).join(', ');
  // V8 keeps 64-bit AND, OR and XOR in registers, but would allocate a bigint for each NOT.
  const laneShape = shape.replaceAll('(~', '(-1n^');
  const steps = Array.from(
    { length: UNROLL },
    (_, k) => `lane = (i + ${k}) | 0; out[lane] = ${expression(laneShape, 'lane')};`,
  );
  return `return {
    sweep(out, ${inputs}) {
      for (let i = 0, lane = 0, end = out.length; i < end; i = (i + ${UNROLL}) | 0) {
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
