import { readFileSync } from 'node:fs';
import { basename, relative, resolve } from 'node:path';
import { root } from '../bundle-options.js';

/**
 * Keeps the `eager` modules, and all that they import, in one file that `entry` loads. esbuild makes a chunk for each set
 * of `import()` targets that share code, which would cut them into dozens, each for Node to find and link. So the entry
 * and every target are made to import them all. None of them may await at its top level, or a target would wait for it.
 */
export function oneEagerChunk(entry, eager) {
  const importOf = (path) => `import ${JSON.stringify(resolve(root, path))};`;
  const imports = eager.map(importOf).join('\n');
  return {
    name: 'one-eager-chunk',
    setup(bundler) {
      bundler.onResolve({ filter: /^\./ }, ({ path, kind, resolveDir }) =>
        kind === 'dynamic-import' ? { path: relative(root, resolve(resolveDir, path)), namespace: 'lazy' } : undefined,
      );
      bundler.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
        contents: `${imports}\nexport * from ${JSON.stringify(`./${path}`)};`,
        resolveDir: root,
      }));
      bundler.onLoad({ filter: new RegExp(`${basename(entry)}$`), namespace: 'file' }, ({ path }) =>
        path === resolve(root, entry)
          ? { contents: `${readFileSync(path, 'utf8')}\n${imports}`, loader: 'ts' }
          : undefined,
      );
    },
  };
}
