import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { WORK_FOLDER } from './folders.js';

export interface ChildRun {
  readonly stdout: string;
  /** The most resident memory that the process had, its threads included. */
  readonly peakMegabytes: number;
}

function runNode(...args: readonly string[]): ChildRun {
  const { status, stdout, stderr, output } = spawnSync(
    process.execPath,
    ['--require', './bench/harness/report-peak.cjs', ...args],
    {
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    },
  );
  if (status !== 0) throw new Error(`a child process failed: ${stderr.trim()}`);
  return { stdout: stdout.trim(), peakMegabytes: (Number(output[3]) * 1024) / 1e6 };
}

/** Runs the source of an ES module in a new process. It can import `bitloom` and `@duckdb/node-api`. */
export function runModule(source: string, ...args: readonly string[]): ChildRun {
  mkdirSync(WORK_FOLDER, { recursive: true });
  const path = join(WORK_FOLDER, `child-${process.pid}.js`);
  writeFileSync(path, source);
  try {
    return runNode(path, ...args);
  } finally {
    rmSync(path);
  }
}

/** Runs the `bitloom` command. */
export function runBitloom(...args: readonly string[]): ChildRun {
  return runNode('dist/cli.js', ...args);
}

/** Runs SQL on DuckDB in a new Node process, which prints the rows of a query with commas between their values. */
export function runDuckDb(path: string, sql: string, { readOnly = false } = {}): ChildRun {
  return runModule(`
    import { DuckDBInstance, StatementType } from '@duckdb/node-api';
    const instance = await DuckDBInstance.create(${JSON.stringify(path)}, { access_mode: '${readOnly ? 'READ_ONLY' : 'READ_WRITE'}' });
    const result = await (await instance.connect()).runAndReadAll(${JSON.stringify(sql)});
    if (result.statementType === StatementType.SELECT) console.log(result.getRows().join('\\n'));`);
}
