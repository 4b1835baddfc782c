// Module hooks that let Node import this repository's TypeScript, and a .sql file as its text, as the bundler does.
import { existsSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { transform } from 'esbuild';

const LOADERS = { '.ts': 'ts', '.sql': 'text' };

const OPTIONS = {
  format: 'esm',
  target: `node${process.versions.node}`,
  tsconfigRaw: readFileSync(new URL('../../tsconfig.json', import.meta.url), 'utf8'),
  sourcemap: 'inline',
  sourcesContent: false,
};

/** TypeScript's imports name the .js file that a source would become. */
export function resolve(specifier, context, nextResolve) {
  if (specifier.startsWith('.') && specifier.endsWith('.js')) {
    const source = new URL(specifier.replace(/\.js$/, '.ts'), context.parentURL);
    if (existsSync(source)) return { url: source.href, shortCircuit: true };
  }
  return nextResolve(specifier, context);
}

/** Node asks these hooks' thread at every `import()`, even of a loaded module, and the engine has one in most statements. */
function importingOnce(code) {
  return code.replace(/\bawait import\(("\.[^"]+")\)/g, 'await ((import.meta.loaded ??= {})[$1] ??= import($1))');
}

export async function load(url, context, nextLoad) {
  const sourcefile = url.startsWith('file:') ? fileURLToPath(url) : '';
  const loader = LOADERS[extname(sourcefile)];
  if (!loader) return nextLoad(url, context);
  const { code } = await transform(readFileSync(sourcefile), { ...OPTIONS, loader, sourcefile });
  return { format: 'module', source: importingOnce(code), shortCircuit: true };
}
