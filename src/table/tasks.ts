import type { Task } from '../core/tasks.js';
import { checkSegmentTask } from './check.js';
import { forgetFilesTask } from './forget-files.js';
import { mergeSegmentTask } from './keys/merge-on-write.js';
import { convertSegmentTask } from './write/convert.js';
import { deliverRowsTask } from './write/intake.js';
import { rewriteTask } from './write/rewrite.js';
import { buildIndexesTask } from './write/seal.js';

export const tableTasks: readonly Task<never, unknown>[] = [
  buildIndexesTask,
  checkSegmentTask,
  convertSegmentTask,
  deliverRowsTask,
  forgetFilesTask,
  mergeSegmentTask,
  rewriteTask,
];
