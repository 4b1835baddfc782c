import { type Database, type OpenOptions, open } from '../api/index.js';
import { interruptible } from './interrupt.js';

/** Opens a database for one command, and closes it however the command ends. */
export async function withDatabase<T>(
  path: string,
  { readOnly, threads, memoryLimit, spillDirectory, spillLimit, serving }: OpenOptions,
  work: (db: Database, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const db = await open(path, { readOnly, threads, memoryLimit, spillDirectory, spillLimit, serving });
  try {
    return await interruptible((signal) => work(db, signal));
  } finally {
    await db.close();
  }
}
