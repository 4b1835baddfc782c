import { expect, test } from 'vitest';
import { explorer } from './support.js';

const app = explorer((db) =>
  db.query('CREATE TABLE a (x INT); CREATE SCHEMA s; CREATE TABLE s.b (y TEXT); CREATE VIEW v AS SELECT 7 AS z'),
);

test('lists the tables, and takes the secret out of the address', async () => {
  const page = await app.open();
  const { tables } = await app.api('tables');
  const names = () => page.getByLabel('Table', { exact: true }).locator('option').allTextContents();
  await expect.poll(names).toEqual(['a', 's.b', 'v']);
  expect(tables.map(({ name }) => name)).toEqual(['a', 's.b']);
  expect(page.url()).not.toContain(app.token);
});

test('a view opens as a query', async () => {
  const page = await app.open();
  await page.getByLabel('Table', { exact: true }).selectOption('v');
  await expect.poll(() => page.getByRole('textbox').textContent()).toBe('SELECT * FROM v LIMIT 100');
});

test('a wrong secret gets an explanation, and the right link then works in the same tab', async () => {
  const page = await app.open({ token: 'wrong' });
  await expect.poll(() => page.getByRole('alert').textContent()).toContain('This page needs its link');
  await page.goto(`${app.origin}/#token=${app.token}`);
  await expect.poll(() => page.getByLabel('Table', { exact: true }).inputValue()).toBe('a');
});

test('an unknown table is named as text, and another can be chosen', async () => {
  const page = await app.open({ table: '<b>gone</b>' });
  await expect.poll(() => page.getByRole('main').textContent()).toContain('There is no table “<b>gone</b>”');
  await page.getByLabel('Table', { exact: true }).selectOption('s.b');
  await expect.poll(() => page.title()).toBe('s.b · Bitloom');
});
