import { lazyTask } from '../../formats/tasks.js';

export const segmentStepTask = lazyTask('segmentStep', async () => (await import('./open-segments.js')).runSegmentStep);

export const loadTasks = [segmentStepTask];
