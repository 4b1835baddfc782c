// `bitloom explore` and Chromium, for the benchmark and the browser tests.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { type Browser, chromium } from 'playwright-core';

export interface RunningExplorer {
  readonly link: string;
  readonly browser: Browser;
  stop(): Promise<void>;
}

const FLAGS = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];

function findChromium(): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);
}

export async function startExplorer(database: string): Promise<RunningExplorer> {
  const executablePath = findChromium();
  if (executablePath === undefined) throw new Error('there is no chromium on PATH');
  const browser = await chromium.launch({ executablePath, args: FLAGS });
  const child = spawn(process.execPath, ['dist/cli.js', 'explore', database, '--no-open']);
  const ended = once(child, 'close');
  async function stop(): Promise<void> {
    await browser.close();
    child.kill();
    await ended;
  }
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  for await (const link of createInterface(child.stdout)) return { link, browser, stop };
  await stop();
  throw new Error(`the explorer did not start:\n${log}`);
}
