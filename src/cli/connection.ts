import { existsSync } from 'node:fs';
import {
  BitloomError,
  type CallOptions,
  type Cursor,
  type Database,
  open,
  type ScriptStatement,
  type Session,
  splitStatements,
} from '../api/index.js';
import type { ResourceOptions } from './options.js';
import { ScriptError } from './output/errors.js';
import { withProgress } from './output/progress.js';
import { writesToFile } from './output/terminal.js';

/** Settings that only report how the database was opened. */
const READ_ONLY_FACTS: ReadonlySet<string> = new Set(['in_hot_standby', 'transaction_read_only']);

interface Setting {
  readonly name: string;
  readonly setting: string;
}

interface Opened {
  readonly db: Database;
  readonly session: Session;
  readonly readOnly: boolean;
}

/** Shows the progress of a COPY, unless its rows may be on their way to the same terminal. */
function start(session: Session, { command, text }: ScriptStatement, options: CallOptions): Promise<Cursor> {
  if (command !== 'COPY' || (/\bstdout\b/i.test(text) && !writesToFile())) return session.cursor(text, [], options);
  return withProgress('copying', 'bytes', (report) =>
    session.cursor(text, [], {
      ...options,
      onProgress: ({ bytes, totalBytes }) => report({ done: bytes, total: totalBytes }),
    }),
  );
}

/** A session that takes the writer's lock only once it has something to write, so reads work beside another writer. */
export class LazySession {
  private opened: Opened | undefined;
  private interactive = false;
  private hasTemporary = false;
  /** Why the session cannot write, if it asked for the writer's lock and went on without it. */
  private lockRefusal: BitloomError | undefined;

  constructor(
    private readonly path: string,
    private readonly options: ResourceOptions,
  ) {}

  get inTransaction(): boolean {
    return this.opened !== undefined && this.opened.session.transactionStatus !== 'idle';
  }

  /** Opens the database now, creating it if it is missing, for statements that come one at a time. */
  async startInteractive(): Promise<void> {
    this.interactive = true;
    await this.open(!existsSync(this.path));
  }

  async database(): Promise<Database> {
    return (await this.open(false)).db;
  }

  /** Runs statements until one fails. All are parsed first, so a script with a syntax error changes nothing. */
  async run(
    script: string,
    options: CallOptions,
    show: (cursor: Cursor, startedAt: number) => Promise<void>,
  ): Promise<void> {
    let offset = 0;
    try {
      const statements = splitStatements(script);
      const { session } = await this.openFor(statements);
      this.hasTemporary ||= statements.some((statement) => statement.createsTemporary);
      for (const statement of statements) {
        offset = statement.position;
        const startedAt = performance.now();
        const cursor = await start(session, statement, options);
        try {
          await show(cursor, startedAt);
        } finally {
          await cursor.close();
        }
      }
    } catch (error) {
      if (this.lockRefusal && error instanceof BitloomError && error.sqlState === '25006') throw this.lockRefusal;
      if (!(error instanceof BitloomError) || error.position === undefined) throw error;
      throw await ScriptError.at(script, offset + error.position, error);
    }
  }

  /** A reader runs no jobs, so it has none to wait for. */
  async waitForJobs(signal: AbortSignal): Promise<void> {
    if (this.opened === undefined || this.opened.readOnly) return;
    const { db } = this.opened;
    await withProgress('jobs', 'segments', (onProgress) => db.waitForJobs({ signal, onProgress }));
  }

  async close(): Promise<void> {
    await this.opened?.session.close();
    await this.opened?.db.close();
  }

  private async openFor(statements: readonly ScriptStatement[]): Promise<Opened> {
    const writes = statements.some((statement) => statement.writes);
    const makesTemporary = statements.some((statement) => statement.createsTemporary);
    const begins = !writes && this.interactive && statements.some(({ command }) => command === 'BEGIN');
    if (!makesTemporary && !begins) return this.open(writes);
    // What a typed transaction will do is not known yet, nor which writes are to temporary tables. Beside another
    // writer, reads and those writes still work.
    return this.open(true).catch(async (error) => {
      if (!(error instanceof BitloomError && error.code === 'conflict')) throw error;
      const opened = await this.open(false);
      this.lockRefusal = error;
      return opened;
    });
  }

  private async open(toWrite: boolean): Promise<Opened> {
    // There is no other writer to make way for, and opening again would lose the tables.
    const writes = toWrite || this.path === ':memory:';
    // Opening again would silently end a transaction or drop temporary tables, so such a write is left to fail.
    const mustStay = this.inTransaction || this.hasTemporary;
    if (this.opened !== undefined && (!writes || !this.opened.readOnly || mustStay)) return this.opened;
    const { threads, memoryLimit, spillDirectory, spillLimit } = this.options;
    const db = await open(this.path, { readOnly: !writes, threads, memoryLimit, spillDirectory, spillLimit });
    const settings = (await this.opened?.session.query<Setting>('SHOW ALL'))?.rows ?? [];
    await this.close();
    this.lockRefusal = undefined;
    this.opened = { db, session: db.session(), readOnly: !writes };
    const { session } = this.opened;
    for (const { name, setting } of settings)
      if (!READ_ONLY_FACTS.has(name) && session.setting(name) !== setting) session.set(name, setting);
    return this.opened;
  }
}
