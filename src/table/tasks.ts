import type { Task } from '../core/threads/tasks.js';
import { measureColumnsTask } from './background/measure.js';
import { checkSegmentTask } from './check.js';
import { forgetFilesTask } from './forget-files.js';
import { findReplacedTask, foldTask } from './keys/merge-segments.js';
import { convertSegmentTask } from './write/convert.js';
import { segmentStepTask } from './write/open-segments.js';
import { rewriteTask } from './write/rewrite.js';
import { buildIndexesTask } from './write/seal.js';

export const tableTasks: readonly Task<never, unknown>[] = [
  buildIndexesTask,
  checkSegmentTask,
  convertSegmentTask,
  forgetFilesTask,
  findReplacedTask,
  foldTask,
  measureColumnsTask,
  rewriteTask,
  segmentStepTask,
];
