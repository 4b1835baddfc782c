import { readFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { explorer } from './support.js';

// More rows than an element can be tall.
const ROWS = 1_300_000;
const WAIT = { timeout: 20_000 };
const site = explorer((db) =>
  db.query(`CREATE TABLE t AS SELECT i AS id, nullif(i % 4, 0) AS few, '<b>' || i % 7 AS word
    FROM generate_series(1, ${ROWS}) AS s(i)`),
);

/** Waits until the grid shows the API's rows, and gives their numbers. */
async function shownRows(page: Page, query: object = {}): Promise<number[]> {
  let numbers: number[];
  await expect
    .poll(async () => {
      const shown = await page
        .locator('.rows tbody tr')
        .evaluateAll((rows) => rows.map((row) => Array.from(row.children, (cell) => cell.textContent)));
      numbers = shown.map(([number]) => Number(number.replaceAll(',', '')));
      const { rows } = await site.api('search', { table: 't', ...query, offset: numbers[0] - 1, limit: shown.length });
      const expected = rows.map((row) => Object.values(row).map((value) => String(value ?? 'NULL')));
      return String(expected) === String(shown.map((cells) => cells.slice(1)));
    }, WAIT)
    .toBe(true);
  return numbers;
}

test('the grid reaches every row by keys, wheel and scrollbar, and sorts', async () => {
  const page = await site.open();
  const grid = page.getByRole('grid');
  expect(await shownRows(page)).toContain(1);
  await grid.press('End');
  await expect.poll(() => shownRows(page), WAIT).toContain(ROWS);
  await grid.evaluate((box) => box.scrollTo(0, box.scrollHeight / 2));
  await expect.poll(async () => (await shownRows(page))[0] / ROWS, WAIT).toBeCloseTo(0.5);
  const [middle] = await shownRows(page);
  await grid.hover();
  await page.mouse.wheel(0, 3 * 28);
  await expect.poll(async () => (await shownRows(page))[0], WAIT).toBe(middle + 3);

  await grid.getByText('few', { exact: true }).click();
  await grid.locator('[aria-sort=ascending]').waitFor();
  await grid.press('Enter');
  await page.waitForURL(/sort=desc%3Afew/);
  expect(await shownRows(page, { orderBy: { few: 'desc nulls last' } })).toContain(1);
});

test('the slice is downloaded and copied', async () => {
  const filter = { id: { lt: 3 } };
  const place = { filter: JSON.stringify(filter), sort: 'desc:id' };
  const page = await site.open(place, { permissions: ['clipboard-read', 'clipboard-write'] });
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByLabel('Download as CSV').click()]);
  expect([download.url(), download.suggestedFilename()]).toEqual([`${site.origin}/export`, 't.csv']);
  expect(readFileSync(await download.path(), 'utf8')).toBe('id,few,word\n2,2,<b>2\n1,1,<b>1\n');
  const copied = () => page.evaluate('navigator.clipboard.readText()');
  await page.getByLabel('Copy as SQL').click();
  await expect.poll(copied, WAIT).toBe('SELECT *\nFROM t\nWHERE id < 3\nORDER BY id DESC NULLS LAST');
  await page.getByLabel('Copy as a filter object').click();
  await expect.poll(copied, WAIT).toBe(JSON.stringify(filter, null, 2));
});

test("storage shows sizes and advice, and follows a writer's job", async () => {
  const page = await site.open({ view: 'storage' });
  const statements = () => page.locator('[aria-label=Advice] li code').allTextContents();
  const advised = (await site.db.advise('t')).flatMap(({ statement }) => statement ?? []);
  await expect.poll(statements, WAIT).toEqual(advised);
  await site.db.query(advised[0]);
  await page.getByText('Finished on t').waitFor();
  await expect.poll(statements, WAIT).toEqual(advised.slice(1));
  const [{ columns, indexes }] = await site.db.info();
  const sizes = () =>
    page.locator('.sizes data').evaluateAll((all) => all.map((data) => Number(data.getAttribute('value'))).sort());
  await expect.poll(sizes, WAIT).toEqual([...columns, ...indexes].map(({ bytes }) => bytes).sort());
});
