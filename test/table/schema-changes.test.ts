import { describe, expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import {
  BIGINT,
  DATE,
  DOUBLE,
  decimal,
  INT,
  LARGEINT,
  REAL,
  TEXT,
  TIMESTAMP,
  TINYINT,
} from '../../src/core/values/types.js';
import { MICROS_PER_DAY } from '../../src/core/values/values.js';
import type { Store } from '../../src/table/store.js';
import { inPublic } from '../support/names.js';
import { diskError } from './memory-files.js';
import {
  alter,
  bitmapOn,
  closeStore,
  column,
  contents,
  count,
  expectSound,
  gate,
  holdSyncs,
  insert,
  latest,
  load,
  openStore,
  printRows,
  remove,
  storeWith,
  strayFiles,
  tableSpec,
} from './support.js';

const SPEC = tableSpec('t', [column('id', INT), column('a', INT), column('b', INT)], {
  model: 'unique',
  keyColumns: ['id'],
});

async function tenSegments() {
  const made = await storeWith(SPEC, { segmentRows: 10 });
  await load(
    made.store,
    't',
    count(100, (id) => [id, id % 3, id % 7]),
  );
  return made;
}

function addIndex(store: Store, name: string) {
  return alter(store, 't', { kind: 'addIndex', index: bitmapOn(name) });
}

function states(store: Store) {
  return store.jobs().map((job) => job.state);
}

describe('index jobs', () => {
  test('wait for earlier loads, cover their rows, and queue behind each other', async () => {
    const { store } = await tenSegments();
    const loading = gate();
    const loaded = load(store, 't', [[200, 1, 1]], loading.passed);
    await addIndex(store, 'a');
    await addIndex(store, 'b');
    await expect.poll(() => states(store), { interval: 1 }).toEqual(['WAITING_TXN', 'PENDING']);
    loading.open();
    await loaded;
    const { identity } = latest(store);
    await expectSound(store);
    expect(store.jobs()).toMatchObject(count(2, () => ({ state: 'FINISHED', done: 11, total: 11 })));
    expect(latest(store).identity).toBe(identity);
  });

  test('cover rows loaded, overwritten, deleted and compacted meanwhile', async () => {
    const { files, store } = await tenSegments();
    const hold = holdSyncs(files, '.index');
    await addIndex(store, 'a');
    await hold.reached;
    hold.letLaterPass();
    await load(
      store,
      't',
      count(30, (id) => [id * 5, 9, 9]),
    );
    await remove(store, 't', ([id]) => Number(id) % 4 === 0);
    await store.vacuum();
    expect(states(store)).toEqual(['RUNNING']);
    hold.release();
    await expectSound(store);
  });

  test('resume after a crash without building again what was done', async () => {
    const { files, store } = await tenSegments();
    const hold = holdSyncs(files, '.index', 6);
    await addIndex(store, 'a');
    await expect.poll(() => store.jobs()[0].done, { interval: 1 }).toBe(6);
    const crashed = files.crash('drop', new RandomSequence(1, 'crash'));
    hold.release();
    const reader = await openStore(crashed, { readOnly: true });
    expect(reader.jobs()).toMatchObject([{ state: 'RUNNING', done: 6, total: 10 }]);
    await closeStore(reader);
    const steps: string[] = [];
    crashed.onStep = (step) => steps.push(step);
    const resumed = await openStore(crashed, { segmentRows: 10 });
    await expectSound(resumed);
    expect(steps.filter((step) => step === 'create')).toHaveLength(4);
    await closeStore(resumed);
  });

  test('cancelling one index and dropping another leaves no trace of either', async () => {
    const { files, store } = await tenSegments();
    await addIndex(store, 'b');
    await store.waitForJobs();
    const hold = holdSyncs(files, '.index', 3);
    await addIndex(store, 'a');
    await expect.poll(() => store.jobs()[1].done, { interval: 1 }).toBe(3);
    expect(await store.write((transaction) => transaction.cancelJobs(inPublic('t')))).toBe(1);
    await alter(store, 't', { kind: 'dropIndex', name: 'BY_B' });
    expect(
      latest(store)
        .table(inPublic('t'))
        .segments.flatMap((segment) => Object.keys(segment.indexFiles)),
    ).toEqual([]);
    await addIndex(store, 'a');
    hold.release();
    await expectSound(store);
    expect(states(store)).toEqual(['FINISHED', 'CANCELLED', 'FINISHED', 'FINISHED']);
    await store.close();
    expect(await strayFiles(files)).toEqual([]);
  });

  test('a failure cancels the job with its reason, and is reported once', async () => {
    const { files, store } = await tenSegments();
    files.onStep = (_, path) => {
      if (path.endsWith('.index')) throw diskError(path);
    };
    await addIndex(store, 'a');
    await expect.poll(() => latest(store).table(inPublic('t')).schema.indexes, { interval: 1 }).toEqual([]);
    expect(store.jobs()).toMatchObject([{ state: 'CANCELLED', message: expect.stringContaining('no space') }]);
    await expect(store.waitForJobs()).rejects.toMatchObject({ code: 'io' });
    await store.waitForJobs();
  });
});

describe('columns', () => {
  test('a column added under an old name does not bring back the old values', async () => {
    const { store } = await storeWith(SPEC);
    await load(store, 't', [[1, 10, 100]]);
    await insert(store, 't', [[2, 20, 200]]);
    await alter(store, 't', { kind: 'dropColumn', name: 'a' });
    await alter(store, 't', { kind: 'addColumn', column: column('a', TEXT, { defaultValue: 'x' }), position: 'first' });
    await alter(store, 't', { kind: 'renameColumn', name: 'b', newName: 'c' });
    await addIndex(store, 'a');
    await alter(store, 't', { kind: 'rename', newName: 'u' });
    await insert(store, 'U', [['y', 2, 0]]);
    expect(contents(store)).toEqual({ u: ['x|1|100', 'y|2|0'] });
    await expectSound(store);
  });

  test.each([
    [TINYINT, LARGEINT, -7, -7],
    [INT, decimal(30, 20), 3, 3n * 10n ** 20n],
    [decimal(5, 1), decimal(9, 3), 15, 1500],
    [REAL, DOUBLE, Math.fround(0.1), Math.fround(0.1)],
    [DATE, TIMESTAMP, 2, 2 * MICROS_PER_DAY],
    [{ kind: 'text', maxLength: 2 } as const, TEXT, 'ab', 'ab'],
  ])('a key of %j widens to %j, with its indexes and default', async (from, to, value, widened) => {
    const indexes = [bitmapOn('id'), { kind: 'bloom', column: 'id', comment: '' } as const];
    const { store } = await storeWith({
      ...SPEC,
      columns: [column('id', from, { defaultValue: value }), column('a', INT)],
      indexes,
    });
    await load(store, 't', [[value, 1]]);
    await insert(store, 't', [[null, 2]]);
    await alter(store, 't', { kind: 'widenColumn', name: 'id', type: to });
    await expectSound(store);
    expect(latest(store).table(inPublic('t')).schema.columns[0]).toMatchObject({ type: to, defaultValue: widened });
    await insert(store, 't', [[widened, 3]]);
    expect(contents(store).t).toEqual(
      printRows([
        [widened, 3],
        [null, 2],
      ]),
    );
  });

  test('a load that begins while a column is being converted is converted too', async () => {
    const { files, store } = await storeWith(SPEC);
    await load(store, 't', [[1, 1, 1]]);
    const hold = holdSyncs(files, '.segment');
    await alter(store, 't', { kind: 'widenColumn', name: 'a', type: decimal(12, 2) });
    await hold.reached;
    const loading = gate();
    const loaded = load(store, 't', [[2, 2, 2]], loading.passed);
    hold.release();
    await store.waitForJobs();
    loading.open();
    await loaded;
    expect(contents(store).t).toEqual(['1|100|1', '2|200|2']);
  });

  test('a load that a new NOT NULL column overtakes fails', async () => {
    const { store } = await storeWith(SPEC);
    const loading = gate();
    const loaded = load(store, 't', [[1, 1, 1]], loading.passed);
    await alter(store, 't', { kind: 'addColumn', column: column('c', INT, { nullable: false }) });
    loading.open();
    await expect(loaded).rejects.toMatchObject({ code: 'conflict', column: 'c' });
  });

  test.each([
    [{ kind: 'widenColumn', name: 'a', type: TINYINT }, 'only be widened'],
    [{ kind: 'widenColumn', name: 'a', type: REAL }, 'only be widened'],
    [{ kind: 'widenColumn', name: 'a', type: decimal(10, 1) }, 'only be widened'],
    [{ kind: 'widenColumn', name: 'idd', type: BIGINT }, 'did you mean "id"'],
    [{ kind: 'dropColumn', name: 'id' }, 'part of the key'],
    [{ kind: 'renameColumn', name: 'a', newName: 'B' }, 'already has a column'],
    [{ kind: 'addColumn', column: column('c', INT, { nullable: false }) }, 'needs a default'],
    [{ kind: 'addColumn', column: column('c', INT, { aggregation: 'sum' }) }, 'cannot have SUM'],
    [{ kind: 'dropIndex', name: 'i' }, 'no index'],
    [{ kind: 'rename', newName: 'V' }, 'view "V" already exists'],
  ] as const)('%j is refused', async (change, message) => {
    const { store } = await storeWith(SPEC);
    await store.write((transaction) => transaction.createView({ name: 'v', columnNames: [], sql: 'SELECT 1' }));
    await insert(store, 't', [[1, 1, 1]]);
    const before = latest(store);
    await expect(alter(store, 't', change)).rejects.toThrow(message);
    expect(latest(store)).toBe(before);
  });
});
