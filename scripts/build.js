// Bundles the package. Loading one file per module would triple the start-up time of a short process.
import { existsSync } from 'node:fs';
import { build } from 'esbuild';
import { bundleOptions } from './bundle-options.js';

const entries = { index: 'src/api/index.ts', worker: 'src/api/worker.ts', cli: 'src/cli/main.ts' };

await build({
  ...bundleOptions,
  entryPoints: Object.fromEntries(Object.entries(entries).filter(([, path]) => existsSync(path))),
  outdir: 'dist',
  splitting: true,
});
