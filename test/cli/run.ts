import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Readable, Transform } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { afterAll } from 'vitest';

export const CLI = resolve('dist/cli.js');

let runs = 0;

/** Takes a copy of what is written, as a real pipe does, since the writer may use its memory again. */
const pipe = (fd: number) =>
  Object.assign(new Transform({ transform: (chunk, _, done) => done(null, Buffer.from(chunk)) }), { fd });

/** Replaces some of `process`, and gives a function that puts it back. */
function replaceInProcess(values) {
  const before = Object.keys(values).map((name) => [name, Object.getOwnPropertyDescriptor(process, name)]);
  for (const [name, value] of Object.entries(values))
    Object.defineProperty(process, name, { value, configurable: true });
  return () => Object.defineProperties(process, Object.fromEntries(before));
}

/** Runs a module's own code again, with `folder` as the working directory. What it imports stays loaded. */
export async function runInFolder(file: string, folder: string) {
  const home = process.cwd();
  process.chdir(folder);
  try {
    return await import(`${pathToFileURL(file)}?run=${runs++}`);
  } finally {
    process.chdir(home);
  }
}

/** Runs the built command in this process, which has its code loaded and warm. Only one can run at a time. */
export async function runCommand(folder: string, args: readonly string[], input: string | Uint8Array = '') {
  const [stdout, stderr] = [pipe(1), pipe(2)];
  const printed = Promise.all([buffer(stdout), text(stderr)]);
  const stdin = Readable.from([Buffer.from(input)], { objectMode: false });
  const restore = replaceInProcess({ argv: [process.execPath, CLI, ...args], stdin, stdout, stderr });
  try {
    await runInFolder(CLI, folder);
  } finally {
    restore();
    stdout.end();
    stderr.end();
  }
  const status = process.exitCode;
  process.exitCode = undefined;
  const [bytes, errors] = await printed;
  return { status, bytes, stderr: errors };
}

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

  async function bitloom(args, input?) {
    const { bytes, ...result } = await runCommand(folder, args, input);
    return { ...result, stdout: bytes.toString() };
  }

  function inNewProcess(args, input = '') {
    const { child, ended } = start(process.execPath, [CLI, ...args]);
    child.stdin.end(input);
    return ended;
  }

  return { path: (name) => join(folder, name), start, bitloom, inNewProcess };
}
