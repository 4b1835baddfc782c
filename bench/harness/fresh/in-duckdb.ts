import { connectDuckDb } from '../duckdb.js';
import { doJob } from './job.js';

await doJob(({ path, memoryLimit }) => connectDuckDb(path, { readOnly: true, memoryLimit }));
