import type { Task } from '../core/threads/tasks.js';
import { measureColumnsTask } from './background/measure.js';
import { checkSegmentTask } from './files/check.js';
import { forgetFilesTask } from './files/forget-files.js';
import { findReplacedTask, foldTask } from './keys/merge-segments.js';
import { convertSegmentTask } from './seal/convert.js';
import { segmentStepTask } from './seal/open-segments.js';
import { rewriteTask } from './seal/rewrite.js';
import { buildIndexesTask } from './seal/seal.js';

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
