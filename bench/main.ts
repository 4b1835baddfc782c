import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { Argument, InvalidArgumentError, Option, program } from 'commander';
import { Bench, type BenchOptions, type Suite } from './harness/bench.js';
import { installPeers } from './harness/peers.js';

const SUITES = readdirSync('bench/suites').map((file) => basename(file, '.ts'));

async function importSuite(name: string): Promise<Suite> {
  return (await import(`./suites/${name}.ts`)).suite;
}

function parseScale(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('Give a number above 0.');
  return Number(text);
}

/** Each suite gets a process of its own, so that none inherits another's caches or compiled code. */
async function runEverySuite(): Promise<boolean> {
  let passed = true;
  for (const name of SUITES) {
    if ((await importSuite(name)).optIn) continue;
    const [script, ...args] = process.argv.slice(1);
    if (spawnSync(process.execPath, [script, name, ...args], { stdio: 'inherit' }).status !== 0) passed = false;
  }
  return passed;
}

await program
  .name('npm run bench --')
  .description('Times Bitloom beside its peers. It fails on an error or a wrong answer, not on a missed target.')
  .addArgument(new Argument('[suite]', 'by default, all but the opt-in ones').choices(SUITES))
  .option('--scale <factor>', 'TPC-H scale factor; other data grows in proportion', parseScale, 1)
  .option('--quick', 'fewer runs: rougher figures')
  .option('--only <pattern>', 'only workloads whose name matches this regular expression')
  .option('--setup', 'generate and load the data, and time nothing')
  .option('--reload', "load Bitloom's databases again")
  .option('--peers', 'install LanceDB and SQLite (over 500 MB); they take part whenever they are installed')
  .addOption(new Option('--save', 'write the results to bench/results, for the docs').conflicts(['only', 'quick']))
  .action(async (name: string | undefined, options: BenchOptions & { peers?: boolean }) => {
    if (options.peers) installPeers();
    const passed =
      name === undefined ? await runEverySuite() : await new Bench(name, options).run(await importSuite(name));
    process.exitCode = passed ? 0 : 1;
  })
  .parseAsync();
