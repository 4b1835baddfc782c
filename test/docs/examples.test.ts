// Runs the examples of each page from top to bottom, in a folder that holds data/*.tbl and shop.db (TPC-H, scale 0.01).
// A fence marked `served` runs against a server on that database, and one marked `norun` is left out.

import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { transformSync } from 'esbuild';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { TPCH_TABLES } from '../../fixtures/tpch/schema.js';
import { scalarFunctionNames } from '../../src/query/functions/catalogue.js';

const PAGES = [
  'README.md',
  ...readdirSync('docs')
    .filter((file) => file.endsWith('.md'))
    .map((file) => `docs/${file}`),
];
const root = mkdtempSync(join(tmpdir(), 'bitloom-docs-'));
const template = join(root, 'template');

function shell(script, cwd) {
  const env = { ...process.env, PATH: `${root}:${process.env.PATH}` };
  const running = promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script], { cwd, env, maxBuffer: 1 << 28 });
  running.child.stdin.end();
  return running;
}

function runModule(code, cwd) {
  const whole = code.includes("from 'bitloom'")
    ? code
    : `import { open } from 'bitloom'; const db = await open('shop.db');\n${code}\nawait db.close();`;
  writeFileSync(join(cwd, 'example.mjs'), transformSync(whole, { loader: 'ts' }).code);
  return shell('node example.mjs', cwd);
}

function runSql(code, cwd) {
  writeFileSync(join(cwd, 'example.sql'), code);
  return shell('bitloom sql shop.db --file example.sql', cwd);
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

/** As GitHub makes them from headings. */
function anchorsOf(page) {
  return Array.from(readFileSync(page, 'utf8').matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

beforeAll(async () => {
  mkdirSync(template);
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(resolve('.'), join(root, 'node_modules/bitloom'));
  symlinkSync(resolve('node_modules/apache-arrow'), join(root, 'node_modules/apache-arrow'));
  symlinkSync(resolve('dist/cli.js'), join(root, 'bitloom'));
  const loads = TPCH_TABLES.map(({ name }) => `bitloom load shop.db ${name} data/${name}.tbl`);
  await shell(['bitloom tpch generate --scale 0.01 data', ...loads].join('\n'), template);
});
afterAll(() => rmSync(root, { recursive: true }));

describe.each(PAGES)('%s', (page) => {
  const text = readFileSync(page, 'utf8');
  const folder = join(root, page.replace('/', '-'));
  beforeAll(() => cpSync(template, folder, { recursive: true }));

  for (const { 1: language, 2: code, index } of text.matchAll(/^```(.*)\n([\s\S]*?)^```$/gm)) {
    if (!(language in RUNNERS)) continue;
    test.skipIf(language === 'sh served' && LACKS_CURL)(
      `the ${language} example on line ${text.slice(0, index).split('\n').length} runs`,
      async () => {
        await expect(RUNNERS[language](code, folder)).resolves.toBeDefined();
      },
    );
  }

  test('its links lead to files and headings', () => {
    const broken = [...text.matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?\)/g)].filter(([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});

test('the SQL page names every scalar function', () => {
  const page = readFileSync('docs/sql.md', 'utf8');
  const spelled = scalarFunctionNames().filter((name) => !name.startsWith('extract_'));
  expect(spelled.filter((name) => !new RegExp(`\`${name}[\`(]`).test(page))).toEqual([]);
});

test('the docs name only source files that exist', () => {
  const sources = readdirSync('src', { recursive: true, encoding: 'utf8' }).map((file) => `/src/${file}`);
  const named = PAGES.flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/`([\w/-]+\.ts)`/g)].map(([, file]) => file),
  );
  expect(named.filter((file) => !existsSync(file) && !sources.some((source) => source.endsWith(`/${file}`)))).toEqual(
    [],
  );
});
