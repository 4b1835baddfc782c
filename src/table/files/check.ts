import { join } from 'node:path';
import { BitloomError, corrupt } from '../../core/errors.js';
import { sum } from '../../core/sum.js';
import { inParallel } from '../../core/threads/concurrency.js';
import type { Task, ThreadContext } from '../../core/threads/tasks.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import type { Batch } from '../../core/vectors/vector.js';
import { verifyIndex } from '../../index/indexes.js';
import { forgetFile } from '../../segment/files/open-files.js';
import { openSegment } from '../../segment/read/segment-reader.js';
import { filesOf, type SegmentEntry, type TableSchema } from '../catalog.js';
import { keyComparator } from '../keys/compare-rows.js';
import { openLog } from '../log/directory.js';
import type { StepProgress, Watch } from '../progress.js';
import { pagesOf } from '../read/read-rows.js';
import { type SegmentView, viewSegment } from '../read/segment-view.js';
import type { DatabaseState } from '../state/database-state.js';
import { countLiveRows } from '../state/table-state.js';
import { listIfPresent } from './disk.js';
import { SET_ASIDE_DIRECTORY } from './file-names.js';

export interface Problem {
  readonly file: string;
  /** Names the file too. */
  readonly message: string;
}

export interface CheckReport {
  readonly tables: number;
  readonly segments: number;
  readonly indexFiles: number;
  readonly rows: number;
  /** Empty if all is well. */
  readonly problems: readonly Problem[];
  /** The paths of data files that an open found and no commit names. The database does not use them. */
  readonly setAside: readonly string[];
}

function problemsIn(path: string, verify: () => void): Problem[] {
  try {
    verify();
    return [];
  } catch (error) {
    if (!(error instanceof BitloomError)) throw error;
    return [{ file: error.file ?? path, message: error.message }];
  }
}

/** Writes find old rows by this order, so a fault in it would let keys repeat. */
function isInKeyOrder(view: SegmentView, schema: TableSchema): boolean {
  const most = schema.model === 'duplicate' ? 0 : -Number.MIN_VALUE;
  let previous: Batch | undefined;
  for (const page of pagesOf(
    view,
    schema.keyColumnIds.map((id) => view.definition(id)),
  )) {
    if (previous && keyComparator(previous.columns, page.columns)(previous.length - 1, 0) > most) return false;
    const compare = keyComparator(page.columns, page.columns);
    for (let row = 1; row < page.length; row++) if (compare(row - 1, row) > most) return false;
    previous = page;
  }
  return true;
}

function checkSegment(context: ThreadContext, segment: SegmentEntry, schema: TableSchema): Problem[] {
  const view = viewSegment(context, segment, schema);
  const path = join(context.directory, segment.data.name);
  const damage = problemsIn(path, () => {
    const reader = openSegment(context, segment.data);
    reader.verify();
    if (reader.rows !== segment.rows) throw corrupt(path, `it has ${reader.rows} rows instead of ${segment.rows}`);
    if (schema.keyColumnIds.length > 0 && !isInKeyOrder(view, schema))
      throw corrupt(path, 'its rows are out of key order');
  });
  // An index cannot be compared with a column that cannot be read.
  if (damage.length > 0) return damage;
  return schema.indexes.flatMap(({ id, kind, columnId }) => {
    const file = segment.indexFiles[id];
    const column = view.definition(columnId);
    if (!file) return [];
    return problemsIn(join(context.directory, file.name), () =>
      verifyIndex(context, kind, file, view.column(column), column.type),
    );
  });
}

export const checkSegmentTask: Task<{ segment: SegmentEntry; schema: TableSchema }, Problem[]> = {
  name: 'table.checkSegment',
  run({ segment, schema }, context) {
    // Cached blocks are dropped before the check, so that it reads the disk, and after it, to leave the cache to
    // queries.
    const forget = (): void => {
      for (const { name } of filesOf(segment)) forgetFile(context, name);
    };
    forget();
    const problems = checkSegment(context, segment, schema);
    forget();
    return problems;
  },
};

export async function checkDatabase(
  pool: WorkerPool,
  state: DatabaseState,
  { signal, onProgress }: Watch<StepProgress>,
): Promise<CheckReport> {
  const inLog = problemsIn(pool.context.directory, () => openLog(pool.context).close());
  const requests = state.tableStates.flatMap(({ schema, sealed }) => sealed.map((segment) => ({ segment, schema })));
  let done = 0;
  const check = async (request: (typeof requests)[number]): Promise<Problem[]> => {
    const problems = await pool.run(checkSegmentTask, request);
    onProgress?.({ done: ++done, total: requests.length });
    return problems;
  };
  const inSegments = await inParallel(requests, pool.size, check, signal);
  const setAside = join(pool.context.directory, SET_ASIDE_DIRECTORY);
  return {
    tables: state.tableStates.length,
    segments: requests.length,
    indexFiles: state.files().length - requests.length,
    rows: sum(state.tableStates, countLiveRows),
    problems: [...inLog, ...inSegments.flat()],
    setAside: (listIfPresent(pool.context.files, setAside) ?? []).map((name) => join(setAside, name)),
  };
}
