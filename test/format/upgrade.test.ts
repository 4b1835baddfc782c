import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { lines, sandbox } from '../support/databases.js';

function copyOfVersion1() {
  const box = sandbox();
  cpSync('test/format/v1/db', box.path('test.db'), { recursive: true });
  const files = () =>
    readdirSync(box.path('test.db')).map((name) => [name, readFileSync(box.path(`test.db/${name}`))] as const);
  const newestVersion = () =>
    files()
      .findLast(([name]) => name.endsWith('.log'))?.[1]
      .readUInt32LE(4);
  return { box, files, newestVersion };
}

test('reading a database of format 1 changes none of its files', async () => {
  const { box, files } = copyOfVersion1();
  const contents = () => files().map(([name, bytes]) => [name, bytes.toString('base64')]);
  const before = contents();
  const db = await box.open({ readOnly: true });
  await db.query('SELECT * FROM members');
  await db.close();
  expect(contents()).toEqual(before);
});

test('the first commit is made in format 2, and a reader follows it there', async () => {
  const { box, newestVersion } = copyOfVersion1();
  const reader = await box.open({ readOnly: true });
  const members = await lines(reader, 'SELECT * FROM members ORDER BY k');
  expect(newestVersion()).toBe(1);
  const db = await box.open();
  await db.query("CREATE TABLE added (a INT[]); INSERT INTO added VALUES ('{1}')");
  expect(newestVersion()).toBe(2);
  expect(await lines(reader, 'SELECT * FROM added')).toEqual(['{1}']);
  await db.close();
  expect(await lines(await box.open(), 'SELECT * FROM members ORDER BY k')).toEqual(members);
});
