import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { root } from '../bundle-options.js';

/** Plain JavaScript in many files, which every short command would otherwise wait for. None appears in the API. */
const BUNDLED = /^(commander|hyparquet|hyparquet-writer|msgpackr|string-width)($|\/)/;

/** Bundles those packages, with whatever they import, and leaves the others to be loaded where they are installed. */
export const onlyChosenPackages = {
  name: 'only-chosen-packages',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^.]/ }, ({ path, kind, importer }) =>
      kind === 'entry-point' || BUNDLED.test(path) || importer.includes('node_modules')
        ? undefined
        : { path, external: true },
    );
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
