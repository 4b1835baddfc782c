import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { KEYWORDS } from '../../src/explore/sql/names.js';
import { RESERVED } from '../../src/query/parse/keywords.js';
import { explorer } from './support.js';

const app = explorer(async (db) => {
  await db.query(`CREATE TABLE visits AS SELECT n, 'city ' || n % 7 AS city, n % 23 AS "<b>Odd one",
    DATE '2024-01-01' + (n % 90)::INT AS day FROM generate_series(1, 60000) s(n)`);
  for (const column of ['city', '"<b>Odd one"']) await db.query(`CREATE INDEX ON visits (${column}) USING BITMAP`);
});

const editor = (page: Page) => page.getByRole('textbox', { name: 'SQL' });
const poll = <T>(read: () => Promise<T>) => expect.poll(read, { timeout: 20_000 });

async function run(page: Page, sql: string, key = 'Control+Enter') {
  await editor(page).press('Control+a');
  await page.keyboard.insertText(sql);
  await page.keyboard.press(key);
}

test('a result is listed and charted, and a long one is cut', async () => {
  const page = await app.open({ view: 'sql' });
  const sql = 'SELECT city, count(*) AS visits FROM visits GROUP BY 1 ORDER BY 1';
  await run(page, sql);
  await page.getByRole('img', { name: 'Bars of visits by city' }).waitFor();
  const { rows } = await app.api('query', { sql });
  await poll(() => page.locator('.grid tbody td').allTextContents()).toEqual(rows.flatMap(Object.values).map(String));
  await page.locator('.u-over').hover({ position: { x: 20, y: 50 } });
  await poll(() => page.locator('.u-value').allTextContents()).toEqual(Object.values(rows[0]).map(String));
  await run(page, 'SELECT day, sum(n) AS total FROM visits GROUP BY 1');
  await page.getByRole('img', { name: 'Lines of total by day' }).waitFor();
  await run(page, 'SELECT x, x FROM generate_series(1, 100000000) s(x)');
  await page.getByText(/The first 10,000 rows .* There are more/).waitFor();
});

test('an error is marked at its word, also past emoji and when explaining', async () => {
  const page = await app.open({ view: 'sql' });
  for (const [word, key] of [
    ['wrong', 'Control+Enter'],
    ['amiss', 'Control+Shift+Enter'],
  ]) {
    await run(page, `SELECT '😀😀😀',\n'𝒳', ${word} FROM visits`, key);
    await page.getByRole('alert').getByText(word).waitFor();
    expect(await page.locator('.cm-lintRange-error').allTextContents()).toEqual([word]);
  }
});

test('keywords, tables and columns are completed, and Tab leaves the editor', async () => {
  expect([...RESERVED].filter((word) => !KEYWORDS.has(word))).toEqual([]);
  const page = await app.open({ view: 'sql' });
  for (const [start, option, completed] of [
    ['SELE', 'SELECT', 'SELECT'],
    ['SELECT 1 FROM vis', 'visits', 'SELECT 1 FROM visits'],
    ['SELECT Odd', '<b>Odd one', 'SELECT "<b>Odd one"'],
  ]) {
    await run(page, start, 'Control+Space');
    await page.locator('.cm-completionLabel').getByText(option, { exact: true }).click();
    expect(await editor(page).textContent()).toBe(completed);
  }
  await page.keyboard.press('Tab');
  expect(await page.locator('button:focus').textContent()).toBe('Run');
});

test("a link's SQL does not run, and the text outlasts a reload and another view", async () => {
  const page = await app.open({ view: 'sql', sql: 'SELECT 42' });
  const queries = [];
  page.on('request', (request) => request.postData()?.includes('SELECT 42') && queries.push(request));
  await editor(page).getByText('42').waitFor();
  await page.getByRole('button', { name: 'Storage' }).click();
  await page.getByRole('button', { name: 'SQL', exact: true }).click();
  await editor(page).getByText('42').waitFor();
  await page.reload();
  await editor(page).getByText('42').waitFor();
  expect(queries).toEqual([]);
});

test("Cancel ends the server's statement", async () => {
  const page = await app.open({ view: 'sql' });
  const ended = async () => {
    const response = await fetch(`${app.origin}/metrics`, { headers: { authorization: `Bearer ${app.token}` } });
    return Number(/statement_seconds_count\{protocol="http"\} (\d+)/.exec(await response.text())?.[1] ?? 0);
  };
  await editor(page).waitFor();
  await run(page, 'SELECT sum(x % 7) FROM generate_series(1, 10000000000000) s(x)');
  await page.getByText('Loading the result').waitFor();
  const before = await ended();
  await page.getByRole('button', { name: 'Cancel' }).click();
  await page.getByText('Cancelled.').waitFor();
  await poll(ended).toBe(before + 1);
});

test('the plan has the rows and removals of EXPLAIN', async () => {
  const page = await app.open({ view: 'sql' });
  const sql = `SELECT /*+ Set(enable_seqscan off) */ sum(n) FROM visits WHERE city = 'city 1' AND "<b>Odd one" = 2`;
  await run(page, sql, 'Control+Shift+Enter');
  await page.getByText('BitmapAnd').waitFor();
  const { rows } = await app.api('query', { sql: `EXPLAIN (ANALYZE, FORMAT JSON) ${sql}` });
  const flatten = (node) => [node, ...node.Plans.flatMap(flatten)];
  const nodes = flatten(rows[0]['QUERY PLAN'][0].Plan);
  for (const [selector, key] of [
    ['.plan-rows', 'Actual Rows'],
    ['.plan-removed', 'Rows Removed'],
  ]) {
    const shown = (await page.locator(selector).allTextContents()).map((text) => Number(text.replace(/\D/g, '')));
    expect(shown).toEqual(nodes.flatMap((node) => node[key] ?? []));
  }
});
