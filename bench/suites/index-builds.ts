import { lineitem } from '../datasets/tpch.js';
import type { Suite } from '../harness/bench.js';
import { createIndexes, lanceDatabase } from '../harness/databases.js';
import { folderBytes } from '../harness/folders.js';
import { createLanceIndex, openLanceTable } from '../harness/lancedb.js';
import { hasPeers } from '../harness/peers.js';

const COLUMNS = ['l_shipmode', 'l_quantity', 'l_shipdate', 'l_suppkey', 'l_partkey'];
const SIZED_COLUMN = 'l_partkey';

export const suite: Suite = {
  title: 'Building an index',
  async run(bench) {
    const dataset = lineitem(bench.scale);
    const { bitloom, duckdb } = await bench.open(dataset, { writable: true });
    const lancePath = hasPeers() && (await bench.scratchCopy(await lanceDatabase(dataset, 'lineitem', COLUMNS)));
    const lance = lancePath && (await openLanceTable(lancePath, 'lineitem'));

    const drop = async (column: string): Promise<void> => {
      await bitloom.query(`DROP INDEX IF EXISTS ${column} ON lineitem`);
      await bitloom.waitForJobs();
      await duckdb.run('DROP INDEX IF EXISTS built; CHECKPOINT');
    };
    const builders = (column: string): Record<string, () => Promise<undefined>> => ({
      bitloom: async () => void (await createIndexes(bitloom, { lineitem: [column] })),
      duckdb: () => duckdb.run(`CREATE INDEX built ON lineitem (${column})`),
      ...(lance && { lancedb: async () => void (await createLanceIndex(lance, column)) }),
    });

    bench.group('Time to build, durably', { floor: 4 });
    for (const column of COLUMNS) {
      await bench.compare({
        name: column,
        runs: bench.quick ? 1 : 3,
        before: () => drop(column),
        contenders: builders(column),
      });
    }

    bench.group('Size, range layer included');
    await bench.measure({ name: `size of ${SIZED_COLUMN}`, unit: 'bytes a row', limit: 6 }, async () => {
      await drop(SIZED_COLUMN);
      const lanceBefore = lancePath ? await folderBytes(lancePath) : 0;
      const { bitloom: buildBitloom, lancedb: buildLance } = builders(SIZED_COLUMN);
      await buildBitloom();
      await buildLance?.();
      const [{ rows, indexes }] = await bitloom.info();
      const { bytes } = indexes.find(({ name }) => name === SIZED_COLUMN) ?? { bytes: Number.NaN };
      return {
        bitloom: bytes / rows,
        ...(lancePath && { lancedb: ((await folderBytes(lancePath)) - lanceBefore) / rows }),
      };
    });
  },
};
