import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Loader } from './support.js';

const loader = new Loader({ threads: 1 });

async function exported(sql: string, options = {}, name = 'out.csv') {
  const path = loader.path(name);
  const notes: string[] = [];
  await loader.db.export(sql, path, { ...options, onNote: (note) => notes.push(note) });
  return { lines: readFileSync(path, 'utf8').trimEnd().split('\n'), notes };
}

const SQL = `SELECT s AS "=name" FROM (VALUES ('=1+1'), ('+f(1,2)'), ('-a|b'), ('@a!b'), ('-5'), ('@al'), ('a=(')) t (s)`;
const EXACT = ['=name', '=1+1', '"+f(1,2)"', '-a|b', '@a!b', '-5', '@al', 'a=('];

test('text that a spreadsheet would run gets an apostrophe, and a note', async () => {
  expect(await exported(SQL)).toEqual({
    lines: ["'=name", "'=1+1", `"'+f(1,2)"`, "'-a|b", "'@a!b", '-5', '@al', 'a=('],
    notes: [expect.stringMatching(/5 values.*--keep-formulas/)],
  });
  expect((await exported(SQL, {}, 'out.tsv')).lines[2]).toBe("'+f(1,2)");
  expect((await exported(SQL, { quote: "'" })).lines[1]).toBe("'''=1+1'");
});

test('the option, COPY and the other formats keep it as it is', async () => {
  expect(await exported(SQL, { keepFormulas: true })).toEqual({ lines: EXACT, notes: [] });
  expect((await exported(SQL, { format: 'text' })).lines[0]).toBe('=1+1');
  const path = loader.path('copy.csv');
  await loader.db.query(`COPY (${SQL}) TO '${path}'`);
  expect(readFileSync(path, 'utf8')).toBe(`${EXACT.join('\n')}\n`);
});

test('repeated text is counted by the rows that have it', async () => {
  const { table } = await loader.load(`s\n${'=a\nb\n'.repeat(500)}`);
  expect((await exported(`SELECT s FROM ${table}`)).notes).toEqual([expect.stringContaining('500 values')]);
  expect((await exported(`SELECT s FROM ${table} WHERE s = 'b'`)).notes).toEqual([]);
});
