import { sameType } from '../../../core/values/types.js';
import { coverage } from '../../../core/values/value-set.js';
import type { ChunkStatistics } from '../../../formats/parquet/read-statistics.js';
import { type ParquetSlice, withColumns } from '../../../formats/parquet/slices.js';
import type { Expr } from '../../expr/expr.js';
import type { FilePart, ParquetPart } from '../../logical/files.js';
import type { FileColumn, FileScan } from '../../logical/plan.js';

/**
 * The scan's files, without the Parquet row groups whose statistics show that no row passes all of `filters`. The other
 * groups describe only `columns`.
 */
export function partsToRead(scan: FileScan, columns: readonly FileColumn[], filters: readonly Expr[]): FilePart[] {
  const parts = scan.files.parts.map((part) => {
    if (part.kind !== 'parquet') return part;
    const mayMatch = (slice: ParquetSlice): boolean =>
      filters.every((filter) => mayHold(filter, (operand) => statisticsOf(operand, scan, part, slice)));
    const wanted = new Set(columns.map(({ place }) => part.columns.indexOf(place)));
    return { ...part, runs: part.runs.filter(mayMatch).map((slice) => withColumns(slice, wanted)) };
  });
  return parts.filter(({ runs }) => runs.length > 0);
}

function statisticsOf(operand: Expr, scan: FileScan, part: ParquetPart, slice: ParquetSlice): ChunkStatistics {
  const place = scan.columns.find(({ column }) => operand.kind === 'column' && column.id === operand.id)?.place;
  if (place === undefined) return {};
  const constant = part.constants[place] ?? null;
  if (constant !== null) return { bounds: { min: constant, max: constant }, nulls: 0 };
  const own = part.columns.indexOf(place);
  // Where the files' types differ, the statistics are of other values than the query sees.
  if (own < 0 || !sameType(part.conversions[own].from, operand.type)) return {};
  return slice.columns[own]?.statistics ?? {};
}

function mayHold(filter: Expr, statistics: (operand: Expr) => ChunkStatistics): boolean {
  switch (filter.kind) {
    case 'and':
      return filter.args.every((term) => mayHold(term, statistics));
    case 'or':
      return filter.args.some((term) => mayHold(term, statistics));
    case 'isNull':
      return statistics(filter.args[0]).nulls !== 0;
    case 'within': {
      const { bounds } = statistics(filter.args[0]);
      return !bounds || coverage(filter.set, bounds.min, bounds.max) !== 'none';
    }
    default:
      return true;
  }
}
