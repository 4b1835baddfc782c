import { BitloomError } from '../../core/errors.js';
import type { Batch } from '../../core/vectors/vector.js';
import type { TableSchema } from '../catalog.js';

export function checkNotNull(batch: Batch, schema: TableSchema): void {
  schema.columns.forEach(({ name, nullable }, place) => {
    if (nullable || !batch.columns[place].nulls?.subarray(0, batch.length).includes(1)) return;
    const message = `column "${name}" of table "${schema.name}" cannot be NULL`;
    throw new BitloomError('constraint', message, { column: name, sqlState: '23502' });
  });
}
