// Checks on what JavaScript callers pass, whom no compiler stops.
import { BitloomError } from '../core/errors.js';
import { isPlainObject } from '../core/json/objects.js';
import { didYouMean } from '../core/suggest.js';

export { isPlainObject };

export function invalid(message: string): BitloomError {
  return new BitloomError('invalid', message);
}

/** A misspelt option must not pass for an absent one. */
export function checkOptions(options: unknown, known: readonly string[], method: string): void {
  if (!isPlainObject(options)) throw invalid(`the options of ${method} must be an object`);
  for (const key in options) {
    if (!known.includes(key)) throw invalid(`${method} has no option "${key}"${didYouMean(key, known)}`);
  }
  const { signal, onProgress } = options;
  if (onProgress !== undefined && typeof onProgress !== 'function') throw invalid('onProgress must be a function');
  if (signal !== undefined && !(signal instanceof AbortSignal)) throw invalid('signal must be an AbortSignal');
}

export function checkText(value: unknown, what: string): asserts value is string {
  if (typeof value !== 'string') throw invalid(`${what} must be a string`);
  if (!value.isWellFormed()) throw invalid(`${what} is not valid Unicode: it holds half of a surrogate pair`);
}

export function checkList(value: unknown, what: string): void {
  if (!Array.isArray(value)) throw invalid(`${what} must be an array`);
}

export function checkFlag(value: unknown, what: string): void {
  if (value !== undefined && typeof value !== 'boolean') throw invalid(`${what} must be true or false`);
}

export function checkCount(value: unknown, what: string, min = 0, max = Number.MAX_SAFE_INTEGER): void {
  if (value === undefined || (Number.isInteger(value) && Number(value) >= min && Number(value) <= max)) return;
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  throw invalid(`${what} must be a whole number ${range}`);
}
