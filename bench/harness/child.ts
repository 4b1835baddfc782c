import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { WORK_FOLDER } from './folders.js';

export interface ChildRun {
  readonly stdout: string;
  /** The most resident memory that the process had, its threads included. */
  readonly peakMegabytes: number;
}

const REPORT_PEAK = `process.on('exit', () => process.getBuiltinModule('fs').writeSync(3, String(process.resourceUsage().maxRSS)))`;

/** Runs Node with these arguments in a new process. */
export function runNode(args: readonly string[]): string {
  return spawnNode(args)[1].trim();
}

function spawnNode(args: readonly string[]): string[] {
  const { status, output, stderr } = spawnSync(process.execPath, args, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  if (status !== 0) throw new Error(`a child process failed: ${stderr.trim()}`);
  return output.map((text) => text ?? '');
}

/** Runs the source of an ES module in a new process. It can import `bitloom` and `@duckdb/node-api`. */
export function runModule(source: string): ChildRun {
  mkdirSync(WORK_FOLDER, { recursive: true });
  const path = join(WORK_FOLDER, `child-${process.pid}.js`);
  writeFileSync(path, `${REPORT_PEAK};\n${source}`);
  try {
    const [, stdout, , peakKilobytes] = spawnNode([path]);
    return { stdout: stdout.trim(), peakMegabytes: (Number(peakKilobytes) * 1024) / 1e6 };
  } finally {
    rmSync(path);
  }
}
