// Bundles the package. Loading one file per module would triple the start-up time of a short process.
import { existsSync } from 'node:fs';
import { build } from 'esbuild';

const entries = { index: 'src/api/index.ts', worker: 'src/api/worker.ts', cli: 'src/cli/main.ts' };

await build({
  entryPoints: Object.fromEntries(Object.entries(entries).filter(([, path]) => existsSync(path))),
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  loader: { '.sql': 'text' },
});
