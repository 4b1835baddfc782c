import type { Task } from '../../core/tasks.js';
import type { SegmentEntry } from '../catalog.js';
import { runSegmentStep, type SegmentStep } from './open-segments.js';

export const segmentStepTask: Task<SegmentStep, SegmentEntry | undefined> = {
  name: 'load.segmentStep',
  run: runSegmentStep,
};

/** Does nothing, but starts the worker that it is sent to. */
export const wakeTask: Task<undefined, void> = { name: 'load.wake', run() {} };

export const loadTasks: readonly Task<never, unknown>[] = [segmentStepTask, wakeTask];
