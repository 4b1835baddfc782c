import { spawnSync } from 'node:child_process';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

/** Bundles a TypeScript program, so that its workers can load it too, and runs it in a process of its own. */
export async function runProgram(entry: string) {
  const outfile = join(import.meta.dirname, '../../build', `${basename(entry, '.ts')}.mjs`);
  await build({ entryPoints: [entry], outfile, bundle: true, format: 'esm', platform: 'node', packages: 'external' });
  return spawnSync(process.execPath, [outfile], { encoding: 'utf8', timeout: 100_000 });
}
