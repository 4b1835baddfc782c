// What happens inside a fresh process.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';

export interface FreshDatabase {
  readonly engine: 'bitloom' | 'duckdb' | 'sqlite';
  readonly path: string;
  /** In bytes. By default, the engine's own. */
  readonly memoryLimit?: number;
}

export interface Job extends FreshDatabase {
  readonly queries: readonly string[];
}

export interface BytesRead {
  /** All that the process asked the operating system for. */
  readonly total: number;
  /** What had to come from the disk, read-ahead included. */
  readonly fromDisk: number;
}

export interface JobReport {
  readonly calls: readonly { readonly ms: number; readonly answer: unknown[][] }[];
  /** Includes opening the database. Only Linux tells. */
  readonly bytesRead?: BytesRead;
}

interface Connection {
  rows(sql: string): Promise<readonly object[]>;
  close(): unknown;
}

const IO_COUNTERS = '/proc/self/io';

function bytesReadSoFar(): BytesRead | undefined {
  if (!existsSync(IO_COUNTERS)) return undefined;
  const lines = readFileSync(IO_COUNTERS, 'utf8').split('\n');
  const counters = Object.fromEntries(lines.map((line) => line.split(': ')));
  return { total: Number(counters.rchar), fromDisk: Number(counters.read_bytes) };
}

/** DuckDB's dates and decimals would lose their classes on the way to the parent. Answers compare them as text anyway. */
function plainCell(cell: unknown): unknown {
  return typeof cell === 'object' && cell !== null ? String(cell) : cell;
}

/** Does the job in the file that the command line names, and replaces it with the report. */
export async function doJob(connect: (database: FreshDatabase) => Promise<Connection>): Promise<void> {
  const file = process.argv[2];
  const job: Job = deserialize(readFileSync(file));
  const before = bytesReadSoFar();
  const connection = await connect(job);
  const results: { ms: number; rows: readonly object[] }[] = [];
  for (const sql of job.queries) {
    const start = performance.now();
    const rows = await connection.rows(sql);
    results.push({ ms: performance.now() - start, rows });
  }
  const after = bytesReadSoFar();
  await connection.close();
  const report: JobReport = {
    calls: results.map(({ ms, rows }) => ({ ms, answer: rows.map((row) => Object.values(row).map(plainCell)) })),
    bytesRead: before && after && { total: after.total - before.total, fromDisk: after.fromDisk - before.fromDisk },
  };
  writeFileSync(file, serialize(report));
}
