// Runs a TypeScript program of this repository against the built package: node scripts/run.js bench/main.ts [arguments]
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { build } from 'esbuild';
import { bundleOptions, root } from './bundle-options.js';

const [program, ...args] = process.argv.slice(2);
const outfile = join(root, 'build', program.replace(/\.ts$/, '.js'));
await import('./build.js');
await build({ ...bundleOptions, entryPoints: [program], outfile, external: ['bitloom'] });
process.exitCode = spawnSync(process.execPath, [outfile, ...args], { cwd: root, stdio: 'inherit' }).status ?? 1;
