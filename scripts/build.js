// Builds dist/: a bundle each for the API, the command and worker threads. See "Start-up" in docs/architecture.md.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { oneEagerChunk } from './bundle/chunks.js';
import { licenceNotices, packageLoading } from './bundle/packages.js';
import { bundleOptions, root } from './bundle-options.js';

const dist = join(root, 'dist');

const options = {
  ...bundleOptions,
  outdir: dist,
  packages: 'bundle',
  // Bundling turns top-level constants into variables, which hot loops must reload. This inlines the numeric ones.
  minifySyntax: true,
  // Names are kept, for stack traces and profiles, and lines short, since Node prints the line of an uncaught error.
  minifyWhitespace: true,
  lineLimit: 160,
  metafile: true,
  write: false,
};

/** An ES module, with a file for each part that is imported on first use. */
function buildModule(name, entry, eager = [entry]) {
  return build({
    ...options,
    entryPoints: { [name]: entry },
    splitting: true,
    chunkNames: `chunks/${name}-[name]-[hash]`,
    // Not createRequire: a program's CommonJS bundle has no import.meta.url, and must get as far as the error of `open`.
    banner: { js: 'const require = process.getBuiltinModule;' },
    plugins: [oneEagerChunk(entry, eager), packageLoading],
  });
}

/** One CommonJS file, which spares each new thread from starting Node's loader of ES modules. */
function buildScript(name, entry) {
  return build({
    ...options,
    entryPoints: { [name]: entry },
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    // Its only use is as the argument of createRequire, which also takes a path.
    define: { 'import.meta.url': '__filename' },
    plugins: [packageLoading],
  });
}

/** The page of `bitloom explore`, which only browsers load. */
function buildPage() {
  return build({
    ...options,
    entryPoints: ['src/explore/main.tsx', 'src/explore/index.html', 'src/explore/icon.svg'],
    outdir: join(dist, 'explore'),
    platform: 'browser',
    target: 'es2022',
    minify: true,
    splitting: true,
    loader: { '.html': 'copy', '.svg': 'copy' },
  });
}

const builds = await Promise.all([
  buildModule('index', 'src/api/index.ts'),
  // The command usually prints rows as text, so it loads that code at once.
  buildModule('cli', 'src/cli/bin.ts', [
    'src/cli/main.ts',
    'src/formats/export.ts',
    'src/formats/write/encode-text.ts',
  ]),
  buildScript('worker', 'src/api/worker.ts'),
  buildPage(),
]);
const files = new Map(builds.flatMap(({ outputFiles }) => outputFiles.map(({ path, text }) => [path, text])));
const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
files.set(join(dist, 'THIRD-PARTY-NOTICES'), licenceNotices(inputs));

// Files that have not changed are left alone, since a running program may be about to load them.
for (const [path, text] of files) {
  if (existsSync(path) && readFileSync(path, 'utf8') === text) continue;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
}
for (const folder of ['chunks', 'explore']) {
  for (const name of readdirSync(join(dist, folder))) {
    const path = join(dist, folder, name);
    if (!files.has(path)) rmSync(path);
  }
}
