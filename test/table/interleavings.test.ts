import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import type { Pin, Store } from '../../src/table/store.js';
import { rounds } from '../support/rounds.js';
import { MemoryFiles } from './memory-files.js';
import { createTables, EMPTY_MODEL, expected, type Model, randomStep } from './model.js';
import { closeStore, contents, contentsOf, count, expectSound, latest, openStore, strayFiles } from './support.js';

const SEEDS = rounds(4);
const SEGMENT_ROWS = [3, 16, 64, 1000];

test.each(count(SEEDS, (seed) => seed))(
  'writes, jobs, compaction and readers agree with a model (seed %i)',
  async (seed) => {
    const random = new RandomSequence(seed, 'steps');
    const delays = new RandomSequence(seed, 'delays');
    const options = { segmentRows: SEGMENT_ROWS[seed % SEGMENT_ROWS.length] };
    const files = new MemoryFiles();
    // Uneven syncs let background work overtake statements, and the other way round.
    files.syncDelay = async () => {
      for (let turns = delays.pick([1, 1, 2, 5, 40]); turns > 0; turns--) await new Promise(setImmediate);
    };
    let store = await openStore(files, options);
    await createTables(store);
    const follower = await openStore(files, { readOnly: true });
    let model = EMPTY_MODEL;
    let readers: { store: Store; pin: Pin; model: Model }[] = [];
    const finishReaders = (done: typeof readers) => {
      for (const reader of done) {
        // With nothing cached or open, the files must really be there.
        reader.store.pool.context.close();
        expect(contentsOf(reader.store, reader.pin.snapshot)).toEqual(expected(reader.model));
        reader.pin.release();
      }
      readers = readers.filter((reader) => !done.includes(reader));
    };
    for (let i = 0; i < 60; i++) {
      const step = randomStep(random, model);
      await step.run(store);
      model = step.after;
      const side = random.pick([store, follower]);
      expect(contents(side), `after step ${i}, ${step.name}`).toEqual(expected(model));
      if (random.between(0, 7) === 0) readers.push({ store: side, pin: side.pin(), model });
      finishReaders(readers.filter(() => random.between(0, 11) === 0));
      if (random.between(0, 29) > 0) continue;
      finishReaders(readers.filter((reader) => reader.store === store));
      await closeStore(store);
      store = await openStore(files, options);
    }
    finishReaders(readers);
    await expectSound(store);
    await store.vacuum();
    expect(latest(follower).identity).toBe(latest(store).identity);
    await closeStore(follower);
    await closeStore(store);
    expect(await strayFiles(files)).toEqual([]);
    expect(files.openHandles).toBe(0);
  },
);
