import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';

/** What depends on this checkout's code: Bitloom's databases, scratch files and results. */
export const WORK_FOLDER = resolve('build/bench');
/** What checkouts can share: inputs, the peers and their databases. */
export const DATA_FOLDER = resolve(process.env.BITLOOM_BENCH_DATA ?? join(WORK_FOLDER, 'data'));
/** The results that the docs are drawn from. */
export const SAVED_RESULTS_FOLDER = resolve('bench/results');

/** Returns `path`, after making that file or folder if it is missing. Half-made ones never get the name. */
export async function cached(path: string, make: (path: string) => Promise<unknown>): Promise<string> {
  if (existsSync(path)) return path;
  console.error(`making ${path}`);
  const staging = join(dirname(path), `partial-${process.pid}-${basename(path)}`);
  await mkdir(staging, { recursive: true });
  try {
    const made = join(staging, basename(path));
    await make(made);
    if (!existsSync(path)) await rename(made, path);
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
  return path;
}

export async function folderBytes(path: string): Promise<number> {
  const entries = await Promise.all((await readdir(path, { recursive: true })).map((name) => stat(join(path, name))));
  return entries.reduce((sum, entry) => sum + (entry.isFile() ? entry.size : 0), 0);
}
