// Builds dist/: all the code as one script, which V8 can keep compiled, and a small file for each way into it.
import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { linkChunks } from './bundle/link.js';
import { licenceNotices, onlyChosenPackages } from './bundle/packages.js';
import { bundleOptions, root } from './bundle-options.js';

const inDist = (name) => join(root, 'dist', name);

/** An `import` of the loader would have Node start a lexer, to list its exports. */
const LOADER = `process.getBuiltinModule('node:module').createRequire(import.meta.url)('./loader.cjs')`;

const { outputFiles, metafile } = await build({
  ...bundleOptions,
  entryPoints: { index: 'src/api/index.ts', cli: 'src/cli/main.ts', worker: 'src/api/worker.ts' },
  outdir: 'dist',
  splitting: true,
  // Bundling turns top-level constants into variables, which hot loops must reload. This inlines the numeric ones.
  minifySyntax: true,
  packages: 'bundle',
  plugins: [onlyChosenPackages],
  metafile: true,
  write: false,
});

mkdirSync(inDist(''), { recursive: true });
copyFileSync(join(root, 'scripts/bundle/loader.cjs'), inDist('loader.cjs'));
writeFileSync(inDist('THIRD-PARTY-NOTICES'), licenceNotices(Object.keys(metafile.inputs)));
writeFileSync(
  inDist('index.js'),
  `export const { ${metafile.outputs['dist/index.js'].exports.join(', ')} } = ${LOADER}.evaluate('./index.js');\n`,
);
writeFileSync(
  inDist('cli.js'),
  `#!/usr/bin/env node\nprocess.exitCode = await ${LOADER}.evaluate('./cli.js').main(process.argv.slice(2));\n`,
  { mode: 0o755 },
);
writeFileSync(inDist('worker.cjs'), `require('./loader.cjs').evaluate('./worker.js');\n`);

const script = linkChunks(outputFiles);
if (!existsSync(inDist('bitloom.js')) || readFileSync(inDist('bitloom.js'), 'utf8') !== script) {
  // V8 checks only a script's length against its compiled code, so none may outlive the script that it was made from.
  for (const name of readdirSync(inDist(''))) if (name.endsWith('.compiled')) rmSync(inDist(name));
  writeFileSync(inDist('bitloom.js'), script);
}
const rehearsal = spawnSync(process.execPath, [join(root, 'scripts/bundle/rehearse.js')], {
  stdio: ['ignore', 'ignore', 'pipe'],
});
if (rehearsal.status !== 0) console.warn(`No compiled code was kept, so start-up will be slower:\n${rehearsal.stderr}`);
