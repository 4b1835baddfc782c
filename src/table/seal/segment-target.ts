import type { SpillFile } from '../../core/system/spill-file.js';
import type { TableSchema } from '../catalog.js';
import type { SegmentLimits } from './segment-size.js';

/** All that a thread needs to write segments for a table. Plain data. */
export interface SegmentTarget extends SegmentLimits {
  readonly schema: TableSchema;
  /** Starts the name of every file. The sweeper spares files with this prefix until their staging is released. */
  readonly filePrefix: string;
  /** For a temporary table: takes the content of all those files. */
  readonly temporaryFile?: SpillFile;
}
