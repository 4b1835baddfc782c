import { Readable } from 'node:stream';
import { open } from 'bitloom';
import { generateTable } from '../../fixtures/tpch/generate.js';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { supplierRows } from '../datasets/tpch.js';
import type { Bench, Suite } from '../harness/bench.js';
import type { Job } from '../harness/fresh/job.js';
import { type ProcessRun, runInNewProcess } from '../harness/fresh/run.js';
import { SUBJECT } from '../harness/results.js';

const NAME = "one supplier's rows";
const COLUMNS = { l_suppkey: 'INT', l_quantity: 'DECIMAL(15,2)', l_returnflag: 'VARCHAR(1)', l_commitdate: 'DATE' };

const MEMORY_LIMIT = 4e9;
const GOAL = { limit: 20 };
const SUPPLIERS = 30;

/**
 * The table may be too large to keep resident, but what one process has just read is. So a second process with the same
 * queries does the same work without the disk, and the difference is the wait.
 */
async function measureDiskWaits(bench: Bench, job: Job): Promise<void> {
  const [asFound, resident] = [runInNewProcess(job), runInNewProcess(job)];
  const meanMs = ({ calls }: ProcessRun): number => calls.reduce((sum, { ms }) => sum + ms, 0) / calls.length;
  const record = (name: string, unit: string, value: number, goal = {}): Promise<void> =>
    bench.measure({ name: `${NAME}: ${name}`, unit, ...goal }, async () => ({ [SUBJECT]: value }));
  await record('files as found', 'ms', meanMs(asFound));
  await record('files resident', 'ms', meanMs(resident), GOAL);
  await record('waiting for the disk', 'ms', Math.max(0, meanMs(asFound) - meanMs(resident)));
  for (const [name, { bytesRead, calls }] of Object.entries({ 'as found': asFound, resident }))
    if (bytesRead) await record(`from disk, ${name}`, 'MB', bytesRead.fromDisk / 1e6 / calls.length);
}

/** At scale 1 this is TPC-H's scale 100. The rows are streamed from the generator, and removed afterwards. */
export const suite: Suite = {
  title: '600 million rows',
  optIn: true,
  async run(bench) {
    if (!bench.wants(NAME)) return;
    const scale = 100 * bench.scale;
    const path = bench.scratch('warehouse');
    const loader = await open(path, { memoryLimit: MEMORY_LIMIT });
    const definitions = Object.entries(COLUMNS).map(([name, type]) => `${name} ${type} NOT NULL`);
    await loader.query(`CREATE TABLE lineitem (${definitions}, INDEX supplier (l_suppkey) USING BITMAP)`);
    const text = Readable.from(generateTable('lineitem', { scale, columns: Object.keys(COLUMNS) }));
    await loader.load('lineitem', text, { format: 'tbl' });
    await loader.waitForJobs();
    await loader.close();

    bench.group(`The mean of ${SUPPLIERS} suppliers in a new process, 4 GB memory limit`);
    const random = new RandomSequence(1, 'disk waits');
    const queries = Array.from({ length: SUPPLIERS }, () => supplierRows(random, scale));
    await measureDiskWaits(bench, { engine: 'bitloom', path, memoryLimit: MEMORY_LIMIT, queries });

    const db = await open(path, { memoryLimit: MEMORY_LIMIT });
    bench.files.keep(SUBJECT, path);
    bench.group(`Four columns of lineitem at TPC-H scale ${scale}, 4 GB memory limit`);
    const contenders = { bitloom: async (sql: string) => (await db.query(sql)).rows };
    await bench.queries({ contenders }, { [NAME]: (random) => supplierRows(random, scale) }, GOAL);
    await db.close();
  },
};
