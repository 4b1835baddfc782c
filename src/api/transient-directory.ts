// Where a ':memory:' database keeps its files, which all threads must be able to find by name.

import { lstatSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { BitloomError } from '../core/errors.js';
import { nodeFiles } from '../core/system/node-files.js';
import { LOCK_FILE } from '../table/files/file-names.js';

const PREFIX = 'bitloom-memory-';

/** A directory that is younger may belong to a process that has yet to take its lock. */
const MIN_ABANDONED_MS = 10_000;

const inUse = new Set<string>();

/** Makes a private directory, and removes those that killed processes left beside it. */
export function makeTransientDirectory(parent: string): string {
  try {
    for (const name of readdirSync(parent)) if (name.startsWith(PREFIX)) removeIfAbandoned(join(parent, name));
    const directory = mkdtempSync(join(parent, PREFIX));
    if (inUse.size === 0) process.on('exit', removeAll);
    inUse.add(directory);
    return directory;
  } catch (cause) {
    const message = `cannot keep a :memory: database in ${parent} (${(cause as Error).message}); check spillDirectory`;
    throw new BitloomError('io', message, { file: parent }, { cause });
  }
}

export function removeTransientDirectory(directory: string): void {
  inUse.delete(directory);
  if (inUse.size === 0) process.off('exit', removeAll);
  rmSync(directory, { recursive: true, force: true });
}

function removeAll(): void {
  for (const directory of inUse) removeTransientDirectory(directory);
}

/** The writer's lock ends with its process. */
function removeIfAbandoned(directory: string): void {
  try {
    const status = lstatSync(directory);
    const isOwn = status.isDirectory() && status.uid === (process.getuid?.() ?? status.uid);
    if (!isOwn || Date.now() - status.mtimeMs < MIN_ABANDONED_MS) return;
    const lock = nodeFiles.tryLock(join(directory, LOCK_FILE), 'exclusive');
    lock?.release();
    if (lock) rmSync(directory, { recursive: true, force: true });
  } catch {
    // Another process got there first.
  }
}
