import { open } from 'bitloom';
import { rowsOf } from '../search-rows.js';
import { doJob } from './job.js';

await doJob(async ({ path, memoryLimit }) => {
  const db = await open(path, { readOnly: true, memoryLimit });
  return { rows: (query) => rowsOf(db, query), close: () => db.close() };
});
