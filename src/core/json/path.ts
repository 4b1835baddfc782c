// The way from a JSON value to one inside it.
import { CHARACTER_COST, spend } from '../threads/work-meter.js';
import { jsonElements, jsonKind, jsonMember } from './scan.js';

/**
 * A string is an object's key. A number is an array's position, from 0, or from the end if it is negative.
 * Digits in a path that is given as text, such as `'{tags,0}'`, are whichever the value there takes: `['0']`.
 */
export type PathStep = string | number | readonly [string];

export type JsonPath = readonly PathStep[];

/** A path as the one TEXT argument of a call. */
export function encodePath(path: JsonPath): string {
  return JSON.stringify(path);
}

export function decodePath(text: string): JsonPath {
  return JSON.parse(text);
}

export function stepOfText(text: string): PathStep {
  return /^\s*[+-]?\d+$/.test(text) ? [text] : text;
}

/** Undefined if the step finds nothing in an object. */
export function keyOfStep(step: PathStep): string | undefined {
  if (typeof step === 'number') return undefined;
  return typeof step === 'string' ? step : step[0];
}

/** Undefined if the step finds nothing in an array. */
export function positionOfStep(step: PathStep): number | undefined {
  if (typeof step === 'string') return undefined;
  return typeof step === 'number' ? step : Number(step[0]);
}

/** Undefined if there is no value there. */
export function jsonAt(json: string, path: JsonPath): string | undefined {
  let value: string | undefined = json;
  for (let i = 0; i < path.length && value !== undefined; i++) value = follow(value, path[i]);
  return value;
}

function follow(json: string, step: PathStep): string | undefined {
  spend(json.length * CHARACTER_COST);
  const [kind, key, position] = [jsonKind(json), keyOfStep(step), positionOfStep(step)];
  if (kind === 'object' && key !== undefined) return jsonMember(json, key);
  return kind === 'array' && position !== undefined ? jsonElements(json).at(position) : undefined;
}
