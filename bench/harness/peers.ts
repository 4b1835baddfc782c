// LanceDB and SQLite are large, so they are installed on request, beside the data, from bench/package.json.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { DATA_FOLDER } from './folders.js';

const PEERS_FOLDER = join(DATA_FOLDER, 'peers');

export const requirePeer = createRequire(join(PEERS_FOLDER, 'package.json'));

export function hasPeers(): boolean {
  return existsSync(join(PEERS_FOLDER, 'node_modules/better-sqlite3/build/Release/better_sqlite3.node'));
}

export function installPeers(): void {
  if (hasPeers()) return;
  mkdirSync(PEERS_FOLDER, { recursive: true });
  for (const file of ['package.json', 'package-lock.json']) copyFileSync(join('bench', file), join(PEERS_FOLDER, file));
  const npm = (...args: string[]): unknown => execFileSync('npm', args, { cwd: PEERS_FOLDER, stdio: 'inherit' });
  npm('ci', '--ignore-scripts');
  npm('rebuild', 'better-sqlite3', '--build-from-source');
}
