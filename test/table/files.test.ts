import { crc32 } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { INT, TEXT } from '../../src/core/values/types.js';
import { FORMAT_VERSION } from '../../src/table/log/frames.js';
import { inPublic } from '../support/names.js';
import { isSampled } from '../support/rounds.js';
import { diskError, MemoryFiles } from './memory-files.js';
import {
  bitmapOn,
  closeStore,
  column,
  contents,
  count,
  expectSound,
  holdSyncs,
  insert,
  latest,
  load,
  openStore,
  remove,
  tableSpec,
} from './support.js';

/** Of a database that was closed once. */
const MANIFEST = '/db/manifest-00000002.log';

/** A segment with both kinds of index, deleted rows, and a tail. */
async function sample(files = new MemoryFiles()) {
  const store = await openStore(files);
  const indexes = [bitmapOn('s'), { ...bitmapOn('id'), kind: 'bloom' } as const];
  const spec = tableSpec('t', [column('id', INT), column('s', TEXT)], { model: 'unique', keyColumns: ['id'], indexes });
  await store.write((transaction) => transaction.createTable(spec));
  await load(
    store,
    't',
    count(40, (id) => [id, `v${id % 3}`]),
  );
  await remove(store, 't', ([id]) => id === 5);
  await insert(store, 't', [[1, 'new']]);
  return { files, store };
}

describe('opening', () => {
  test('a directory that holds other files is refused and left as it is', async () => {
    const files = new MemoryFiles();
    files.makeDirectory('/db');
    files.put('/db/notes.txt', new Uint8Array(1));
    for (const readOnly of [false, true]) {
      await expect(openStore(files, { readOnly })).rejects.toThrow('/db is not a Bitloom database');
    }
    expect(files.list('/db')).toEqual(['notes.txt']);
  });

  test("a user's own files in a database are never removed", async () => {
    const { files, store } = await sample();
    const own = ['notes.txt', 'backup.segment', 'manifest-old.log', 'draft.tmp'];
    for (const name of own) files.put(`/db/${name}`, new Uint8Array(1));
    await store.vacuum();
    await closeStore(store);
    await closeStore(await openStore(files));
    expect(files.list('/db')).toEqual(expect.arrayContaining(own));
  });

  test('segments whose manifest is gone are damage, not leftovers', async () => {
    const { files, store } = await sample();
    await closeStore(store);
    files.remove(MANIFEST);
    const before = files.list('/db');
    await expect(openStore(files)).rejects.toMatchObject({ code: 'corrupt' });
    expect(files.list('/db')).toEqual(before);
  });

  test('a second writer is refused until the first closes', async () => {
    const { files, store } = await sample();
    await expect(openStore(files)).rejects.toMatchObject({ code: 'conflict' });
    await closeStore(store);
    await closeStore(await openStore(files));
  });

  test('a read-only store changes nothing, and creates nothing', async () => {
    await expect(openStore(new MemoryFiles(), { readOnly: true })).rejects.toMatchObject({ code: 'not_found' });
    const { files, store } = await sample();
    const rows = contents(store);
    await closeStore(store);
    files.onStep = (step) => expect.unreachable(step);
    const reader = await openStore(files, { readOnly: true });
    expect(contents(reader)).toEqual(rows);
    await expect(reader.begin()).rejects.toMatchObject({ code: 'conflict' });
    await expectSound(reader);
    await closeStore(reader);
  });

  test('a format that is too new is refused as such', async () => {
    const { files, store } = await sample();
    await closeStore(store);
    const bytes = Buffer.from(files.get(MANIFEST));
    bytes.writeUInt32LE(FORMAT_VERSION + 1, 4);
    bytes.writeUInt32LE(crc32(bytes.subarray(0, 12)), 12);
    files.put(MANIFEST, bytes);
    await expect(openStore(files)).rejects.toMatchObject({
      code: 'unsupported',
      message: expect.stringMatching('newer'),
    });
    expect(files.get(MANIFEST)).toBe(bytes);
  });
});

describe('damage', () => {
  test('a flipped byte in any file is reported with its name, and never changes an answer', async () => {
    const { files, store } = await sample();
    const rows = contents(store);
    await closeStore(store);
    const names = files.list('/db').filter((name) => name !== 'writer.lock');
    expect(names).toHaveLength(4);
    for (const path of names.map((name) => `/db/${name}`)) {
      const original = files.get(path);
      const unnoticed: number[] = [];
      for (let at = 0; at < original.length; at++) {
        if (!isSampled(at, 7)) continue;
        files.put(path, original.with(at, original[at] ^ (1 << (at % 8))));
        const reader = await openStore(files, { readOnly: true }).catch((error) => error);
        if (reader instanceof Error) {
          expect(reader).toMatchObject({ code: 'corrupt', file: path });
          continue;
        }
        const { problems } = await reader.check();
        if (problems.length === 0) unnoticed.push(original.length - at);
        else expect(problems).toMatchObject([{ file: path, message: expect.stringContaining(path) }]);
        if (path.endsWith('.segment')) expect(() => contents(reader)).toThrow(path);
        else expect(contents(reader)).toEqual(rows);
        await closeStore(reader);
      }
      files.put(path, original);
      expect(unnoticed).toEqual([]);
    }
  });

  test('check sees damage done after a file was cached, and a missing file', async () => {
    const { files, store } = await sample();
    contents(store);
    const [{ data, indexFiles }] = latest(store).table(inPublic('t')).segments;
    const [index] = Object.values(indexFiles);
    files.remove(`/db/${index.name}`);
    expect((await store.check()).problems).toMatchObject([{ file: `/db/${index.name}` }]);
    files.put(`/db/${data.name}`, files.get(`/db/${data.name}`).subarray(1));
    expect((await store.check()).problems).toMatchObject([{ file: `/db/${data.name}` }]);
    await closeStore(store);
  });
});

describe('readers in other processes', () => {
  test('keep their files through a vacuum and a restart of the writer, and no longer', async () => {
    const { files, store } = await sample();
    const reader = await openStore(files, { readOnly: true });
    const pin = reader.pin();
    const pinned = pin.snapshot.table(inPublic('t')).segments[0].data.name;
    await store.vacuum();
    await closeStore(store);
    const again = await openStore(files);
    expect(files.list('/db')).toContain(pinned);
    pin.release();
    await expect.poll(() => files.list('/db'), { timeout: 10_000 }).not.toContain(pinned);
    expect(contents(reader)).toEqual(contents(again));
    await Promise.all([closeStore(reader), closeStore(again)]);
  });

  test('see a commit once it has been synced, and no sooner', async () => {
    const { files, store } = await sample();
    const reader = await openStore(files, { readOnly: true });
    const before = contents(reader);
    const sync = holdSyncs(files, '.log');
    const inserted = insert(store, 't', [[100, 'late']]);
    await sync.reached;
    expect(contents(reader)).toEqual(before);
    sync.release();
    await inserted;
    expect(contents(reader)).toEqual(contents(store));
    await Promise.all([closeStore(reader), closeStore(store)]);
  });

  test('make a commit durable if they open during its sync, and forget it if the writer takes it back', async () => {
    const { files, store } = await sample();
    const before = contents(store);
    const sync = holdSyncs(files, '.log');
    const inserted = insert(store, 't', [[100, 'lost']]);
    await sync.reached;
    const reader = await openStore(files, { readOnly: true });
    const afterCrash = await openStore(files.crash('drop', new RandomSequence(1, 'crash')), { readOnly: true });
    expect(contents(reader)).not.toEqual(before);
    expect(contents(afterCrash)).toEqual(contents(reader));
    files.onStep = (_step, path) => {
      files.onStep = () => {};
      throw diskError(path);
    };
    sync.release();
    await expect(inserted).rejects.toMatchObject({ code: 'io' });
    expect(contents(reader)).toEqual(before);
    await insert(store, 't', [[101, 'kept']]);
    expect(contents(reader)).toEqual(contents(store));
    await Promise.all([reader, afterCrash, store].map(closeStore));
  });
});

describe('copies', () => {
  test.each([true, false])('are independent, and share an identity until one changes (links: %s)', async (links) => {
    const { files, store } = await sample();
    files.onStep = (step, path) => {
      if (step === 'link' && !links) throw diskError(path);
    };
    const rows = contents(store);
    await store.copyTo('/backups/copy');
    const copy = await openStore(files, {}, '/backups/copy');
    expect(latest(copy).identity).toBe(latest(store).identity);
    await insert(store, 't', [[50, 'here']]);
    await store.vacuum();
    expect(contents(copy)).toEqual(rows);
    const changed = contents(store);
    await insert(copy, 't', [[50, 'there']]);
    await copy.vacuum();
    expect(latest(copy).identity).not.toBe(latest(store).identity);
    expect(contents(store)).toEqual(changed);
    await Promise.all([expectSound(store), expectSound(copy)]);
    await Promise.all([closeStore(copy), closeStore(store)]);
  });

  test('never overwrite, and leave nothing when they fail', async () => {
    const { files, store } = await sample();
    await expect(store.copyTo('/db')).rejects.toThrow('not empty');
    files.onStep = (step, path) => {
      if (step === 'rename') throw diskError(path);
    };
    await expect(store.copyTo('/copy')).rejects.toMatchObject({ code: 'io' });
    expect(files.list('/copy')).toEqual([]);
    await closeStore(store);
  });
});
