import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { BitloomError, type Database, type OpenOptions, open, type Session } from '../../src/api/index.js';

/** A directory, and the databases opened in it. */
export class Sandbox {
  readonly directory = mkdtempSync(join(tmpdir(), 'bitloom-'));
  private readonly opened: Database[] = [];

  path(name: string): string {
    return join(this.directory, name);
  }

  async open(options: OpenOptions = {}, name = 'test.db'): Promise<Database> {
    const db = await open(this.path(name), options);
    this.opened.push(db);
    return db;
  }

  async remove(): Promise<void> {
    await Promise.all(this.opened.map((db) => db.close()));
    rmSync(this.directory, { recursive: true, force: true });
  }
}

/** A sandbox that is removed when the current test ends. */
export function sandbox(): Sandbox {
  const box = new Sandbox();
  onTestFinished(() => box.remove());
  return box;
}

/** A database that lasts for the current test, after `setup` has run in it. */
export async function temporaryDatabase(setup = '', options: OpenOptions = {}): Promise<Database> {
  const db = await sandbox().open(options);
  if (setup) await db.query(setup);
  await db.waitForJobs();
  return db;
}

/** Each row as its values joined by |. */
export async function lines(session: Session, sql: string, parameters: unknown[] = []): Promise<string[]> {
  const result = await session.query(sql, parameters);
  return result.textRows().map((row) => row.map((value) => value ?? 'NULL').join('|'));
}

/** The error that a call is expected to fail with. */
export async function failure(call: Promise<unknown>): Promise<BitloomError> {
  const error = await call.then(
    () => undefined,
    (reason) => reason,
  );
  expect(error).toBeInstanceOf(BitloomError);
  return error;
}
