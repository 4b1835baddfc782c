// From what DDL says to what the table layer is asked for.
import { BitloomError } from '../../../core/errors.js';
import type { IndexKind } from '../../../table/catalog.js';
import type { ColumnSpec, IndexSpec, TableSpec } from '../../../table/definitions.js';
import { bindDefault, resolveType } from '../../bind/bind.js';
import type * as ast from '../../parse/ast.js';
import { storedName } from '../catalog.js';
import { choiceOption, listOption, unsupportedOption } from '../options.js';

const INDEX_METHODS = new Map<string, IndexKind>([
  ['bitmap', 'bitmap'],
  ['inverted', 'bitmap'],
  ['bloom', 'bloom'],
  ['bloomfilter', 'bloom'],
]);

const BLOOM_PROPERTY = 'bloom_filter_columns';

/** Properties that say where or how rows are kept, and change no result. */
const PLACEMENT_PROPERTIES: readonly string[] = [
  'autovacuum_enabled',
  'bloom_filter_fpp',
  'colocate_with',
  'compaction_policy',
  'compression',
  'disable_auto_compaction',
  'enable_duplicate_without_keys_by_default',
  'enable_mow_light_delete',
  'enable_single_replica_compaction',
  'enable_unique_key_merge_on_write',
  'estimate_partition_size',
  'fillfactor',
  'group_commit_data_bytes',
  'group_commit_interval_ms',
  'in_memory',
  'inverted_index_storage_format',
  'is_being_synced',
  'light_schema_change',
  'min_load_replica_num',
  'replication_allocation',
  'replication_num',
  'storage_cooldown_time',
  'storage_format',
  'storage_medium',
  'storage_policy',
  'store_row_column',
  'timeout',
];

export function columnSpec(column: ast.ColumnSpec, timeZone: string): ColumnSpec {
  const type = resolveType(column.type);
  return {
    name: column.name,
    type,
    nullable: !column.notNull,
    defaultValue: column.default ? bindDefault(column.default, type, timeZone) : null,
    comment: column.comment ?? '',
    ...(column.aggregation && { aggregation: column.aggregation }),
  };
}

export function indexSpec({ name, column, method, properties, comment = '' }: ast.IndexSpec): IndexSpec {
  let kind = INDEX_METHODS.get(method?.name ?? 'bitmap');
  if (!kind) {
    const message = `index method "${method?.name}" is not supported; use BITMAP or INVERTED, or BLOOM for a near-unique column`;
    throw new BitloomError('unsupported', message, { position: method?.position });
  }
  for (const property of properties) {
    if (property.name !== 'parser') throw unsupportedOption(property, 'index property', ['parser']);
    if (method?.name !== 'inverted')
      throw new BitloomError('invalid', 'only an index USING INVERTED takes a parser', { position: property.position });
    kind = choiceOption(property, ['unicode', 'none']) === 'unicode' ? 'words' : 'bitmap';
  }
  return { name, kind, column: column.name, comment };
}

/** Checks a table's properties, and gives the columns that they put Bloom filters on, if they speak of that. */
export function bloomColumns(properties: readonly ast.Option[]): string[] | undefined {
  let columns: string[] | undefined;
  for (const property of properties) {
    if (property.name === BLOOM_PROPERTY) columns = listOption(property);
    else if (!PLACEMENT_PROPERTIES.includes(property.name)) {
      throw unsupportedOption(property, 'table property', [BLOOM_PROPERTY, ...PLACEMENT_PROPERTIES]);
    }
  }
  return columns;
}

export function tableSpec(create: ast.CreateTable | ast.CreateTableAs, columns: readonly ColumnSpec[]): TableSpec {
  const declared = create.kind === 'createTable' ? create.indexes.map(indexSpec) : [];
  const blooms = bloomColumns(create.properties) ?? [];
  return {
    name: storedName(create.table),
    comment: create.comment ?? '',
    columns,
    model: create.key?.model ?? 'duplicate',
    keyColumns: create.key?.columns.map(({ name }) => name) ?? [],
    indexes: [...declared, ...blooms.map((column): IndexSpec => ({ kind: 'bloom', column, comment: '' }))],
  };
}
