import { readFileSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { writeWhole } from '../../src/query/statements/rows/write-file.js';
import { sandbox } from '../support/databases.js';

async function openOnFailingDisk(path: string, flags: string) {
  const fault = Object.assign(new Error('the disk failed'), { syscall: 'fdatasync', code: 'EIO' });
  return Object.assign(await open(path, flags), { datasync: () => Promise.reject(fault) });
}

test.each(['out.csv', 'out.csv.gz'])('%s is replaced only by bytes that have been synced', async (name) => {
  const box = sandbox();
  await box.open();
  const path = box.path(name);
  writeFileSync(path, 'old');
  async function* content() {
    yield Buffer.from('new');
  }
  await expect(writeWhole(path, content(), box.path('test.db'), openOnFailingDisk)).rejects.toMatchObject({
    code: 'io',
  });
  expect(readFileSync(path, 'latin1')).toBe('old');
  await writeWhole(path, content(), box.path('test.db'));
  expect(readFileSync(path, 'latin1')).not.toBe('old');
});
