import { ANALYSES, AND_OF_8, COUNTS, LATEST_50, ONE_ID, SCANS } from '../datasets/event-queries.js';
import { EVENT_ART, EVENT_INDEXES, events } from '../datasets/events.js';
import type { Suite } from '../harness/bench.js';

/** Also try --scale 0.001 and --scale 50. */
export const suite: Suite = {
  title: 'A 100-column event table',
  async run(bench) {
    const dataset = events(bench.scale);
    const engines = await bench.open(dataset, { indexes: EVENT_INDEXES, art: EVENT_ART });
    const large = bench.scale >= 50;
    bench.group('Counts on random mixes of 20 indexed columns', {
      mean: large ? 15 : 10,
      floor: 1,
      targets: large ? { [AND_OF_8]: 4 } : undefined,
    });
    await bench.queries(engines, COUNTS);
    bench.group('Rows and breakdowns under such filters', { mean: 2, floor: 1, targets: { [LATEST_50]: 2 } });
    await bench.queries(engines, ANALYSES);
    bench.group('A unique column, with a Bloom filter or an ART index', { floor: 1 });
    await bench.queries(engines, { 'one 64-bit id': ONE_ID });
    bench.group('Columns with no index', { mean: 1, floor: 1 });
    const { bitloom, duckdb } = engines.contenders;
    const plain = { contenders: { bitloom, duckdb } };
    await bench.queries(plain, SCANS);
    await engines.bitloom.query('SET enable_bitmapscan = off');
    await bench.queries(plain, { 'one 64-bit id, with neither index': ONE_ID });
  },
};
