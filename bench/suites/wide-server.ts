import pg from 'pg';
import { ANALYSES, COUNTS } from '../datasets/event-queries.js';
import { EVENT_ART, EVENT_INDEXES, events } from '../datasets/events.js';
import type { Suite } from '../harness/bench.js';
import { bitloomDatabase } from '../harness/databases.js';
import { startBitloom } from '../harness/servers.js';

/** Over loopback and through the `pg` client, against DuckDB in the caller's own process. */
export const suite: Suite = {
  title: 'The 100-column event table through the server',
  async run(bench) {
    const dataset = events(bench.scale);
    const embedded = await bench.open(dataset, { indexes: EVENT_INDEXES, art: EVENT_ART });
    await embedded.bitloom.close();
    const server = await startBitloom(await bitloomDatabase(dataset, EVENT_INDEXES));
    try {
      const client = await server.connect();
      // Left as text, they can be compared with DuckDB's.
      for (const type of [pg.types.builtins.DATE, pg.types.builtins.TIMESTAMP]) client.setTypeParser(type, String);
      const contenders = { ...embedded.contenders, bitloom: async (sql: string) => (await client.query(sql)).rows };
      bench.group('Counts on random mixes of 20 indexed columns', { floor: 1 });
      await bench.queries({ contenders }, COUNTS);
      bench.group('Rows and breakdowns under such filters', { floor: 1 });
      await bench.queries({ contenders }, ANALYSES);
      await client.end();
    } finally {
      await server.stop();
    }
  },
};
