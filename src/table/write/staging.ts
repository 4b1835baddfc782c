import { randomToken } from '../../core/random-token.js';
import type { SpillFile } from '../../core/system/spill-file.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import type { TableSchema } from '../catalog.js';
import type { SegmentLimits } from '../seal/segment-size.js';
import type { SegmentTarget } from '../seal/segment-target.js';

/**
 * Keeps the sweeper away from files that are being written, and that no commit names yet. Releasing twice is harmless.
 */
export interface Staging {
  target(schema: TableSchema): SegmentTarget;
  /** Lets the sweeper remove those of its files that were not committed. */
  release(): void;
}

/**
 * What a write needs in order to make segments. `staging` may be made at first use, since most small writes need none.
 */
export interface Workplace {
  readonly pool: WorkerPool;
  readonly limits: SegmentLimits;
  readonly staging: Staging;
}

interface Open {
  readonly tableId: number | undefined;
  readonly released: Promise<void>;
}

export class Stagings {
  private readonly open = new Map<string, Open>();
  private readonly limits: SegmentLimits;
  private readonly onRelease: () => void;
  private readonly temporaryFile: ((filePrefix: string) => SpillFile) | undefined;

  constructor(limits: SegmentLimits, onRelease: () => void, temporaryFile?: (filePrefix: string) => SpillFile) {
    this.temporaryFile = temporaryFile;
    this.limits = limits;
    this.onRelease = onRelease;
  }

  /** With `tableId`, that table's jobs wait for the staging, whose segments may follow an older schema. */
  begin(tableId?: number): Staging {
    const filePrefix = randomToken();
    let settle: () => void;
    this.open.set(filePrefix, { tableId, released: new Promise((resolve) => (settle = resolve)) });
    return {
      target: (schema) => ({ ...this.limits, schema, filePrefix, temporaryFile: this.temporaryFile?.(filePrefix) }),
      release: () => {
        if (this.open.delete(filePrefix)) this.onRelease();
        settle();
      },
    };
  }

  shelters(filePrefix: string): boolean {
    return this.open.has(filePrefix);
  }

  /** One promise for each of a table's open stagings. */
  openFor(tableId: number): Promise<void>[] {
    return [...this.open.values()].filter((open) => open.tableId === tableId).map((open) => open.released);
  }
}
