import type { FunctionTable } from '../function.js';
import { JSON_BUILDING_FUNCTIONS, JSON_BUILDING_OPERATIONS } from './building.js';
import { JSON_READING_FUNCTIONS, JSON_READING_OPERATIONS } from './reading.js';

/** JSON and JSONB are one type, so `typeof` is both `json_typeof` and `jsonb_typeof`. */
export function underJsonNames<T>(bySuffix: Readonly<Record<string, T>>): [string, T][] {
  return Object.entries(bySuffix).flatMap(([suffix, entry]): [string, T][] => [
    [`json_${suffix}`, entry],
    [`jsonb_${suffix}`, entry],
  ]);
}

export const JSON_FUNCTIONS: FunctionTable = Object.fromEntries(
  underJsonNames({ ...JSON_READING_FUNCTIONS, ...JSON_BUILDING_FUNCTIONS }),
);

export const JSON_OPERATIONS: FunctionTable = { ...JSON_READING_OPERATIONS, ...JSON_BUILDING_OPERATIONS };
