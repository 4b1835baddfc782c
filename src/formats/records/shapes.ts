// What kinds of value a column has had. They decide between a scalar type, an array and JSON.
import { ALL_READINGS, DATE_READINGS, Reading } from './evidence.js';

/**
 * How a value was written, given as the readings that its syntax allows. So a JSON string is never evidence of a
 * number.
 */
export const Syntax = {
  /** A field of delimited text, which could be anything. */
  field: ALL_READINGS,
  /** A JSON number or boolean. */
  bare: Reading.point | Reading.boolean,
  string: DATE_READINGS,
  /** A string such as "NaN", for a number that JSON cannot write otherwise. */
  nonFinite: Reading.point,
  /** A JSON list or object. */
  nested: 0,
} as const;

/** As bits. */
export const Shape = {
  field: 1,
  scalar: 2,
  /** A list of scalars. */
  list: 4,
  /** A number or boolean in such a list. */
  bareElement: 8,
  /** An object, or any other list. */
  tree: 16,
} as const;
