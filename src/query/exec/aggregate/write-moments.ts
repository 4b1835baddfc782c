// The states of variances and covariances. They sum distances from an origin near the mean, so large values lose
// nothing to rounding. The origin moves only as the count doubles, so a row needs no division.
import { local, type Variable, when } from '../../../core/wasm/statements.js';
import { type F64, type I32, select } from '../../../core/wasm/values.js';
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
/** A float's sign and exponent. */
const EXPONENT_BITS = 12;

interface Moments<Field extends F64 = F64> {
  readonly count: Field;
  readonly origins: readonly Field[];
  /** For each variable, the sum of its distances from the origin. */
  readonly sums: readonly Field[];
  /** Sums of products of distances, in the order of `FACTORS`. */
  readonly products: readonly Field[];
}

function momentsAt(fields: Fields, at: number, variables: number): Moments<Variable<F64>> {
  let next = 0;
  const take = (length: number): Variable<F64>[] =>
    Array.from({ length }, () => fields.float(at + next++ * FIELD_BYTES));
  return {
    count: take(1)[0],
    origins: take(variables),
    sums: take(variables),
    products: take(FACTORS[variables - 1].length),
  };
}

/** Takes one value or a pair. */
export function addMoment(fields: Fields, at: number, values: readonly F64[]): void {
  const state = momentsAt(fields, at, values.length);
  const { origins, sums } = state;
  const count = local(state.count);
  const isZeroOrPowerOfTwo = count.bits().shl(EXPONENT_BITS).eq(0);
  when(isZeroOrPowerOfTwo, () => {
    const means = origins.map((origin, i) => local(select(count.eq(0), values[i], origin.add(sums[i].div(count)))));
    assign(state, measuredFrom(means, state));
  });
  const distances = values.map((value, i) => local(value.sub(origins[i])));
  state.count.set(count.add(1));
  const products = FACTORS[values.length - 1].map(([a, b]) => distances[a].mul(distances[b]));
  fields.addFloats(at + (1 + origins.length) * FIELD_BYTES, [...distances, ...products]);
}

/** The origin of the larger side is kept. */
export function mergeMoments(target: Fields, source: Fields, at: number, variables: number): void {
  const [to, from] = [target, source].map((fields) => momentsAt(fields, at, variables));
  const origins = to.origins.map((origin, i) => local(select(from.count.gt(to.count), from.origins[i], origin)));
  const [a, b] = [to, from].map((moments) => measuredFrom(origins, moments));
  const sums = a.sums.map((sum, i) => sum.add(b.sums[i]));
  assign(to, { origins, sums, products: a.products.map((product, i) => product.add(b.products[i])) });
  to.count.set(to.count.add(from.count));
}

/** The count, and one of the sums of products, as measured from the means. It is infinite only by overflow. */
export function readMoment(fields: Fields, at: number, variables: number, place: number): { count: F64; product: F64 } {
  const { count, sums, products } = momentsAt(fields, at, variables);
  const [a, b] = FACTORS[variables - 1][place];
  const product = local(products[place].sub(sums[a].div(count).mul(sums[b])));
  const hasOverflowed = isInfinite(products[place]).and(sums[a].abs().lt(Infinity)).and(sums[b].abs().lt(Infinity));
  return { count, product: select(hasOverflowed, products[place], product) };
}

function measuredFrom(origins: readonly F64[], { count, sums, products, ...old }: Moments): Omit<Moments, 'count'> {
  const steps = origins.map((origin, i) => local(origin.sub(old.origins[i])));
  const moved = sums.map((sum, i) => local(sum.sub(count.mul(steps[i]))));
  return {
    origins,
    sums: moved,
    products: FACTORS[origins.length - 1].map(([a, b], i) =>
      local(
        select(
          isInfinite(products[i]),
          products[i],
          products[i].sub(steps[a].mul(moved[b])).sub(steps[b].mul(sums[a])),
        ),
      ),
    ),
  };
}

function assign(state: Moments<Variable<F64>>, values: Omit<Moments, 'count'>): void {
  for (const part of ['origins', 'sums', 'products'] as const)
    for (const [i, field] of state[part].entries()) field.set(values[part][i]);
}

function isInfinite(value: F64): I32 {
  return value.abs().eq(Infinity);
}
