// Bundles the package. Loading one file per module would triple the start-up time of a short process.
import { build } from 'esbuild';
import { bundleOptions } from './bundle-options.js';

await build({
  ...bundleOptions,
  entryPoints: { index: 'src/api/index.ts', worker: 'src/api/worker.ts', cli: 'src/cli/main.ts' },
  outdir: 'dist',
  splitting: true,
});
