import { describe, expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import type { Store } from '../../src/table/store.js';
import { isSampled } from '../support/rounds.js';
import { diskError, MemoryFiles } from './memory-files.js';
import { createTables, EMPTY_MODEL, expected, type Model, makeStep, type Step, type StepKind } from './model.js';
import { closeStore, contents, expectSound, openStore, strayFiles } from './support.js';

const OPTIONS = { segmentRows: 24 };

const SCENARIOS: Record<string, [table: string, ...kinds: StepKind[]]> = {
  load: ['unkeyed', 'load', 'load'],
  upsert: ['unique', 'insert', 'load', 'insertMany', 'delete', 'transaction'],
  'aggregating load': ['aggregate', 'load', 'insert'],
  'index build': ['duplicate', 'toggleIndex', 'insert', 'load'],
  compaction: ['unique', 'delete', 'insert', 'vacuum'],
  'schema change': ['primary', 'insert', 'toggleColumn', 'widen', 'insert', 'truncate'],
  'DDL in a transaction': ['unique', 'rebuild'],
};

/** A closed database in which the scenario's table has rows, and the steps to take from there. */
async function prepare(scenario: string) {
  const [table, ...kinds] = SCENARIOS[scenario];
  const random = new RandomSequence(2, scenario);
  const files = new MemoryFiles();
  const store = await openStore(files, OPTIONS);
  await createTables(store);
  let start = EMPTY_MODEL;
  while (start[table].rows.length < 30) {
    const step = makeStep('load', random, start, table);
    await step.run(store);
    start = step.after;
  }
  await closeStore(store);
  const steps: Step[] = [];
  for (const kind of kinds) steps.push(makeStep(kind, random, steps.at(-1)?.after ?? start, table));
  return { files, start, steps, random };
}

async function expectRecovery(files: MemoryFiles, allowed: readonly Model[], when: string) {
  const reader = await openStore(files, { readOnly: true });
  const found = contents(reader);
  await closeStore(reader);
  expect(allowed.map(expected), when).toContainEqual(found);
  const store = await openStore(files, OPTIONS);
  await expectSound(store);
  expect(contents(store), when).toEqual(found);
  await closeStore(store);
  expect(await strayFiles(files), when).toEqual([]);
}

describe.each(Object.keys(SCENARIOS))('%s', (scenario) => {
  test('a crash at any step keeps what was acknowledged, and all or none of the rest', async () => {
    const { files, start, steps, random } = await prepare(scenario);
    const crashes: [MemoryFiles, Model[], string][] = [];
    let allowed = [start];
    const crash = (when: string) => {
      for (const loss of ['drop', 'keep', 'tear'] as const)
        crashes.push([files.crash(loss, random), allowed, `${loss} ${when}`]);
    };
    files.onStep = (step, path) => crash(`before ${step} of ${path}`);
    const store = await openStore(files, OPTIONS);
    for (const step of steps) {
      allowed = [...allowed, step.after];
      await step.run(store);
      allowed = [step.after];
      crash(`after ${step.name}`);
    }
    await store.waitForJobs();
    await closeStore(store);
    expect(crashes.length).toBeGreaterThan(60);
    // Many crashes leave the same disk, which needs trying only once for the same allowed contents.
    const distinct = new Map(
      crashes.map((found) => [found[0].fingerprint + JSON.stringify(found[1].map(expected)), found]),
    );
    for (const found of distinct.values()) await expectRecovery(...found);
  });

  test.each(['once', 'from then on'])(
    'a disk that fails at any step, %s, fails the statement and no more',
    async (lasting) => {
      const { files: prepared, start, steps, random } = await prepare(scenario);
      for (let failAt = 0, reached = true; reached; failAt++) {
        // A lasting failure differs from a single one only in the cleaning up, which neighbouring steps share.
        if (lasting !== 'once' && !isSampled(failAt, 4)) continue;
        const files = prepared.crash('keep', random);
        const store = await openStore(files, OPTIONS);
        let seen = 0;
        files.onStep = (_, path) => {
          if (lasting === 'once' ? seen++ === failAt : seen++ >= failAt) throw diskError(path);
        };
        const { model, failed } = await runUntilFailure(store, start, steps);
        await store.waitForJobs().catch((error) => expect(error.code).toBe('io'));
        reached = seen > failAt;
        const when = `failing at step ${failAt}`;
        expect(contents(store), when).toEqual(expected(model));
        files.onStep = () => {};
        // Once the disk is well, the same store takes the same statement.
        await failed?.run(store);
        await store.waitForJobs();
        await closeStore(store);
        await expectRecovery(files.crash('drop', random), [failed?.after ?? model], when);
      }
    },
  );
});

async function runUntilFailure(store: Store, start: Model, steps: readonly Step[]) {
  let model = start;
  for (const step of steps) {
    try {
      await step.run(store);
    } catch (error) {
      expect(error).toMatchObject({ code: 'io' });
      return { model, failed: step };
    }
    model = step.after;
  }
  return { model, failed: undefined };
}

test('a crash while the database is created, or its log folded, leaves one that opens', async () => {
  const random = new RandomSequence(1, 'creation');
  const files = new MemoryFiles();
  const crashes: MemoryFiles[] = [];
  files.onStep = () =>
    crashes.push(files.crash('drop', random), files.crash('keep', random), files.crash('tear', random));
  await closeStore(await openStore(files));
  for (const crashed of crashes.splice(0)) {
    const store = await openStore(crashed);
    expect(contents(store)).toEqual({});
    await closeStore(store);
  }
  const store = await openStore(files);
  await createTables(store);
  let model = EMPTY_MODEL;
  for (let i = 0; i < 4; i++) {
    const step = makeStep('insert', random, model, 'unique');
    await step.run(store);
    model = step.after;
  }
  crashes.length = 0;
  await closeStore(store);
  expect(files.list('/db')).toContain('manifest-00000002.log');
  for (const crashed of crashes) await expectRecovery(crashed, [model], 'folding');
});
