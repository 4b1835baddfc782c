// Checks the 22 TPC-H answers on dbgen's own output, without indexes and with them.
// The folder holds <table>.tbl.gz and answers/qNN.csv, where fields are separated by | and NULL is empty.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Database, open } from 'bitloom';
import { TPCH_INDEXES } from '../bench/datasets/tpch.js';
import { sameCell } from '../bench/harness/answers.js';
import { createIndexes } from '../bench/harness/databases.js';
import { TPCH_TABLES } from '../fixtures/tpch/schema.js';

const [source] = process.argv.slice(2);
const QUERIES = Array.from({ length: 22 }, (_, i) => `q${String(i + 1).padStart(2, '0')}`);

async function verify(db: Database, query: string): Promise<void> {
  const lines = readFileSync(join(source, 'answers', `${query}.csv`), 'utf8')
    .split('\n')
    .slice(1, -1);
  const { rows } = await db.query(readFileSync(`fixtures/tpch/queries/${query}.sql`, 'utf8'));
  if (rows.length !== lines.length) throw new Error(`${rows.length} rows instead of ${lines.length}`);
  for (const [i, line] of lines.entries()) {
    const cells = Object.values(rows[i]).map((cell) => cell ?? '');
    const fields = line
      .split('|')
      .map((field, j) => (typeof cells[j] === 'number' && field !== '' ? Number(field) : field));
    if (cells.length !== fields.length || !cells.every((cell, j) => sameCell(cell, fields[j]))) {
      throw new Error(`row ${i + 1} is ${cells.join('|')} instead of ${line}`);
    }
  }
}

async function verifyAll(db: Database, condition: string): Promise<void> {
  let right = 0;
  for (const query of QUERIES) {
    try {
      await verify(db, query);
      right++;
    } catch (error) {
      console.error(`${query}, ${condition}: ${(error as Error).message}`);
      process.exitCode = 1;
    }
  }
  console.log(`${right} of ${QUERIES.length} TPC-H answers are right, ${condition}`);
}

const folder = mkdtempSync(join(tmpdir(), 'bitloom-dbgen-'));
const db = await open(folder, { segmentRows: 16_384 });
try {
  for (const { name } of TPCH_TABLES) await db.load(name, join(source, `${name}.tbl.gz`));
  await verifyAll(db, 'without indexes');
  await createIndexes(db, TPCH_INDEXES);
  await verifyAll(db, 'with indexes');
  await db.query('SET enable_seqscan = off');
  await verifyAll(db, 'with indexes forced');
} finally {
  await db.close();
  rmSync(folder, { recursive: true });
}
