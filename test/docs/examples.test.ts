// Runs the examples of each page from top to bottom, in a folder that holds data/*.tbl and shop.db (TPC-H, scale 0.01).
// A fence marked `served` runs against a server on that database, and one marked `norun` is left out.

import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { transformSync } from 'esbuild';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { TPCH_TABLES } from '../../fixtures/tpch/schema.js';
import { runCommand, runInFolder } from '../cli/run.js';
import { PAGES } from './pages.js';

const root = mkdtempSync(join(tmpdir(), 'bitloom-docs-'));
const template = join(root, 'template');

function shell(script, cwd) {
  const env = { ...process.env, PATH: `${root}:${process.env.PATH}` };
  const running = promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script], { cwd, env, maxBuffer: 1 << 28 });
  running.child.stdin.end();
  return running;
}

/** A whole program gets a process of its own. A fragment runs in this one, with `db` open and its printing dropped. */
function runModule(code, cwd) {
  const isProgram = code.includes("from 'bitloom'");
  const whole = isProgram
    ? code
    : `import { open } from 'bitloom'; const console = { log() {} }; const db = await open('shop.db');\n${code}\nawait db.close();`;
  const file = join(cwd, 'example.mjs');
  writeFileSync(file, transformSync(whole, { loader: 'ts' }).code);
  return isProgram ? shell('node example.mjs', cwd) : runInFolder(file, cwd);
}

async function bitloom(cwd, ...args) {
  const result = await runCommand(cwd, args);
  expect(result.status, result.stderr).toBe(0);
  return result;
}

function runSql(code, cwd) {
  writeFileSync(join(cwd, 'example.sql'), code);
  return bitloom(cwd, 'sql', 'shop.db', '--file', 'example.sql');
}

const PASSWORD = 'only for the examples';

/** Serves shop.db over one protocol, on a free port, while `work` runs. */
async function serving(protocol, cwd, work) {
  const env = { ...process.env, BITLOOM_PASSWORD: PASSWORD };
  const server = spawn(join(root, 'bitloom'), ['serve', 'shop.db', `--${protocol}-port`, '0'], { cwd, env });
  const exited = once(server, 'exit');
  try {
    const [line] = await once(server.stderr, 'data');
    return await work(Number(/:(\d+)\n/.exec(line)[1]));
  } finally {
    server.kill();
    await exited;
  }
}

function runCurl(code, cwd) {
  writeFileSync(join(cwd, 'trips.csv'), 'city,day\nOslo,2024-06-01\n');
  const setup = `BITLOOM_PASSWORD='${PASSWORD}'\ncurl() { command curl --fail --noproxy '*' "$@"; }\n`;
  return serving('http', cwd, (port) => shell(setup + code.replaceAll(':8080', `:${port}`), cwd));
}

function runServedSql(code, cwd) {
  return serving('pg', cwd, async (port) => {
    const client = new pg.Client({ host: '127.0.0.1', port, user: 'reader', password: PASSWORD });
    await client.connect();
    return client.query(code).finally(() => client.end());
  });
}

const RUNNERS = {
  sh: shell,
  sql: runSql,
  ts: runModule,
  js: runModule,
  'sh served': runCurl,
  'sql served': runServedSql,
};
const LACKS_CURL = spawnSync('curl', ['--version']).status !== 0;

beforeAll(async () => {
  mkdirSync(template);
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(resolve('.'), join(root, 'node_modules/bitloom'));
  symlinkSync(resolve('node_modules/apache-arrow'), join(root, 'node_modules/apache-arrow'));
  symlinkSync(resolve('dist/cli.js'), join(root, 'bitloom'));
  await bitloom(template, 'tpch', 'generate', '--scale', '0.01', 'data');
  for (const { name } of TPCH_TABLES) await bitloom(template, 'load', 'shop.db', name, `data/${name}.tbl`);
});
afterAll(() => rmSync(root, { recursive: true }));

function examplesOf(page) {
  const text = readFileSync(page, 'utf8');
  return [...text.matchAll(/^```(.*)\n([\s\S]*?)^```$/gm)]
    .map(({ 1: language, 2: code, index }) => ({ language, code, line: text.slice(0, index).split('\n').length }))
    .filter(({ language }) => language in RUNNERS);
}

describe.each(PAGES.filter((page) => examplesOf(page).length > 0))('%s', (page) => {
  const folder = join(root, page.replace('/', '-'));
  beforeAll(() => cpSync(template, folder, { recursive: true }));

  for (const { language, code, line } of examplesOf(page)) {
    test.skipIf(language === 'sh served' && LACKS_CURL)(`the ${language} example on line ${line} runs`, async () => {
      await expect(RUNNERS[language](code, folder)).resolves.toBeDefined();
    });
  }
});
