// Bundles the package. Loading one file per module would triple the start-up time of a short process.
import { build } from 'esbuild';
import { bundleOptions, root } from './bundle-options.js';

const REQUIRED = /^(node:.*|@node-rs\/crc32|commander)$/;

/**
 * Loads Node's modules, and the CommonJS packages that start-up needs, by `require`. To `import` one, Node must first
 * list its exports: it starts a lexer for a package, and runs every lazy getter of a module of its own.
 */
const requireInsteadOfImport = {
  name: 'require-instead-of-import',
  setup(bundler) {
    bundler.onResolve({ filter: REQUIRED }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'required' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({
      contents: `module.exports = require('./scripts/node-require.js').nodeRequire('${path}');`,
      resolveDir: root,
    }));
  },
};

const options = {
  ...bundleOptions,
  outdir: 'dist',
  splitting: true,
  // Bundling turns top-level constants into variables, which hot loops must reload. This inlines the numeric ones.
  minifySyntax: true,
  // Less text to scan at start-up. Names are kept, and lines short, for stack traces.
  minifyWhitespace: true,
  lineLimit: 160,
  plugins: [requireInsteadOfImport],
};

// Entries that are built together are cut into more, smaller chunks, and each takes time to load.
const entries = { index: 'src/api/index.ts', worker: 'src/api/worker.ts', cli: 'src/cli/main.ts' };
await Promise.all(Object.entries(entries).map(([name, path]) => build({ ...options, entryPoints: { [name]: path } })));
