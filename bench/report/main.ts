// Redraws the figures in the README and docs/benchmarks.md from bench/results.
import { readFileSync, writeFileSync } from 'node:fs';
import { drawChart } from './chart.js';
import { CHARTED, headlines } from './headlines.js';
import { savedResults } from './saved.js';
import { lossTable, summaryTable } from './tables.js';

/** Replaces what stands between the page's two markers. */
function fillIn(page: string, content: string): void {
  const text = readFileSync(page, 'utf8');
  const [before, , after] = text.split(/<!-- \/?figures -->/);
  if (after === undefined) throw new Error(`${page} has no <!-- figures --> and <!-- /figures --> markers`);
  writeFileSync(page, `${before}<!-- figures -->\n${content}\n<!-- /figures -->${after}`);
}

const results = savedResults();
const bars = headlines(results);
const charted = bars.filter(({ label }) => CHARTED.includes(label));
const description = charted.map(({ label, text }) => `${label}: ${text}`).join('; ');
writeFileSync('docs/speed.svg', drawChart(charted));
const legend = "Fresh is a query's only run in a new process. Warm is the median after a warm-up.";
fillIn('README.md', `![${description}](docs/speed.svg)\n\n${legend}\nMeasured at scale 1 on ${results[0].machine}.`);
const losses = `### Losses\n\nEach group of workloads that has one under 1x, with its worst.\n\n${lossTable(results)}`;
fillIn('docs/benchmarks.md', `Measured on ${results[0].machine}.\n\n${summaryTable(bars)}\n\n${losses}`);
