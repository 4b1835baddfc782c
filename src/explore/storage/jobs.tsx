import type { VNode } from 'preact';
import type { Job, JobState } from '../../api/index.js';
import { formatCount } from '../shell/format.js';
import { Empty, Loading } from '../shell/states.js';

const STATES: Readonly<Record<JobState, string>> = {
  PENDING: 'Waiting',
  WAITING_TXN: 'Waiting for a transaction',
  RUNNING: 'Running',
  FINISHED: 'Finished',
  CANCELLED: 'Cancelled',
};
const ENDED_JOBS_SHOWN = 3;

export function isRunning({ state }: Job): boolean {
  return state !== 'FINISHED' && state !== 'CANCELLED';
}

/** Of every table, since they take turns. */
export function Jobs({ jobs }: { readonly jobs: readonly Job[] | undefined }): VNode {
  const running = jobs?.filter(isRunning) ?? [];
  const ended = jobs?.filter((job) => !isRunning(job)).slice(-ENDED_JOBS_SHOWN) ?? [];
  return (
    <section class="card notes" aria-label="Jobs">
      <h2>Jobs</h2>
      {!jobs && <Loading what="the jobs" />}
      {jobs && running.length === 0 && <Empty>No job is running.</Empty>}
      <ul>
        {[...running, ...ended.reverse()].map((job) => (
          <li key={job.id}>
            <code>{job.description}</code>
            <small>
              {STATES[job.state]} on {job.tableName}
              {isRunning(job) && `: ${formatCount(job.done)} of ${formatCount(job.total)} segments`}
              {job.message && `: ${job.message}`}
            </small>
            {isRunning(job) && <progress aria-label={job.description} value={job.done} max={job.total || 1} />}
          </li>
        ))}
      </ul>
    </section>
  );
}
