import { existsSync, readdirSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

/**
 * If opening `path` would create a database, gives the way to take that back: the files go, and the directories that
 * were made for them. Call it while the database is open, so that no other writer can have come in between.
 */
export function undoOfCreating(path: string): (() => void) | undefined {
  if (path === ':memory:') return undefined;
  const missing: string[] = [];
  for (let directory = resolve(path); !existsSync(directory); directory = dirname(directory)) missing.push(directory);
  if (missing.length === 0 && (!statSync(path).isDirectory() || readdirSync(path).length > 0)) return undefined;
  return () => {
    for (const name of readdirSync(path)) rmSync(join(path, name), { force: true });
    for (const directory of missing) if (readdirSync(directory).length === 0) rmdirSync(directory);
  };
}
