// Columns that a histogram or a grid could show misleadingly, and lists too long to go through with Tab.
import { expect, test } from 'vitest';
import { explorer } from './support.js';

const site = explorer((db) =>
  db.query(`CREATE TABLE t AS SELECT 'v' || n % 10 AS label, 1e20::DOUBLE AS constant, 0.1::REAL AS tenth,
    CASE WHEN n > 17 THEN 'NaN'::DOUBLE ELSE n END AS measure FROM generate_series(1, 20) g (n)`),
);
const WAIT = { timeout: 20_000 };

test('a constant is a value to choose, NaN has a bar of its own, and a REAL has its own digits', async () => {
  const page = await site.open();
  await page.locator('[data-column=constant] .choose').click();
  await page.locator('[data-column=measure] .bar').last().click();
  await expect.poll(() => page.locator('.total').textContent(), WAIT).toBe('3 of 20 rows');
  await expect
    .poll(() => page.locator('[aria-rowindex="2"] td').allTextContents(), WAIT)
    .toEqual(['v8', '100000000000000000000', '0.1', 'NaN']);
});

test('arrows go through a list of values, Tab leaves it, and the views can be skipped', async () => {
  const page = await site.open();
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
    return page.locator(':focus').getAttribute('aria-label');
  };
  await page.getByTitle('v0').focus();
  expect(await press('End', 'ArrowUp', 'ArrowRight')).toBe('Exclude v8');
  expect(await press('Tab')).toBe('Search the values of constant');
  await page.getByLabel('Find a column').focus();
  await press('Tab', 'Enter');
  expect(await page.locator('.rows :focus').count()).toBe(1);
});

test("the table's size follows a writer", async () => {
  await site.db.query(`CREATE TABLE growing AS SELECT 'a' AS letter`);
  const page = await site.open({ table: 'growing' });
  await page.locator('.choose').waitFor();
  await site.db.query(`INSERT INTO growing VALUES ('a'), ('b')`);
  await page.locator('.choose').first().click();
  await expect.poll(() => page.locator('.total').textContent(), WAIT).toBe('2 of 3 rows');
});

test('a long number inside JSON, and the NULLs of an array, choose the rows that they count', async () => {
  await site.db.query(`CREATE TABLE odd (props JSON, tags TEXT[]); INSERT INTO odd VALUES
    ('{"id": 9007199254740993}', '{a,NULL}'), ('{"id": 9007199254740993}', NULL), ('{"id": 9007199254740993}', '{a}'),
    ('{"id": 9007199254740992}', NULL)`);
  const page = await site.open({ table: 'odd' });
  const total = () => page.locator('.total').textContent();
  await page.getByTitle('9007199254740993').click();
  await expect.poll(total, WAIT).toBe('3 of 4 rows');
  await page.reload();
  await page.locator('[data-column=tags] .nulls .choose').click();
  await expect.poll(total, WAIT).toBe('2 of 4 rows');
  expect(await site.db.count('odd', { $not: { tags: { has: null } } })).toBe(1);
});
