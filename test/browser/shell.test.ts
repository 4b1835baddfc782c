import { expect, test } from 'vitest';
import { explorer } from './support.js';

const app = explorer((db) => db.query('CREATE TABLE a (x INT); CREATE SCHEMA s; CREATE TABLE s.b (y TEXT)'));

test('lists the tables, and takes the secret out of the address', async () => {
  const page = await app.open();
  const { tables } = await app.api('tables');
  const names = () => page.getByLabel('Table', { exact: true }).locator('option').allTextContents();
  await expect.poll(names).toEqual(['a', 's.b']);
  expect(tables.map(({ name }) => name)).toEqual(['a', 's.b']);
  expect(page.url()).not.toContain(app.token);
});
