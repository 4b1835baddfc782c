import { readFileSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writeWhole } from '../../src/query/statements/rows/write-file.js';
import { sandbox } from '../support/databases.js';

test.each(['out.csv', 'out.csv.gz'])('%s is replaced only by bytes that have been synced', async (name) => {
  const box = sandbox();
  await box.open();
  const path = box.path(name);
  writeFileSync(path, 'old');
  const handle = await open(path);
  await handle.close();
  const sync = vi.spyOn(Object.getPrototypeOf(handle), 'datasync');
  onTestFinished(() => sync.mockRestore());
  sync.mockRejectedValueOnce(Object.assign(new Error('the disk failed'), { syscall: 'fdatasync', code: 'EIO' }));
  async function* content() {
    yield Buffer.from('new');
  }
  await expect(writeWhole(path, content(), box.path('test.db'))).rejects.toMatchObject({ code: 'io' });
  expect(readFileSync(path, 'latin1')).toBe('old');
  await writeWhole(path, content(), box.path('test.db'));
  expect(readFileSync(path, 'latin1')).not.toBe('old');
});
