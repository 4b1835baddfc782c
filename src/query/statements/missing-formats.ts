import type { RecordBatch, Table } from 'apache-arrow';
import { BitloomError } from '../../core/errors.js';
import type { Field } from '../../core/types.js';
import type { Batch } from '../../core/vector.js';
import type { OutputFormat } from '../../formats/write-options.js';

function refuse(): never {
  throw new BitloomError('unsupported', 'Arrow and exports are not implemented');
}

export const toArrowTable: (...args: unknown[]) => Table = refuse;
export const toRecordBatch: (...args: unknown[]) => RecordBatch = refuse;
export const fromArrowTable: (table: Table) => { fields: Field[]; batches: Batch[] } = refuse;
export const exportBatches: (...args: unknown[]) => AsyncIterable<Uint8Array> = refuse;
export const outputFormatOf: (path: string) => OutputFormat = refuse;
