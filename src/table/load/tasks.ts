import type { Task } from '../../core/tasks.js';
import type { SegmentEntry } from '../catalog.js';
import { runSegmentStep, type SegmentStep } from './open-segments.js';

export const segmentStepTask: Task<SegmentStep, SegmentEntry | undefined> = {
  name: 'load.segmentStep',
  run: runSegmentStep,
};

export const loadTasks: readonly Task<never, unknown>[] = [segmentStepTask];
