import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SAVED_RESULTS_FOLDER } from '../harness/folders.js';
import type { SuiteResults } from '../harness/results.js';

/** The fresh suites come first, then the rest by scale and name. */
export function savedResults(): SuiteResults[] {
  const isFresh = ({ suite }: SuiteResults): number => Number(suite.startsWith('fresh'));
  return readdirSync(SAVED_RESULTS_FOLDER)
    .map((file): SuiteResults => JSON.parse(readFileSync(join(SAVED_RESULTS_FOLDER, file), 'utf8')))
    .sort((a, b) => isFresh(b) - isFresh(a) || a.scale - b.scale || a.suite.localeCompare(b.suite));
}
