import { BitloomError } from '../../../core/errors.js';
import { watchLoan } from '../../../core/memory/loan.js';
import { timeZone } from '../../../core/values/time-zones.js';
import { OUTPUT_FORMATS, type WriteOptions } from '../../../formats/write-options.js';
import { bindQuery } from '../../bind/bind.js';
import type { QueryExpression } from '../../parse/ast.js';
import { uniquelyNamed } from '../field-names.js';
import { done, type Outcome } from '../outcome.js';
import type { CallOptions, StatementScope } from '../scope.js';

/** With no format, the file's name decides. */
export interface FileExportOptions extends Partial<WriteOptions> {
  readonly onProgress?: (progress: { readonly rows: number }) => void;
}

/** A path, or a function that takes the bytes. */
export type ExportTarget = string | NonNullable<CallOptions['copyOut']>;

export async function exportQuery(
  query: QueryExpression,
  target: ExportTarget,
  { onProgress, ...options }: FileExportOptions,
  scope: StatementScope,
): Promise<Outcome> {
  const { keepable, outputFormatOf, rowExporter } = await import('../../../formats/export.js');
  const format = options.format ?? (typeof target === 'string' ? outputFormatOf(target) : undefined);
  if (!format)
    throw new BitloomError(
      'invalid',
      `the format is not stated, and no file name ends in one of ${OUTPUT_FORMATS.join(', ')}`,
    );
  const bound = bindQuery(query, scope);
  const execution = scope.start(bound);
  const write = rowExporter(uniquelyNamed(bound.columns), { ...options, format }, scope.pool, timeZone(scope.timeZone));
  let rows = 0;
  const bytes = execution.lendTo(async function* (loan) {
    let [rowsWritten, written] = [0, 0];
    const watched = watchLoan(loan, ({ length }) => {
      rows += length;
      onProgress?.({ rows });
    });
    const giveBack = (count: number): void => {
      loan.giveBack?.(count);
      rowsWritten += count;
      const totalBytes =
        loan.expectedRows && Math.max(written, Math.round((written * loan.expectedRows) / rowsWritten));
      scope.call.options.onProgress?.({ bytes: written, totalBytes, rows: rowsWritten });
    };
    for await (const chunk of write({ ...watched, giveBack })) {
      written += chunk.length;
      yield chunk;
    }
  });
  try {
    if (typeof target !== 'string') await target(keepable(bytes), bound.columns.length);
    else await (await import('./write-file.js')).writeWhole(target, bytes, scope.pool.context.directory);
  } finally {
    await bytes.return(undefined);
  }
  return done(rows, execution.stats);
}
