// Prints every saved figure beside its target, or those of the suites that are named.
import { savedResults } from './saved.js';
import { resultTables } from './tables.js';

const suites = process.argv.slice(2);
const results = savedResults().filter(({ suite }) => suites.length === 0 || suites.includes(suite));
if (results.length === 0) throw new Error(`no results are saved for ${suites.join(', ')}`);
console.log(resultTables(results));
