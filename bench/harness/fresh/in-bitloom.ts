import { open } from 'bitloom';
import { doJob } from './job.js';

await doJob(async ({ path, memoryLimit }) => {
  const db = await open(path, { readOnly: true, memoryLimit });
  return { rows: async (sql) => (await db.query(sql)).rows, close: () => db.close() };
});
