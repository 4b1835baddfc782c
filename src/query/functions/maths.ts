import { divisionByZero } from '../../core/errors.js';
import { SAFE_DIGITS } from '../../core/text/numbers.js';
import { asDecimal, outOfRange, rangeCheck, rescale, roundAsPrinted } from '../../core/values/cast.js';
import { type Rounding, remainderExact } from '../../core/values/rounding.js';
import {
  BIGINT,
  BOOLEAN,
  DOUBLE,
  decimal,
  INT,
  isFloat,
  isNumeric,
  MAX_DECIMAL_PRECISION,
  type SqlType,
  scaleOf,
} from '../../core/values/types.js';
import { type Exact, powerOfTen } from '../../core/values/values.js';
import { ofIntegers } from './bits.js';
import {
  type ArgumentType,
  badArgument,
  converts,
  type FunctionTable,
  fixed,
  type Implementation,
  overloaded,
  type ScalarFunction,
  type Signature,
} from './function.js';
import { unified } from './variadic.js';

/** A function of doubles. Finite arguments must give a finite result. */
function ofDoubles(name: string, run: (...args: number[]) => number, arity = 1): ScalarFunction {
  return fixed(Array(arity).fill(DOUBLE), DOUBLE, (...args: number[]) => {
    const result = run(...args);
    if (Number.isFinite(result) || !args.every(Number.isFinite)) return result;
    throw Number.isNaN(result) || args[0] === 0
      ? badArgument(`${name}(${args.join(', ')}) is undefined`)
      : outOfRange(DOUBLE);
  });
}

function numeric(argTypes: readonly ArgumentType[], arity: number): Signature | undefined {
  const signature = argTypes.length === arity ? unified(argTypes, DOUBLE) : undefined;
  return signature && isNumeric(signature.type) ? signature : undefined;
}

const FLOAT_ROUNDING: Readonly<Record<Rounding, (value: number) => number>> = {
  nearest: (value) => (value < 0 ? -Math.round(-value) : Math.round(value)),
  floor: Math.floor,
  ceiling: Math.ceil,
  truncate: Math.trunc,
};

/** Beyond this many places either side of the point, rounding gives the same as at it. */
const MAX_PLACES = 400;

export function clampPlaces(places: number): number {
  return Math.min(Math.max(places, -MAX_PLACES), MAX_PLACES);
}

/** Rounds the shortest decimal form, which gives what a reader of that form expects: 1.005 becomes 1.01. */
function roundFloat(value: number, places: number, rounding: Rounding): number {
  if (!Number.isFinite(value) || value === 0) return value;
  const digits = roundAsPrinted(value, places, rounding);
  const areExactDoubles = typeof digits === 'number' && places >= 0 && places <= SAFE_DIGITS;
  const rounded = areExactDoubles ? digits / (powerOfTen(places) as number) : Number(`${digits}e${-places}`);
  if (!Number.isFinite(rounded)) throw outOfRange(DOUBLE);
  return rounded;
}

/** A decimal keeps as many places as it is rounded to, if that is known before the rows are. */
function roundedType(type: SqlType, places: number | undefined): SqlType {
  if (isFloat(type)) return DOUBLE;
  if (type.kind !== 'decimal' && places === 0) return type;
  const { precision, scale } = asDecimal(type);
  const kept = Math.min(Math.max(places ?? scale, 0), MAX_DECIMAL_PRECISION);
  return decimal(Math.min(precision - scale + 1 + kept, MAX_DECIMAL_PRECISION), kept);
}

function rounder(rounding: Rounding, maxArguments: 1 | 2): ScalarFunction {
  return {
    resolve(argTypes, constants): Signature | undefined {
      const [operand = DOUBLE, placesType] = argTypes;
      if (argTypes.length < 1 || argTypes.length > maxArguments) return undefined;
      if (!isNumeric(operand) || !converts(placesType, INT)) return undefined;
      const places = argTypes.length === 1 ? 0 : Number(constants?.[1]);
      return {
        parameterTypes: [isFloat(operand) ? DOUBLE : operand, INT].slice(0, argTypes.length),
        type: roundedType(operand, Number.isInteger(places) ? places : undefined),
      };
    },
    implement([operand, placesType], type): Implementation {
      if (isFloat(type)) {
        if (!placesType) return FLOAT_ROUNDING[rounding] as Implementation;
        return (value, places) => roundFloat(value as number, clampPlaces(places as number), rounding);
      }
      const checked = rangeCheck(type);
      return (value, places = 0) => {
        const kept = clampPlaces(places as number);
        return checked(rescale(rescale(value as Exact, scaleOf(operand), kept, rounding), kept, scaleOf(type)));
      };
    },
  };
}

const abs: ScalarFunction = {
  resolve: (argTypes) => numeric(argTypes, 1),
  implement(_, type): Implementation {
    if (isFloat(type)) return Math.abs as Implementation;
    const checked = rangeCheck(type);
    return (value) => ((value as Exact) < 0 ? checked(-(value as Exact)) : value);
  },
};

const sign: ScalarFunction = {
  resolve(argTypes): Signature | undefined {
    const signature = numeric(argTypes, 1);
    return signature?.type.kind === 'decimal' ? { ...signature, type: decimal(1, 0) } : signature;
  },
  // Adding zero turns -0 into 0.
  implement: () => (value) => Math.sign(Number(value)) + 0,
};

const mod: ScalarFunction = {
  resolve: (argTypes) => numeric(argTypes, 2),
  implement: () => (dividend, divisor) => {
    if (divisor === 0) throw divisionByZero();
    return remainderExact(dividend as Exact, divisor as Exact);
  },
};

function gcd(first: bigint, second: bigint): bigint {
  if (second === 0n) return first < 0n ? -first : first;
  return gcd(second, first % second);
}

function lcm(first: bigint, second: bigint): bigint {
  const product = first * second;
  return product === 0n ? 0n : (product < 0n ? -product : product) / gcd(first, second);
}

/** Which of `count` equal buckets from `start` to `end` has the value: 0 is before them, and `count + 1` after. */
function widthBucket(...[value, start, end, count]: number[]): number {
  if (count <= 0 || start === end || Number.isNaN(value) || !Number.isFinite(end - start))
    throw badArgument('width_bucket takes a number, two finite bounds that differ, and a count above zero');
  const [offset, width] = start < end ? [value - start, end - start] : [start - value, start - end];
  if (offset < 0) return 0;
  return offset >= width ? count + 1 : Math.min(Math.floor((offset * count) / width) + 1, count);
}

/** Decimals of one scale are taken as the whole numbers that hold them, so that none is rounded off a bucket's edge. */
const bucketOfWidth: ScalarFunction = {
  resolve(argTypes): Signature | undefined {
    const bounds = argTypes.length === 4 && converts(argTypes[3], INT) ? numeric(argTypes.slice(0, 3), 3) : undefined;
    return bounds && { parameterTypes: [...bounds.parameterTypes, INT], type: BIGINT };
  },
  implement:
    () =>
    (...args) =>
      widthBucket(...args.map(Number)),
};

function floatTest(test: (value: number) => boolean): ScalarFunction {
  return fixed([DOUBLE], BOOLEAN, (value: number) => Number(test(value)));
}

const FROM_MATH = ['sqrt', 'cbrt', 'exp', 'log10', 'log2', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan'] as const;

export const MATH_FUNCTIONS: FunctionTable = {
  ...Object.fromEntries(FROM_MATH.map((name) => [name, ofDoubles(name, Math[name])])),
  abs,
  sign,
  mod,
  gcd: ofIntegers(gcd),
  lcm: ofIntegers(lcm),
  width_bucket: bucketOfWidth,
  isnan: floatTest(Number.isNaN),
  isinf: floatTest((value) => Math.abs(value) === Infinity),
  isfinite: floatTest(Number.isFinite),
  round: rounder('nearest', 2),
  trunc: rounder('truncate', 2),
  floor: rounder('floor', 1),
  ceil: rounder('ceiling', 1),
  power: ofDoubles('power', Math.pow, 2),
  ln: ofDoubles('ln', Math.log),
  log: overloaded(
    ofDoubles('log', Math.log10),
    ofDoubles('log', (base, value) => (base > 0 ? Math.log10(value) / Math.log10(base) : Number.NaN), 2),
  ),
  atan2: ofDoubles('atan2', Math.atan2, 2),
  degrees: ofDoubles('degrees', (radians) => radians / (Math.PI / 180)),
  radians: ofDoubles('radians', (degrees) => degrees * (Math.PI / 180)),
  pi: fixed([], DOUBLE, () => Math.PI),
  random: { ...fixed([], DOUBLE, Math.random), volatile: true },
};
