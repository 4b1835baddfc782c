import { copyFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { beforeAll, expect, test } from 'vitest';
import { commandLine } from '../cli/run.js';

const { path, start, bitloom } = commandLine();

const TABLES = `
  CREATE TABLE films (id INT PRIMARY KEY, title TEXT, genres TEXT[], props JSON, price DECIMAL(6,2) NOT NULL DEFAULT 1);
  CREATE SCHEMA s; CREATE TABLE s.t (a INT, id SERIAL, n INT GENERATED ALWAYS AS IDENTITY, at TIMESTAMPTZ NOT NULL DEFAULT now()); CREATE TABLE s.hidden (a INT); CREATE TABLE "s.hidden" (b INT);
  CREATE VIEW cheap AS SELECT id FROM films WHERE price < 5;
  CREATE TABLE "odd""; */ \\\n\u2028\u001b" ("2024" INT, "a.b" TEXT, "new" BOOLEAN, constructor TEXT, "$or" INT, "'\`" INT);
  CREATE TABLE every (${`flag BOOLEAN; tiny TINYINT; small SMALLINT; whole INT; big BIGINT; large LARGEINT; single REAL;
    wide DOUBLE; exact DECIMAL(5,2); letter CHAR(1); short VARCHAR(9); day DATE; moment TIMESTAMP; instant TIMESTAMPTZ;
    clock TIME; span INTERVAL; uid UUID; bytes BYTEA; doc JSON; bigs BIGINT[]; days DATE[]`.replaceAll(
    ';',
    ' NOT NULL,',
  )} NOT NULL)`;

beforeAll(async () => {
  expect(await bitloom(['sql', 'films.db', TABLES])).toMatchObject({ status: 0 });
  writeFileSync(path('schema.ts'), (await bitloom(['types', 'films.db'])).stdout);
  copyFileSync('test/types/usage.ts', path('usage.ts'));
});

test('the compiler accepts and refuses what it should, given the printed schema', async () => {
  const compilerOptions = {
    noEmit: true,
    emitDeclarationOnly: false,
    declaration: false,
    noErrorTruncation: true,
    rootDir: '/',
    typeRoots: [resolve('node_modules/@types')],
    paths: { bitloom: [resolve('src/api/index.ts')] },
  };
  const config = {
    extends: resolve('tsconfig.json'),
    compilerOptions,
    include: ['usage.ts', resolve('fixtures/tpch/sql.d.ts')],
  };
  writeFileSync(path('tsconfig.json'), JSON.stringify(config));
  writeFileSync(path('package.json'), '{"type": "module"}');
  expect(await start(resolve('node_modules/.bin/tsc'), []).ended).toMatchObject({ status: 0, stdout: '' });
});

test('what compiles also runs, and gives values of the types promised', async () => {
  const api = resolve('dist/index.js');
  const outfile = path('usage.mjs');
  buildSync({
    entryPoints: [path('usage.ts')],
    outfile,
    bundle: true,
    format: 'esm',
    alias: { bitloom: api },
    external: [api],
  });
  const { accepted, EVERY } = await import(outfile);
  const { every, found } = await accepted(path('films.db'));
  expect(every).toEqual([EVERY]);
  expect(found.rows).toEqual([{ id: 1, title: null }]);
  expect(found.facets.price).toEqual([{ value: { from: 5, to: 10 }, count: 1 }]);
});
