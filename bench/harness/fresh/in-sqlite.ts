import { openSqlite } from '../sqlite.js';
import { doJob } from './job.js';

await doJob(async ({ path }) => {
  const sqlite = openSqlite(path);
  return { rows: async (sql) => sqlite.prepare(sql).all(), close: () => sqlite.close() };
});
