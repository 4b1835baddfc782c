import { join } from 'node:path';
import { expect, test } from 'vitest';
import { nodeFiles } from '../../src/core/system/node-files.js';
import { testContext } from '../segment/support.js';

test('a reader sees a file grow, and reads short only at its end', async () => {
  const { directory } = testContext().context;
  const path = join(directory, 'log');
  const writer = nodeFiles.openWritable(path);
  const reader = nodeFiles.openReadable(path);
  writer.write(Uint8Array.of(1, 2, 3), 1);
  await writer.sync();
  await nodeFiles.syncDirectory(directory);
  const target = new Uint8Array(4);
  expect([reader.size, reader.read(target, 2), [...target]]).toEqual([4, 2, [2, 3, 0, 0]]);
  writer.close();
  reader.close();
  expect(() => reader.read(target, 0)).toThrow(expect.objectContaining({ code: 'io', file: path }));
});

test('shared locks exclude only an exclusive one, and never create their file', () => {
  const path = join(testContext().context.directory, 'lock');
  expect(() => nodeFiles.tryLock(path, 'shared')).toThrow(expect.objectContaining({ code: 'not_found', file: path }));
  const exclusive = nodeFiles.tryLock(path, 'exclusive');
  expect([nodeFiles.tryLock(path, 'shared'), nodeFiles.tryLock(path, 'exclusive')]).toEqual([null, null]);
  exclusive?.release();
  const shared = [nodeFiles.tryLock(path, 'shared'), nodeFiles.tryLock(path, 'shared')];
  expect(shared).not.toContain(null);
  expect(nodeFiles.tryLock(path, 'exclusive')).toBeNull();
  for (const lock of shared) lock?.release();
});
