// The states of variances and covariances. They hold distances from a running mean, so large values lose nothing to rounding.
import { local, type Variable } from '../../../core/wasm/statements.js';
import { constant, type F64 } from '../../../core/wasm/values.js';
import { FIELD_BYTES } from './group-format.js';
import type { Fields } from './record-fields.js';

/** Which variables' distances are multiplied, for one variable and for two. */
const FACTORS = [
  [[0, 0]],
  [
    [0, 1],
    [0, 0],
    [1, 1],
  ],
];

interface Moments {
  readonly count: Variable<F64>;
  /** Sums of products of distances from the means, in the order of `FACTORS`. */
  readonly products: readonly Variable<F64>[];
  readonly means: readonly Variable<F64>[];
}

function momentsAt(fields: Fields, at: number, variables: number): Moments {
  const { length } = FACTORS[variables - 1];
  const [count, ...rest] = Array.from({ length: 1 + length + variables }, (_, i) => fields.float(at + i * FIELD_BYTES));
  return { count, products: rest.slice(0, length), means: rest.slice(length) };
}

/** Welford's method, for one value or a pair. */
export function addMoment(fields: Fields, at: number, values: readonly F64[]): void {
  const { count, products, means } = momentsAt(fields, at, values.length);
  const total = local(count.add(1));
  // Dividing here keeps the slow step out of the chain that leads from one row's mean to the next's.
  const share = local(constant('f64', 1).div(total));
  const held = means.map((mean) => local(mean));
  const distances = values.map((value, i) => local(value.sub(held[i])));
  const moved = held.map((mean, i) => local(mean.add(distances[i].mul(share))));
  count.set(total);
  for (const [i, [a, b]] of FACTORS[values.length - 1].entries())
    products[i].set(products[i].add(distances[a].mul(values[b].sub(moved[b]))));
  for (const [i, mean] of means.entries()) mean.set(moved[i]);
}

/** Chan's formula. */
export function mergeMoments(target: Fields, source: Fields, at: number, variables: number): void {
  const { count, products, means } = momentsAt(target, at, variables);
  const other = momentsAt(source, at, variables);
  const total = local(count.add(other.count));
  const share = local(other.count.div(total));
  const distances = means.map((mean, i) => local(other.means[i].sub(mean)));
  for (const [i, [a, b]] of FACTORS[variables - 1].entries())
    products[i].set(products[i].add(other.products[i].add(count.mul(share).mul(distances[a]).mul(distances[b]))));
  for (const [i, mean] of means.entries()) mean.set(mean.add(distances[i].mul(share)));
  count.set(total);
}
