// Redraws the figures in the README and docs/benchmarks.md from bench/results.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SAVED_RESULTS_FOLDER } from '../harness/folders.js';
import type { SuiteResults } from '../harness/results.js';
import { drawChart } from './chart.js';
import { headlines } from './headlines.js';
import { headlineTable, resultTables } from './tables.js';

/** Replaces what stands between the page's two markers. */
function fillIn(page: string, content: string): void {
  const text = readFileSync(page, 'utf8');
  const [before, , after] = text.split(/<!-- \/?figures -->/);
  if (after === undefined) throw new Error(`${page} has no <!-- figures --> and <!-- /figures --> markers`);
  writeFileSync(page, `${before}<!-- figures -->\n${content}\n<!-- /figures -->${after}`);
}

const isFresh = ({ suite }: SuiteResults): number => Number(suite.startsWith('fresh'));
const results = readdirSync(SAVED_RESULTS_FOLDER)
  .map((file): SuiteResults => JSON.parse(readFileSync(join(SAVED_RESULTS_FOLDER, file), 'utf8')))
  .sort((a, b) => isFresh(b) - isFresh(a) || a.scale - b.scale || a.suite.localeCompare(b.suite));

const bars = headlines(results);
const description = bars.map(({ label, text }) => `${label}: ${text}`).join('; ');
writeFileSync('docs/speed.svg', drawChart(bars));
const legend = "Fresh is a query's only run in a new process. Warm is the median after a warm-up.";
fillIn('README.md', `![${description}](docs/speed.svg)\n\n${legend}\nMeasured at scale 1 on ${results[0].machine}.`);
fillIn('docs/benchmarks.md', `${headlineTable(bars)}\n\n${resultTables(results)}`);
