import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll } from 'vitest';

export const CLI = resolve('dist/cli.js');

/** A folder to run the command in, removed after the file's tests. */
export function commandLine() {
  const folder = mkdtempSync(join(tmpdir(), 'bitloom-cli-'));
  afterAll(() => rmSync(folder, { recursive: true }));

  function start(program, args) {
    const child = spawn(program, args, {
      cwd: folder,
      env: { ...process.env, BITLOOM_HISTORY: join(folder, 'history') },
    });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const ended = new Promise((resolve) => child.on('close', (status) => resolve({ status, ...output })));
    return { child, output, ended };
  }

  function bitloom(args, input = '') {
    const { child, ended } = start(process.execPath, [CLI, ...args]);
    child.stdin.end(input);
    return ended;
  }

  return { path: (name) => join(folder, name), start, bitloom };
}
