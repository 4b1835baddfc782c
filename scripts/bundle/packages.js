import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { isAbsolute, join, resolve } from 'node:path';
import { root } from '../bundle-options.js';

/** Plain JavaScript in many files, which every short command would otherwise wait for. None appears in the API. */
const BUNDLED = /^(commander|hyparquet|hyparquet-writer|msgpackr|string-width)($|\/)/;

/**
 * Bundles those packages, with whatever they import, and leaves the others to be loaded where they are installed.
 * Node's own modules are loaded by `require`: to copy the exports of one, `import` loads all that it had put off.
 */
export const packageLoading = {
  name: 'package-loading',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^.]/ }, ({ path, kind, importer }) => {
      if (kind === 'import-statement' && isBuiltin(path)) return { path, namespace: 'required' };
      if (kind === 'entry-point' || isAbsolute(path) || BUNDLED.test(path) || importer.includes('node_modules'))
        return undefined;
      return { path, external: true };
    });
    bundler.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};

/** The licence of each package that one of these files belongs to. */
export function licenceNotices(files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  return Array.from(folders, (relative) => {
    const folder = resolve(root, relative);
    const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    return `${name} ${version}\n\n${readFileSync(join(folder, licence), 'utf8').trim()}\n`;
  }).join('\n\n');
}
