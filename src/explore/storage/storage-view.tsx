import type { VNode } from 'preact';
import type { Job, TableInfo } from '../../api/index.js';
import type { ViewProps } from '../shell/app.js';
import { formatBytes, formatCount } from '../shell/format.js';
import { Failed } from '../shell/states.js';
import { Adviser } from './adviser.js';
import { isRunning, Jobs } from './jobs.js';
import { Sizes } from './sizes.js';
import './storage.css';
import { useLiveAnswer } from './use-live-answer.js';

/** Milliseconds between questions. Sizes cost more to ask for, and are also asked for when a job starts or ends. */
const JOBS_PAUSE = 500;
const SIZES_PAUSE = 5000;

export function StorageView({ table: known }: ViewProps): VNode {
  const jobs = useLiveAnswer<{ jobs: Job[] }>('jobs', JOBS_PAUSE);
  const jobStates = jobs.value?.jobs.map((job) => `${job.id} ${isRunning(job)}`).join();
  const tables = useLiveAnswer<{ tables: TableInfo[] }>('tables', SIZES_PAUSE, jobStates);
  const table = tables.value?.tables.find(({ name }) => name === known.name) ?? known;
  const error = jobs.error ?? tables.error;
  const { columns, indexes } = table;
  const indexBytes = indexes.reduce((sum, { bytes }) => sum + bytes, 0);
  const facts = {
    Rows: formatCount(table.rows),
    'On disk': formatBytes(table.bytes),
    Data: formatBytes(table.bytes - indexBytes),
    Indexes: formatBytes(indexBytes),
    Segments: formatCount(table.segments),
    'Deleted rows': formatCount(table.deletedRows),
  };
  return (
    <div class="storage">
      {error && <Failed error={error} />}
      <dl class="card">
        {Object.entries(facts).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <div>
        <Sizes
          title="Columns"
          empty="This table has no columns."
          parts={columns.map(({ name, type, bytes }) => ({ name, detail: type, bytes }))}
        />
        <Sizes
          title="Indexes"
          empty="This table has no indexes."
          parts={indexes.map(({ name, kind, column, state, bytes }) => ({
            name,
            detail: `${kind} on ${column}${state === 'BUILDING' ? ', building' : ''}`,
            bytes,
          }))}
        />
      </div>
      <div>
        <Jobs jobs={jobs.value?.jobs} />
        {/* A new key asks again: the advice depends on the columns and indexes that there are. */}
        <Adviser
          key={JSON.stringify([table.id, columns.map(({ name }) => name), indexes.map(({ id }) => id)])}
          table={table.name}
        />
      </div>
    </div>
  );
}
