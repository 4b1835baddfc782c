import { basename } from 'node:path';
import type { Database, LoadOptions } from '../../api/index.js';
import { loadWithProgress, reportLoad } from '../loading.js';
import { withProgress } from '../output/progress.js';
import { counted, formatDuration } from '../output/quantities.js';
import { note } from '../output/terminal.js';

/** Makes a table of the file, with the indexes that the adviser picks. */
export async function loadAndIndex(db: Database, file: string, options: LoadOptions): Promise<void> {
  const table = tableNameFor(file);
  const startedAt = performance.now();
  const result = await loadWithProgress(db, table, [file], options);
  reportLoad(table, result, options.rejects, performance.now() - startedAt);
  await createAdvisedIndexes(db, table, options.signal);
}

/** 'Sales 2024.csv.gz' gives sales_2024, which is easy to type in SQL. */
function tableNameFor(file: string): string {
  const stem = basename(file).replace(/(\.[^.]*)?(\.gz)?$/i, '');
  const name = (stem.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['data']).join('_');
  return /^\p{L}/u.test(name) ? name : `data_${name}`;
}

async function createAdvisedIndexes(db: Database, table: string, signal: AbortSignal | undefined): Promise<void> {
  const startedAt = performance.now();
  const statements = (await db.advise(table, { signal })).flatMap(({ statement }) => statement ?? []);
  if (statements.length === 0) return;
  await withProgress('indexes', 'steps', async (onProgress) => {
    for (const statement of statements) await db.query(statement, [], { signal });
    await db.waitForJobs({ signal, onProgress });
  });
  note(`Indexed ${counted(statements.length, 'columns')} in ${formatDuration(performance.now() - startedAt)}.`);
}
