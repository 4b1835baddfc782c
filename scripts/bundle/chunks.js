import { relative, resolve } from 'node:path';
import { root } from '../bundle-options.js';

/**
 * Keeps all that `entry` needs at once in one file. esbuild makes a chunk for each set of `import()` targets that share
 * code, which would cut it into dozens, each for Node to find and link. So every target imports the whole entry too.
 */
export function oneEagerChunk(entry) {
  return {
    name: 'one-eager-chunk',
    setup(bundler) {
      bundler.onResolve({ filter: /^\./ }, ({ path, kind, resolveDir }) =>
        kind === 'dynamic-import' ? { path: relative(root, resolve(resolveDir, path)), namespace: 'lazy' } : undefined,
      );
      bundler.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
        contents: `import ${JSON.stringify(`./${entry}`)}; export * from ${JSON.stringify(`./${path}`)};`,
        resolveDir: root,
      }));
    },
  };
}
