// Bundles the package. Loading one file per module would triple the start-up time of a short process.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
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

/** The source files that some `import()` loads. */
const lazyFiles = new Set(
  readdirSync(join(root, 'src'), { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => join(root, 'src', name))
    .flatMap((file) =>
      Array.from(readFileSync(file, 'utf8').matchAll(/(?<!typeof )import\('(\.[^']+)\.js'\)/g), ([, path]) =>
        join(dirname(file), `${path}.ts`),
      ),
    ),
);

/**
 * esbuild makes a chunk for each set of lazy files that share some code, which would cut start-up's code into forty.
 * Here each lazy file imports all of `core`, which is loaded by then anyway, so that it stays in one.
 */
function inOneChunk(core) {
  return {
    name: 'in-one-chunk',
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/, namespace: 'file' }, ({ path }) =>
        lazyFiles.has(path)
          ? { contents: `import ${JSON.stringify(join(root, core))};${readFileSync(path, 'utf8')}`, loader: 'ts' }
          : undefined,
      );
    },
  };
}

function bundle(entryPoints, core) {
  return build({
    ...bundleOptions,
    entryPoints,
    outdir: 'dist',
    splitting: true,
    // Bundling turns top-level constants into variables, which hot loops must reload. This inlines the numeric ones.
    minifySyntax: true,
    plugins: [requireInsteadOfImport, inOneChunk(core)],
  });
}

await Promise.all([
  bundle({ index: 'src/api/index.ts', cli: 'src/cli/main.ts' }, 'src/api/index.ts'),
  bundle({ worker: 'src/api/worker.ts' }, 'src/api/worker.ts'),
]);
