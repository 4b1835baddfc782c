// The states of variances and covariances. They hold distances from a running mean, so large values lose nothing to rounding.
import { local } from '../../../core/wasm/statements.js';
import { constant, type F64 } from '../../../core/wasm/values.js';
import { FIELD_BYTES } from './group-format.js';
import type { Fields } from './record-fields.js';

/** A count, a sum of products of distances from the means, and each variable's mean. A lone variable is paired with itself. */
function momentsAt(fields: Fields, at: number, variables: number): ReturnType<Fields['float']>[] {
  return Array.from({ length: 2 + variables }, (_, field) => fields.float(at + field * FIELD_BYTES));
}

/** Welford's method, for one value or a pair. */
export function addMoment(fields: Fields, at: number, values: readonly F64[]): void {
  const [count, products, ...means] = momentsAt(fields, at, values.length);
  const total = local(count.add(1));
  // Dividing here keeps the slow step out of the chain that leads from one row's mean to the next's.
  const share = local(constant('f64', 1).div(total));
  const distances = values.map((value, i) => local(value.sub(means[i])));
  const moved = means.map((mean, i) => local(mean.add(distances[i].mul(share))));
  const last = values.length - 1;
  count.set(total);
  products.set(products.add(distances[0].mul(values[last].sub(moved[last]))));
  for (const [i, mean] of means.entries()) mean.set(moved[i]);
}

/** Chan's formula. */
export function mergeMoments(target: Fields, source: Fields, at: number, variables: number): void {
  const [count, products, ...means] = momentsAt(target, at, variables);
  const [otherCount, otherProducts, ...otherMeans] = momentsAt(source, at, variables);
  const total = local(count.add(otherCount));
  const share = local(otherCount.div(total));
  const distances = means.map((mean, i) => local(otherMeans[i].sub(mean)));
  products.set(
    products.add(
      otherProducts.add(
        count
          .mul(share)
          .mul(distances[0])
          .mul(distances[variables - 1]),
      ),
    ),
  );
  for (const [i, mean] of means.entries()) mean.set(mean.add(distances[i].mul(share)));
  count.set(total);
}
