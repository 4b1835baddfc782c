import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { createBudget, MemoryBudget } from '../../src/core/memory/memory.js';
import { ThreadContext } from '../../src/core/threads/tasks.js';
import { WorkerPool } from '../../src/core/threads/worker-pool.js';
import { BIGINT, DOUBLE, INT, TEXT, TINYINT } from '../../src/core/values/types.js';
import { Store } from '../../src/table/store.js';
import { inPublic } from '../support/names.js';
import { diskError, MemoryFiles } from './memory-files.js';
import {
  appendRows,
  bitmapOn,
  closeStore,
  column,
  contents,
  contentsOf,
  count,
  expectSound,
  holdSyncs,
  insert,
  latest,
  load,
  openStore,
  printRows,
  type Row,
  remove,
  scan,
  storeWith,
  tableSpec,
} from './support.js';

const COLUMNS = [column('id', INT, { nullable: false }), column('v', INT)];
const PLAIN = tableSpec('t', COLUMNS, { indexes: [bitmapOn('v')] });
const UNIQUE = { ...PLAIN, model: 'unique', keyColumns: ['id'] } as const;

describe('commits', () => {
  test('concurrent writers share a sync', async () => {
    const { files, store } = await storeWith(PLAIN);
    const steps: string[] = [];
    files.onStep = (step) => steps.push(step);
    await Promise.all(count(32, (id) => insert(store, 't', [[id, id]])));
    expect(steps.filter((step) => step === 'sync')).toHaveLength(1);
    expect(contents(store).t).toHaveLength(32);
  });

  test('are not seen until they are durable, and fail with the commit that they built on', async () => {
    const { files, store } = await storeWith(PLAIN);
    const hold = holdSyncs(files, '.log');
    const first = insert(store, 't', [[1, 1]]);
    await hold.reached;
    const second = insert(store, 't', [[2, 2]]);
    const third = await store.begin();
    await appendRows(third, 't', [[3, 3]]);
    expect(contentsOf(store, third.snapshot).t).toHaveLength(3);
    expect(contents(store).t).toEqual([]);
    files.onStep = (_, path) => {
      files.onStep = () => {};
      throw diskError(path);
    };
    hold.release();
    expect(await Promise.allSettled([first, second])).toMatchObject(count(2, () => ({ reason: { code: 'io' } })));
    await expect(third.commit()).rejects.toMatchObject({ code: 'io' });
    await insert(store, 't', [[4, 4]]);
    expect(contents(store).t).toEqual(['4|4']);
  });

  test('a failed statement leaves the rest of its transaction', async () => {
    const { store } = await storeWith(PLAIN);
    await store.write(async (transaction) => {
      await appendRows(transaction, 't', [[1, 1]]);
      const statement = transaction.atomically(() => {
        transaction.truncate(inPublic('t'));
        return appendRows(transaction, 't', [[null, 2]]);
      });
      await expect(statement).rejects.toMatchObject({ code: 'constraint', column: 'id' });
    });
    expect(contents(store).t).toEqual(['1|1']);
  });

  test('a vacuum that outlasts its store leaves the next writer alone', async () => {
    const { files, store } = await storeWith(PLAIN);
    const vacuum = store.vacuum();
    await store.close();
    files.onStep = (step) => expect.unreachable(step);
    files.put('/db/0123456789ab-0123456789ab.segment', new Uint8Array(1));
    await vacuum;
    expect(files.list('/db')).toHaveLength(3);
  });

  test('waiting for the turn can be cancelled, and close rolls back its holder', async () => {
    const { files, store } = await storeWith(PLAIN);
    const holder = await store.begin();
    await appendRows(holder, 't', [[1, 1]]);
    await expect(store.begin(AbortSignal.timeout(1))).rejects.toMatchObject({ code: 'cancelled' });
    const waiter = expect(store.begin()).rejects.toThrow('closed');
    await store.close();
    await waiter;
    await expect(holder.commit()).rejects.toThrow('closed');
    const reopened = await openStore(files);
    expect(contents(reopened).t).toEqual([]);
    await closeStore(reopened);
  });
});

describe('small writes', () => {
  test('make no files and few segments, cut alike for every reader', async () => {
    const { files, store } = await storeWith(UNIQUE);
    const reader = await openStore(files, { readOnly: true });
    const model = new Map<number, number[]>();
    for (let round = 0; round < 40; round++) {
      const rows = count(round % 2 ? 500 : 7, (i) => [(round * 331 + i * 17) % 9000, round]);
      await (round % 2 ? insert(store, 't', rows) : Promise.all(rows.map((row) => insert(store, 't', [row]))));
      for (const row of rows) model.set(row[0], row);
    }
    await remove(store, 't', ([id]) => Number(id) % 10 === 0);
    expect(files.list('/db')).toHaveLength(2);
    expect(
      latest(store)
        .table(inPublic('t'))
        .segments.map((segment) => segment.rows),
    ).toEqual([8192, 1792, 156]);
    expect(contents(store).t).toEqual(printRows([...model.values()].filter(([id]) => id % 10 !== 0)));
    expect([...scan(reader, latest(reader).table(inPublic('t')))].join()).toBe(
      [...scan(store, latest(store).table(inPublic('t')))].join(),
    );
    await closeStore(reader);
  });

  test('come back from the log exactly, at the edges of every width', async () => {
    const { files, store } = await storeWith(tableSpec('t', [column('n', BIGINT), column('x', DOUBLE)]));
    const edges = [null, 0, 255, 256, 65_535, 65_536, -1, 2 ** 31 - 1, 2 ** 31, -(2 ** 31) - 1, 2n ** 53n];
    const rows = edges.map((n, place) => [n, [-0, 0.5, Number.NaN][place % 3]]);
    for (const row of rows) await insert(store, 't', [row]);
    const reader = await openStore(files, { readOnly: true });
    expect([...scan(reader, latest(reader).table(inPublic('t'))).values()]).toEqual([
      ...scan(store, latest(store).table(inPublic('t'))).values(),
    ]);
    expect(contents(reader).t).toEqual(printRows(rows));
    await closeStore(reader);
  });

  test('count against the memory limit, and are flushed when many tables hold too much of it', async () => {
    // The store never seems idle, which would flush them too.
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const memory = new MemoryBudget(createBudget(2 ** 22, 3));
    const store = await Store.open(new WorkerPool(new ThreadContext('/db', new MemoryFiles(), memory), 2));
    onTestFinished(() => closeStore(store));
    const names = count(20, (place) => `t${place}`);
    for (const name of names) {
      await store.write((transaction) => transaction.createTable(tableSpec(name, [column('text', TEXT)])));
      await insert(store, name, [['x'.repeat(100_000)]]);
      if (name === 't2') expect(memory.cachedBytes).toBeGreaterThan(300_000);
    }
    const unflushed = () => names.filter((name) => latest(store).table(inPublic(name)).segments[0].unflushed).length;
    for (let turn = 0; turn < 10_000 && unflushed() > 5; turn++) await new Promise(setImmediate);
    expect(unflushed()).toBeLessThanOrEqual(5);
  });

  test('leave the runs before them encoded as they were', async () => {
    const { store } = await storeWith(PLAIN);
    await insert(
      store,
      't',
      count(600, (id) => [id, id]),
    );
    const [before] = latest(store).table(inPublic('t')).segments;
    await insert(store, 't', [[1, 1]]);
    expect(latest(store).table(inPublic('t')).segments[0]).toBe(before);
  });
});

describe('models', () => {
  test('keys are found across pages, and the last of a load wins', async () => {
    const { store } = await storeWith(UNIQUE);
    await load(
      store,
      't',
      count(140_000, (id) => [id, 0]),
    );
    const edges = [0, 4095, 4096, 65_535, 65_536, 131_072, 139_999];
    await insert(
      store,
      't',
      edges.map((id) => [id, 1]),
    );
    await load(
      store,
      't',
      [2, 3].flatMap((v) => edges.slice(3).map((id) => [id, v])),
    );
    const rows = [...scan(store, latest(store).table(inPublic('t'))).values()];
    expect(rows).toHaveLength(140_000);
    expect(printRows(rows.filter(([, v]) => v))).toEqual(printRows(edges.map((id, place) => [id, place < 3 ? 1 : 3])));
  });

  test('scattered numeric keys find exactly their own rows', async () => {
    const random = new RandomSequence(1, 'scattered');
    const { store } = await storeWith(UNIQUE);
    const model = new Map<number, number[]>();
    for (let round = 0; round < 30; round++) {
      const rows = count(random.pick([1, 5, 60, 900]), () => [random.between(-1500, 1500), round]);
      await random.pick([insert, load])(store, 't', rows);
      for (const row of rows) model.set(row[0], row);
    }
    expect(contents(store).t).toEqual(printRows(model.values()));
  });

  test.each(['unique', 'aggregate'] as const)(
    '%s keys in random order are settled across many segments',
    async (model) => {
      const aggregation = model === 'aggregate' ? 'sum' : undefined;
      const columns = [column('a', INT), column('b', TEXT), column('v', INT, { aggregation })];
      const { store } = await storeWith(tableSpec('t', columns, { model, keyColumns: ['a', 'b'] }), {
        segmentRows: 150,
      });
      const random = new RandomSequence(7, model);
      const expected = new Map<string, Row>();
      for (let round = 0; round < 2; round++) {
        const rows = count(4000, (v) => [random.between(0, 900) || null, random.pick(['x', 'y', '', null]), v]);
        await load(store, 't', rows);
        for (const [a, b, v] of rows) {
          const earlier = (aggregation && expected.get(`${a}|${b}`)?.[2]) || 0;
          expected.set(`${a}|${b}`, [a, b, Number(earlier) + Number(v)]);
        }
        expect(contents(store).t).toEqual(printRows(expected.values()));
      }
    },
  );

  test('keys are settled across overlapping segments of several pages', async () => {
    const { store } = await storeWith(
      tableSpec('t', [column('id', INT), column('v', INT)], { model: 'unique', keyColumns: ['id'] }),
      { segmentRows: 70_000 },
    );
    const rows = count(280_000, (v) => [(v * 7919) % 200_003, v]);
    await load(store, 't', rows);
    const stored = [...scan(store, latest(store).table(inPublic('t'))).values()];
    expect(stored).toHaveLength(200_003);
    expect(stored.every(([, v]) => Number(v) >= rows.length - 200_003)).toBe(true);
  });

  test('NaN is one key, and so are the two zeros', async () => {
    const { store } = await storeWith({ ...UNIQUE, columns: [column('id', DOUBLE), column('v', INT)] });
    const keys = [Number.NaN, 0, Infinity, -Infinity, null];
    await load(store, 't', [[-0, 0], ...keys.map((id) => [id, 1])]);
    await insert(
      store,
      't',
      keys.map((id) => [id === 0 ? -0 : id, 2]),
    );
    expect(contents(store).t).toEqual(printRows(keys.map((id) => [id, 2])));
  });

  test('a primary key names the duplicate', async () => {
    const { store } = await storeWith(tableSpec('t', [column('id', TEXT)], { model: 'primary', keyColumns: ['id'] }));
    await insert(store, 't', [['a']]);
    await expect(insert(store, 't', [['b'], ['a']])).rejects.toMatchObject({
      sqlState: '23505',
      message: expect.stringMatching(/id = .a./),
    });
    await expect(insert(store, 't', [[null]])).rejects.toMatchObject({ sqlState: '23502' });
    expect(contents(store).t).toEqual(['a']);
  });

  test('a SUM that overflows fails the write', async () => {
    const columns = [column('id', INT), column('n', TINYINT, { aggregation: 'sum' })];
    const { store } = await storeWith(tableSpec('t', columns, { model: 'aggregate', keyColumns: ['id'] }));
    await insert(store, 't', [[1, 100]]);
    for (const write of [insert, load])
      await expect(write(store, 't', [[1, 100]])).rejects.toMatchObject({ code: 'data', column: 'n' });
    expect(contents(store).t).toEqual(['1|100']);
  });
});

describe('compaction', () => {
  test('carries over the rows deleted and overwritten while it ran', async () => {
    const { files, store } = await storeWith(UNIQUE);
    await load(
      store,
      't',
      count(50, (id) => [2 * id, 0]),
    );
    await load(
      store,
      't',
      count(50, (id) => [2 * id + 1, 0]),
    );
    await remove(store, 't', ([id]) => id === 0);
    const pin = store.pin();
    const before = contents(store);
    const hold = holdSyncs(files, '.segment');
    const vacuum = store.vacuum();
    await hold.reached;
    await remove(store, 't', ([id]) => Number(id) > 3);
    await insert(store, 't', [[2, 9]]);
    hold.release();
    await vacuum;
    expect(contents(store).t).toEqual(['1|0', '2|9', '3|0']);
    store.pool.context.close();
    expect(contentsOf(store, pin.snapshot)).toEqual(before);
    pin.release();
    await expectSound(store);
  });

  test('keeps segments few, and writes each row a bounded number of times', async () => {
    const { store } = await storeWith({ ...PLAIN, indexes: [] }, { segmentRows: 4096 });
    const written = new Map<string, number>();
    const noteSegments = () => {
      for (const { data, rows } of latest(store).table(inPublic('t')).segments) written.set(data.name, rows);
    };
    for (let round = 0; round < 200; round++) {
      await load(
        store,
        't',
        count(10, (id) => [id, round]),
      );
      noteSegments();
    }
    expect(latest(store).table(inPublic('t')).segments.length).toBeLessThan(16);
    expect([...written.values()].reduce((a, b) => a + b) / 2000).toBeLessThan(5);
    await store.vacuum();
    expect(latest(store).table(inPublic('t')).segments).toMatchObject([{ rows: 2000 }]);
  });

  test('drops deleted rows unasked, and then their files', async () => {
    const { files, store } = await storeWith(PLAIN);
    await load(
      store,
      't',
      count(100, (id) => [id, id]),
    );
    await remove(store, 't', ([id]) => Number(id) < 10);
    const rowsAndFiles = () => [latest(store).table(inPublic('t')).segments[0].rows, files.list('/db').length];
    await expect.poll(rowsAndFiles, { timeout: 10_000 }).toEqual([90, 4]);
  });
});
