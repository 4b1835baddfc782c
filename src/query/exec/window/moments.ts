// Variances and covariances of frames. They hold distances from a mean, so large values lose nothing to rounding.

import { outOfRange } from '../../../core/values/cast.js';
import { DOUBLE, scaleOf } from '../../../core/values/types.js';
import { valueAt } from '../../../core/vectors/vector.js';
import { foldValues } from './folds.js';
import { framesOf } from './frames.js';
import type { WindowFunction } from './window-input.js';

/** A lone variable is paired with itself. */
interface Moments {
  readonly count: number;
  readonly meanX: number;
  readonly meanY: number;
  /** The sum of the products of the distances from the means. */
  readonly products: number;
}

/** Chan's formula. */
function merge(a: Moments, b: Moments): Moments {
  const count = a.count + b.count;
  const share = b.count / count;
  const [dx, dy] = [b.meanX - a.meanX, b.meanY - a.meanY];
  const products = a.products + b.products + a.count * share * dx * dy;
  return { count, meanX: a.meanX + dx * share, meanY: a.meanY + dy * share, products };
}

export function spread(of: 'sample' | 'population', finish = (variance: number): number => variance): WindowFunction {
  return (input, allocate) => {
    const { rows, args, argTypes } = input;
    const { length } = rows;
    const units = argTypes.map((type) => 10 ** scaleOf(type));
    const read = (place: number, row: number): number =>
      Number(valueAt(args[place], row, argTypes[place])) / units[place];
    const last = args.length - 1;
    const itemOf = (row: number): Moments | null => {
      if (args[0].nulls?.[row] || args[last].nulls?.[row]) return null;
      const meanX = read(0, row);
      const meanY = last === 0 ? meanX : read(last, row);
      return { count: 1, meanX, meanY, products: Number.isFinite(meanX) && Number.isFinite(meanY) ? 0 : NaN };
    };
    const [values, nulls] = [allocate(Float64Array, length), allocate(Uint8Array, length)];
    foldValues(input, framesOf(input), itemOf, merge, (row, moments) => {
      const degrees = moments ? moments.count - Number(of === 'sample') : 0;
      nulls[row] = Number(degrees === 0);
      values[row] = moments && degrees > 0 ? finish(moments.products / degrees) : 0;
      // An infinite input gives NaN, so this comes only of overflow.
      if (Math.abs(values[row]) === Infinity) throw outOfRange(DOUBLE);
    });
    return { kind: 'number', length, nulls, values };
  };
}
