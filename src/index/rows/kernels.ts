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
    if (cache.size === MAX_CACHED_SHAPES) forgetShapes();
    kernels = new Function(kernelSource(shape))() as Kernels;
    cache.set(shape, kernels);
  }
  return kernels;
}

/**
 * Ad hoc filters make many shapes that are seldom seen again. Compiling one costs about as much as this many passes
 * over a page, so it waits until it would have spared that many.
 */
const PASSES_BEFORE_TRIALS = 12_000;

/** Optimised, a trial takes under a microsecond. Until then every lane is a bigint, and it takes ten or more. */
const TRIAL_LANES = 256;
const OPTIMISED_TRIAL_MS = 0.003;
const trialLanes = new BigInt64Array(TRIAL_LANES);

const passesByShape = new Map<string, number | 'ready'>();

/**
 * Whether a shape's own sweep is fit to use. A new one is 25 times slower until V8 has optimised it, which can take
 * long on a busy machine. So a shape that recurs is run on a few lanes at each use, until that turns out quick.
 */
export function isSweepReady(shape: string, inputs: number, pages: number): boolean {
  const passes = passesByShape.get(shape) ?? 0;
  if (passes === 'ready') return true;
  if (passesByShape.size === MAX_CACHED_SHAPES) forgetShapes();
  const isReady = passes >= PASSES_BEFORE_TRIALS && isQuickInTrial(shape, inputs);
  passesByShape.set(shape, isReady ? 'ready' : passes + inputs * pages);
  return false;
}

function forgetShapes(): void {
  cache.clear();
  passesByShape.clear();
}

function isQuickInTrial(shape: string, inputs: number): boolean {
  const { sweep } = kernelsFor(shape);
  const lanes = new Array<BigInt64Array>(inputs).fill(trialLanes);
  const start = performance.now();
  sweep(trialLanes, ...lanes);
  return performance.now() - start < OPTIMISED_TRIAL_MS;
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
      // Failing rows are first only marked, so that no store waits for a cache miss and the misses overlap.
      for (let i = start; i < end; i++) {
        const row = rows[i], word = row >>> 5;
        rows[i] = row | (~(${expression(shape, 'word')} >>> row) << 31);
      }
      let kept = start;
      for (let i = start; i < end; i++) {
        const row = rows[i];
        rows[kept] = row;
        kept += ~row >>> 31;
      }
      return kept;
    },
  };`;
}

function expression(shape: string, index: string): string {
  let input = 0;
  return shape.replaceAll('#', () => `in${input++}[${index}]`);
}
