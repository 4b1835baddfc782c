import { sum } from '../../../core/sum.js';
import { columnMap, type Frame, frameOf } from '../../compile/frame.js';
import { layoutOfType } from '../../compile/layout.js';
import type { FileSet } from '../../logical/files.js';
import type { FileColumn } from '../../logical/plan.js';
import type { FilesOperator } from '../../physical/operators.js';
import type { MorselSource, Workspace } from '../pipeline/pipeline.js';
import type { PartReader } from './part-reader.js';
import { partsToRead } from './prune-row-groups.js';

export interface FilesSpec {
  readonly kind: 'files';
  /** With just the rows that may be wanted. */
  readonly files: FileSet;
  readonly columns: readonly FileColumn[];
}

export function filesSpec({ plan, filters, needs }: FilesOperator): FilesSpec {
  const { files } = plan;
  const columns = plan.columns.filter(({ column }) => needs.has(column.id));
  const parts = partsToRead(plan, columns, filters);
  const rows = Math.ceil((files.rows * runCount(parts)) / (runCount(files.parts) || 1));
  return { kind: 'files', files: { ...files, parts, rows }, columns };
}

export function runCount(parts: FileSet['parts']): number {
  return sum(parts, ({ runs }) => runs.length);
}

/** Rough nanoseconds to decode one value, and to parse a byte of text. */
const VALUE_COST = 5;
const TEXT_BYTE_COST = 4;

/** Each morsel is one run of one file. */
export function fileSource(spec: FilesSpec, workspace: Workspace): MorselSource {
  const { files, columns } = spec;
  const morsels = files.parts.flatMap((part) => part.runs.map((_, run) => ({ part, run })));
  const ids = columns.map(({ column }) => column.id);
  const textBytes = sum(files.parts, (part) => (part.kind === 'text' ? sum(part.runs, ({ length }) => length) : 0));
  let reader: PartReader | undefined;
  return {
    morsels: morsels.length,
    async prepare(): Promise<void> {
      reader = await (await import('./part-reader.js')).PartReader.open(spec, workspace);
    },
    declare(scope): void {
      for (const { column } of columns) scope.define(column.id, layoutOfType(column.type, true));
    },
    cost: (perRow) => files.rows * (perRow + columns.length * VALUE_COST) + textBytes * TEXT_BYTE_COST,
    *read(morsel): Generator<Frame> {
      const { part, run } = morsels[morsel];
      for (const batch of (reader as PartReader).read(part, run))
        if (batch.length > 0) yield frameOf(columnMap(ids, batch.columns), batch.length);
    },
    close: () => reader?.close(),
  };
}
