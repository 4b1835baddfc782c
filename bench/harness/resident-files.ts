import { readdirSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { totalmem } from 'node:os';
import { join } from 'node:path';

/** Some machines drop a file from their cache once it has been idle for a minute. */
const STAYS_CACHED_MS = 30_000;
/** Larger databases would only push each other out. */
const MOST_BYTES = totalmem() / 4;

const buffer = new Uint8Array(1 << 20);

function filesAt(path: string): string[] {
  return statSync(path).isDirectory() ? readdirSync(path).flatMap((name) => filesAt(join(path, name))) : [path];
}

async function readThrough(path: string): Promise<void> {
  const file = await open(path);
  while ((await file.read(buffer)).bytesRead > 0);
  await file.close();
}

/** Keeps each contender's database in the operating system's cache while the others take their turns. */
export class ResidentFiles {
  private readonly databases = new Map<string, { readonly path: string; readAt: number }>();

  /** The files must not be changing. */
  keep(contender: string, path: string): void {
    this.databases.set(contender, { path, readAt: -Infinity });
  }

  async refresh(contender: string): Promise<void> {
    const database = this.databases.get(contender);
    if (!database || performance.now() - database.readAt < STAYS_CACHED_MS) return;
    const files = filesAt(database.path);
    if (files.reduce((bytes, file) => bytes + statSync(file).size, 0) > MOST_BYTES) return;
    for (const file of files) await readThrough(file);
    database.readAt = performance.now();
  }

  clear(): void {
    this.databases.clear();
  }
}
