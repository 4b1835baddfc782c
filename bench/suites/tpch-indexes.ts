import { open } from 'bitloom';
import { TPCH_INDEXES, tpch } from '../datasets/tpch.js';
import type { Suite } from '../harness/bench.js';
import { bitloomDatabase, createIndexes } from '../harness/databases.js';

const megabytes = (parts: readonly { bytes: number }[]): number =>
  parts.reduce((sum, { bytes }) => sum + bytes, 0) / 1e6;

export const suite: Suite = {
  title: 'The cost of the TPC-H indexes',
  async run(bench) {
    const db = await open(await bench.scratchCopy(await bitloomDatabase(tpch(bench.scale))));
    const build = async (): Promise<undefined> => void (await createIndexes(db, TPCH_INDEXES));
    bench.group('The indexes of the TPC-H and star join suites');
    await bench.compare({ name: 'time to build them all', runs: 1, contenders: { bitloom: build } });
    const tables = await db.info();
    for (const part of ['indexes', 'columns'] as const) {
      await bench.measure({ name: `size of the ${part}`, unit: 'MB' }, async () => ({
        bitloom: megabytes(tables.flatMap((table): readonly { bytes: number }[] => table[part])),
      }));
    }
    await db.close();
  },
};
