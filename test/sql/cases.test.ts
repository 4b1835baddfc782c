import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { type Database, type OpenOptions, type Session, splitStatements } from '../../src/api/index.js';
import { failure, lines, sandbox } from '../support/databases.js';
import { parseSlt, type SltRecord } from '../support/slt.js';

interface Variant {
  readonly options?: OpenOptions;
  readonly settings?: string;
  /** Adds nothing to the other variants where there is no index. */
  readonly needsIndexes?: boolean;
  /** After each statement that writes. */
  readonly after?: 'reopen' | 'vacuum';
}

const FORCE_INDEXES = 'SET enable_seqscan = off';

const VARIANTS: Record<string, Variant> = {
  'as planned': {},
  'with indexes forced': { settings: FORCE_INDEXES, needsIndexes: true },
  'with indexes off': { settings: 'SET enable_bitmapscan = off; SET enable_bitmap_filter = off' },
  'with tiny segments': { options: { segmentRows: 2, threads: 1 } },
  'with stored indexes forced': { options: { threads: 1 }, settings: FORCE_INDEXES, after: 'vacuum' },
  'after reopening': { options: { threads: 1 }, after: 'reopen' },
};

const CASES = new URL('cases/', import.meta.url);

async function check(session: Session, { sql, rows, error }: SltRecord, place: string): Promise<void> {
  if (error !== undefined) {
    const { code, message } = await failure(session.query(sql));
    expect.soft(`${code}: ${message}`, place).toContain(error);
  } else if (rows) expect.soft(await lines(session, sql).catch(String), place).toEqual(rows);
  else await expect(session.query(sql), place).resolves.toBeDefined();
}

/** Fails if a query scans a table to test only indexed columns, and says whether it used an index. */
async function checkIndexUse(db: Database, session: Session, sql: string, place: string): Promise<boolean> {
  if (!sql.startsWith('SELECT')) return false;
  const plan = (await lines(session, `EXPLAIN ANALYZE ${sql}`)).join('\n');
  for (const [, name, filter] of plan.matchAll(/(?<!Bitmap )Table Scan on (\w+).*\n +Filter: (.*)/g)) {
    const { columns = [], indexes = [] } = (await db.info()).find((table) => table.name === name) ?? {};
    const tested = columns.map((column) => column.name).filter((column) => filter.split(/\W+/).includes(column));
    const allIndexed = tested.length > 0 && tested.every((column) => indexes.some((index) => index.column === column));
    expect.soft(allIndexed, `${place}\n${plan}`).toBe(false);
  }
  return plan.includes('Bitmap Index Scan');
}

describe.each(readdirSync(CASES))('%s', (file) => {
  const text = readFileSync(new URL(file, CASES), 'utf8');

  const hasIndexes = /INDEX|USING BITMAP|bloom_filter/i.test(text);
  const variants = Object.entries(VARIANTS).filter(([, { needsIndexes }]) => hasIndexes || !needsIndexes);

  test.each(variants)('%s', async (_, { options, settings, after }) => {
    const box = sandbox();
    let db = await box.open(options);
    if (settings) await db.query(settings);
    let session = db.session();
    let indexUses = 0;
    for (const record of parseSlt(text)) {
      const place = `${file}:${record.line}: ${record.sql}`;
      await check(session, record, place);
      if (
        hasIndexes &&
        record.rows &&
        settings === FORCE_INDEXES &&
        (await checkIndexUse(db, session, record.sql, place))
      )
        indexUses++;
      if (record.error !== undefined || session.transactionStatus !== 'idle') continue;
      if (!splitStatements(record.sql).some(({ writes }) => writes)) continue;
      await db.waitForJobs();
      if (after === 'vacuum') await db.query('VACUUM');
      if (after === 'reopen') {
        const [zone] = await lines(session, 'SHOW TIME ZONE');
        await db.close();
        db = await box.open(options);
        session = db.session();
        await session.query(`SET TIME ZONE '${zone}'`);
      }
    }
    if (settings === FORCE_INDEXES && text.includes('USING BITMAP')) expect(indexUses).toBeGreaterThan(0);
    expect((await db.check()).problems).toEqual([]);
  });
});
