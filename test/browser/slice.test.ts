import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { explorer } from './support.js';

const site = explorer((db) =>
  db.query(`CREATE TABLE a AS SELECT
      CASE WHEN n % 10 = 0 THEN NULL WHEN n = 1 THEN '<b>rare</b>' ELSE 'city ' || n % 70 END AS city,
      9007199254740993 + n % 20 AS big, DATE '2024-01-01' + (n % 30)::INT AS day, ARRAY['t' || n % 3] AS tags,
      json_build_object('lang', 'l' || n % 4) AS props, 'word' || n % 5 || ' text' AS note
    FROM generate_series(1, 700) g (n);
    CREATE INDEX words ON a (note) USING INVERTED PROPERTIES ("parser" = "unicode");
    CREATE TABLE wide AS SELECT ${Array.from({ length: 100 }, (_, n) => `n + ${n} AS c${n}`)} FROM generate_series(1, 2) g (n)`),
);

const card = (page: Page, name: string) => page.locator(`[data-column="${name}"]`);
const settled = (page: Page) => page.locator('.slice[aria-busy=false]').waitFor();

/** Checks the URL's filter, and that the total and the cities on screen are the API's for it. */
async function expectSlice(page: Page, filter: object, total: number) {
  await settled(page);
  expect(JSON.parse(new URLSearchParams(new URL(page.url()).hash.slice(1)).get('filter') ?? '{}')).toEqual(filter);
  const answer = await site.api('facets', { table: 'a', filter, columns: ['city'], multiSelect: true, limit: 5 });
  expect([answer.total, await page.locator('.total strong').textContent()]).toEqual([total, `${total}`]);
  const cities = answer.facets.city.filter(({ value }) => value !== null).map(({ value, count }) => value + count);
  const shown = await card(page, 'city').locator('.values .choose').allTextContents();
  expect(shown.slice(0, cities.length)).toEqual(cities);
}

test('values are chosen and excluded, and chips, Back and reload follow', async () => {
  const page = await site.open();
  await expectSlice(page, {}, 700);
  await page.getByLabel('Exclude city 11', { exact: true }).click();
  await expectSlice(page, { city: { noneOf: ['city 11'] } }, 690);
  await card(page, 'city').locator('.nulls .choose').click();
  await expectSlice(page, { city: { anyOf: [null], noneOf: ['city 11'] } }, 70);
  await page.goBack();
  await page.reload();
  await expectSlice(page, { city: { noneOf: ['city 11'] } }, 690);
  await page.locator('.chip').click();
  await card(page, 'tags').getByTitle('t0').click();
  await card(page, 'props.lang').getByTitle('l0').click();
  await card(page, 'note').getByRole('textbox').fill('word0');
  await page.keyboard.press('Enter');
  await expectSlice(page, { tags: { has: 't0' }, 'props.lang': 'l0', note: { match: 'word0' } }, 11);
  await page.getByText('Clear filters').click();
  await card(page, 'city').getByRole('searchbox').fill('RARE');
  await settled(page);
  expect(await card(page, 'city').locator('.values .label').allTextContents()).toEqual(['<b>rare</b>']);
});

test('ranges are exact, by mouse and by keyboard', async () => {
  const page = await site.open();
  await settled(page);
  const bars = card(page, 'big').locator('.bar');
  await bars.nth(2).dragTo(bars.nth(4));
  const big = { gte: '9007199254740995', lt: '9007199254740998' };
  await expectSlice(page, { big }, 105);
  await card(page, 'day').getByRole('slider').focus();
  for (const key of ['Home', 'ArrowRight', 'Shift+ArrowRight', 'Enter']) await page.keyboard.press(key);
  await expectSlice(page, { big, day: { gte: '2024-01-02', lt: '2024-01-04' } }, 12);
});

test('a wide table counts only the columns on screen, and finds the others', async () => {
  const page = await site.open({ table: 'wide' });
  await settled(page);
  const rowsIn = (name: string) => card(page, name).locator('.bar[data-count="1"]').count();
  expect([await rowsIn('c0'), await rowsIn('c99')]).toEqual([2, 0]);
  await page.getByLabel('Find a column').fill('C99');
  await settled(page);
  expect([await rowsIn('c0'), await rowsIn('c99')]).toEqual([0, 2]);
});

test.each([
  ['{"big": {"gte": 9007199254740993}}', 'cannot be read'],
  ['{"big": 9007199254740993}', 'not a safe integer'],
  ['{"gone": 1}', 'gone'],
])('the filter %s is refused, and can be cleared', async (filter, message) => {
  const page = await site.open({ filter });
  expect(await page.getByRole('alert').first().textContent()).toContain(message);
  await page.getByText('Clear filters').click();
  await expectSlice(page, {}, 700);
});
