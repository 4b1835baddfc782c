// The file holds a statement that makes a table, and then queries with what PostgreSQL 15 answered.
import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import type { Database } from '../../src/api/index.js';
import { failure, Sandbox } from '../support/databases.js';

const file = readFileSync(new URL('postgres-answers.jsonl', import.meta.url), 'utf8');
const [setup, ...cases] = file
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const box = new Sandbox();
let db: Database;

beforeAll(async () => {
  db = await box.open();
  await db.query(setup.sql);
  return () => box.remove();
});

it.each(cases.filter(({ rows }) => rows).map(({ sql, rows }) => [sql, rows]))('answers %s', async (sql, rows) => {
  const result = await db.query(sql);
  // PostgreSQL respells JSON, with spaces and with its keys sorted.
  const parsed = (row: (string | null)[]) =>
    row.map((text, i) => (text !== null && result.columns[i].type === 'JSON' ? { json: JSON.parse(text) } : text));
  expect(result.textRows().map(parsed)).toEqual(rows.map(parsed));
});

it.each(cases.filter(({ error }) => error).map(({ sql, error }) => [sql, error]))(
  'refuses %s',
  async (sql, sqlState) => {
    expect((await failure(db.query(sql))).sqlState).toBe(sqlState);
  },
);
