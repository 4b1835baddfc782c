import { buildIndex } from '../../src/index/indexes.js';
import { AccessPath } from '../../src/query/exec/access/access-path.js';
import { explainAccess } from '../../src/query/exec/access/explain.js';
import { createProfile } from '../../src/query/exec/access/profile.js';
import type { Expr, WithinExpr } from '../../src/query/expr/expr.js';
import { column } from '../../src/query/expr/trees.js';
import { DEFAULT_PLAN_SETTINGS, type PlanSettings } from '../../src/query/settings.js';
import { openSegment } from '../../src/segment/read/segment-reader.js';
import type { ColumnReader } from '../../src/segment/segment.js';
import type { IndexKind, TableSchema } from '../../src/table/catalog.js';
import { viewSegment } from '../../src/table/read/segment-view.js';
import { type ModelColumn, rowsWhere, segmentBytes } from '../index/support.js';
import { testContext } from '../segment/support.js';

export function segmentOf(models: ModelColumn[], kinds: (IndexKind | null)[], isDeleted = (_row: number) => false) {
  const { context, io, save } = testContext();
  const rows = models[0].codes.length;
  const memory = segmentBytes(models);
  const data = save(memory);
  // Indexes are built from a copy, so that nothing of the saved file has been read.
  const copy = openSegment(context, { name: 'copy', size: memory.length, memory });
  const definitions = models.map(({ type }, id) => ({
    id,
    name: `c${id}`,
    type,
    nullable: true,
    defaultValue: null,
    comment: '',
  }));
  const indexes = kinds.flatMap((kind, id) => (kind ? [{ id, name: `i${id}`, kind, columnId: id, comment: '' }] : []));
  const schema: TableSchema = {
    name: 't',
    comment: '',
    columns: definitions,
    model: 'duplicate',
    keyColumnIds: [],
    indexes,
  };
  const indexFiles = Object.fromEntries(
    indexes.map(({ id, kind }) => [
      id,
      save(buildIndex(kind, copy.column(id, models[id].type) as ColumnReader, models[id].type, rows)),
    ]),
  );
  const viewWithout = (test: (row: number) => boolean) => {
    const gone = rowsWhere(rows, test);
    const words = new Int32Array(Math.ceil(rows / 32));
    for (const row of gone) words[row >>> 5] |= 1 << row;
    return viewSegment(
      context,
      { rows, data, indexFiles, deleted: gone.length > 0 ? { count: gone.length, words } : null },
      schema,
    );
  };
  const columns = definitions.map((source) => ({ column: column(source.id, source.name, source.type), source }));
  const open = (
    filters: Expr[],
    settings: PlanSettings = DEFAULT_PLAN_SETTINGS,
    joinFilters: WithinExpr[] = [],
    counting = false,
  ) => {
    const scan = { columns, filters, joinFilters };
    const profile = createProfile(true);
    return {
      path: new AccessPath(scan, settings, profile, counting),
      profile,
      explain: () => explainAccess(scan, schema, profile),
    };
  };
  return {
    context,
    io,
    schema,
    view: viewWithout(isDeleted),
    viewWithout,
    open,
    c: columns.map((each) => each.column),
  };
}
