// What users and their tools do to a database's directory: cut, remove, replace and copy over.

import { cpSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { INT } from '../../src/core/values/types.js';
import { failure, lines, sandbox } from '../support/databases.js';
import { inPublic } from '../support/names.js';
import { diskError, type MemoryFiles } from './memory-files.js';
import { closeStore, column, contents, holdSyncs, insert, load, openStore, storeWith, tableSpec } from './support.js';

const logOf = (files: MemoryFiles) => `/db/${files.list('/db').findLast((name) => name.endsWith('.log'))}`;
const segmentsIn = (files: MemoryFiles, directory: string) =>
  files.list(directory).filter((name) => name.endsWith('.segment'));
const killed = (files: MemoryFiles) => files.crash('keep', new RandomSequence(1, 'kill'));

/** An open store whose last commit is a load, and a copy of its log from before that. */
async function loaded() {
  const { files, store } = await storeWith(tableSpec('t', [column('n', INT)]));
  await insert(store, 't', [[1]]);
  const earlierLog = files.get(logOf(files));
  await load(store, 't', [[2], [3]]);
  return { files, store, earlierLog };
}

describe('a log', () => {
  test.each(['after writes', 'after a crash', 'twice'])('that was closed %s cannot be cut unnoticed', async (when) => {
    const { files: written, store } = await loaded();
    const files = when === 'after a crash' ? killed(written) : written;
    await closeStore(store);
    if (when !== 'after writes') await closeStore(await openStore(files));
    const path = logOf(files);
    const whole = files.get(path);
    files.onStep = (step) => expect.unreachable(step);
    for (let length = 0; length < whole.length; length++) {
      files.put(path, whole.subarray(0, length));
      for (const readOnly of [false, true]) {
        const message = expect.stringMatching(/cut short.*restore a backup/);
        await expect(openStore(files, { readOnly })).rejects.toMatchObject({ code: 'corrupt', file: path, message });
      }
    }
  });

  test('that was not closed reports damage to its last commit', async () => {
    const { files: running, store } = await loaded();
    const before = running.get(logOf(running));
    await insert(store, 't', [[4]]);
    const files = killed(running);
    const path = logOf(files);
    const whole = files.get(path);
    const start = whole.findIndex((byte, at) => byte !== before[at]) - 4;
    const length = Buffer.from(whole).readUInt32LE(start + 4) + 12;
    expect(length).toBeGreaterThan(50);
    for (let at = start; at < start + length; at++) {
      files.put(path, whole.with(at, whole[at] ^ 16));
      await expect(openStore(files), `byte ${at}`).rejects.toMatchObject({ code: 'corrupt', file: path });
    }
  });

  test('that lost commits unnoticed has their files set aside, from where they can be put back', async () => {
    const { files: running, earlierLog } = await loaded();
    const files = killed(running);
    const [path, segments] = [logOf(files), segmentsIn(files, '/db')];
    const whole = files.get(path);
    files.put(path, earlierLog);
    files.onStep = (step, name) => {
      if (step === 'rename' && name.endsWith('.segment')) throw diskError(name);
    };
    await closeStore(await openStore(files));
    expect(segmentsIn(files, '/db')).toEqual(segments);
    files.onStep = () => {};
    const store = await openStore(files);
    expect([...(await store.check()).setAside].sort()).toEqual(segments.map((name) => `/db/set-aside/${name}`).sort());
    await store.vacuum();
    await closeStore(store);
    files.remove(logOf(files));
    files.put(path, whole);
    for (const name of segments) files.rename(`/db/set-aside/${name}`, `/db/${name}`);
    const restored = await openStore(files);
    expect(contents(restored)).toEqual({ t: ['1', '2', '3'] });
    await closeStore(restored);
  });

  test('accounts for the files that it dropped, which an open removes', async () => {
    const { files: running, store } = await loaded();
    const pin = store.pin();
    await store.write((transaction) => transaction.truncate(inPublic('t')));
    const files = killed(running);
    pin.release();
    expect(segmentsIn(files, '/db')).not.toEqual([]);
    const reopened = await openStore(files);
    expect([segmentsIn(files, '/db'), (await reopened.check()).setAside]).toEqual([[], []]);
    await closeStore(reopened);
  });
});

test('a commit fails, and spoils nothing, if a second writer came during its sync', async () => {
  const { files, store } = await loaded();
  const sync = holdSyncs(files, '.log');
  const refused = expect(insert(store, 't', [[4]])).rejects.toMatchObject({ code: 'conflict' });
  await sync.reached;
  sync.letLaterPass();
  files.remove('/db/writer.lock');
  const second = await openStore(files);
  await insert(second, 't', [[5]]);
  sync.release();
  await refused;
  await closeStore(store);
  const reader = await openStore(files, { readOnly: true });
  expect(contents(reader).t).toEqual(expect.arrayContaining(['1', '2', '3', '5']));
  await Promise.all([closeStore(second), closeStore(reader)]);
});

describe('on a real disk', () => {
  const ROWS = 'SELECT n FROM t ORDER BY n';

  /** The backup has the row 1, in a segment that the database has since dropped. The database has the row 2. */
  async function backedUp() {
    const box = sandbox();
    const db = await box.open();
    await db.query('CREATE TABLE t (n INT); INSERT INTO t VALUES (1); VACUUM');
    const [path, backup] = [box.path('test.db'), box.path('backup')];
    cpSync(path, backup, { recursive: true });
    await db.query('TRUNCATE t; INSERT INTO t VALUES (2); VACUUM');
    return { box, db, path, backup };
  }

  const RESTORES = {
    'removed and copied': (path, backup) => {
      rmSync(path, { recursive: true });
      cpSync(backup, path, { recursive: true });
    },
    swapped: (path, backup) => {
      renameSync(path, `${path}.old`);
      renameSync(backup, path);
    },
  };

  test('a writer whose lock file was removed gives way to the next', async () => {
    const { box, db, path } = await backedUp();
    rmSync(`${path}/writer.lock`);
    const second = await box.open();
    await second.query('INSERT INTO t VALUES (3)');
    expect(await failure(db.query('INSERT INTO t VALUES (4)'))).toMatchObject({ code: 'conflict', file: path });
    await Promise.all([db.close(), second.close()]);
    expect(await lines(await box.open(), ROWS)).toEqual(['2', '3']);
  });

  test.each(['.log', ''])('a writer commits nothing once all files ending in "%s" are gone', async (ending) => {
    const { db, path } = await backedUp();
    for (const name of readdirSync(path)) if (name.endsWith(ending)) rmSync(`${path}/${name}`);
    expect((await failure(db.query('INSERT INTO t VALUES (4)'))).code).toBe('conflict');
  });

  test('a writer notices that its log was overwritten in place', async () => {
    const { files, store, earlierLog } = await loaded();
    const log = files.openWritable(logOf(files));
    log.write(earlierLog, 0);
    log.close();
    await expect(insert(store, 't', [[4]])).rejects.toMatchObject({ code: 'conflict' });
  });

  test.each(Object.keys(RESTORES))(
    'a directory %s is left alone by the writer and followed by readers',
    async (how) => {
      const { box, db, path, backup } = await backedUp();
      const reader = await box.open({ readOnly: true });
      expect(await lines(reader, ROWS)).toEqual(['2']);
      RESTORES[how](path, backup);
      const restored = readdirSync(path);
      expect(await lines(reader, ROWS)).toEqual(['1']);
      expect((await failure(db.query('INSERT INTO t VALUES (4)'))).code).toBe('conflict');
      await db.close();
      expect(readdirSync(path)).toEqual(restored);
      expect(await lines(await box.open(), ROWS)).toEqual(['1']);
    },
  );

  test('a reader fails while its directory is gone or empty', async () => {
    const { box, path, backup } = await backedUp();
    const reader = await box.open({ readOnly: true });
    await lines(reader, ROWS);
    rmSync(path, { recursive: true });
    expect((await failure(reader.query(ROWS))).code).toBe('not_found');
    mkdirSync(path);
    expect((await failure(reader.query(ROWS))).code).toBe('not_found');
    cpSync(backup, path, { recursive: true });
    expect(await lines(reader, ROWS)).toEqual(['1']);
  });

  test('a backup copied in among the files of a later state is refused, and kept', async () => {
    const { box, db, path, backup } = await backedUp();
    await db.close();
    cpSync(backup, path, { recursive: true });
    const mixed = readdirSync(path);
    for (const readOnly of [false, true]) {
      expect((await failure(box.open({ readOnly }))).message).toMatch('do not follow one another');
    }
    expect(readdirSync(path)).toEqual(mixed);
  });
});
