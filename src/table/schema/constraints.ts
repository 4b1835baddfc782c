// Changes to what a table asks of its rows and gives them: defaults, identities, NOT NULL and the primary key.

import { BitloomError } from '../../core/errors.js';
import { type ThreadContext, TimeSlice } from '../../core/threads/tasks.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import { backfillOf, type ColumnDefinition, keyConstraintName, type TableSchema } from '../catalog.js';
import type { ConstraintChange } from '../definitions.js';
import { viewSegment } from '../read/segment-view.js';
import { isIdentity, restarted } from '../state/sequences.js';
import { countLiveRows, type TableState, tableOf, withoutRows } from '../state/table-state.js';
import { checkInSequence, invalidDefinition, replaceColumn, requireColumn, withKey } from './rules.js';

type Change<Kind> = Extract<ConstraintChange, { kind: Kind }>;

interface Changed {
  readonly table: TableState;
  readonly description: string;
}

function withColumn(table: TableState, column: ColumnDefinition, action: string): Changed {
  const schema = replaceColumn(table.schema, column);
  return { table: { ...table, schema }, description: `ALTER COLUMN ${column.name} ${action}` };
}

/** Rows older than the column were shown its default, and must go on showing that value. */
function withoutDefault(column: ColumnDefinition): ColumnDefinition {
  const { defaultExpression: _, identity: __, ...rest } = column;
  return { ...rest, defaultValue: null, backfill: backfillOf(column) };
}

function setDefault(table: TableState, { name, to }: Change<'setDefault'>): Changed {
  const column = requireColumn(table.schema, name);
  if (column.identity && column.identity.kind !== 'serial')
    throw invalidDefinition(`column "${column.name}" is an identity column; use DROP IDENTITY`, '42601');
  return withColumn(table, { ...withoutDefault(column), ...to }, to ? 'SET DEFAULT' : 'DROP DEFAULT');
}

function setIdentity(table: TableState, { name, identity }: Change<'setIdentity'>): Changed {
  const column = requireColumn(table.schema, name);
  if (!identity) return withColumn(table, withoutDefault(column), 'DROP IDENTITY');
  if (column.identity) return withColumn(table, { ...column, identity }, 'SET GENERATED');
  // A counter may be left from an identity that was dropped.
  const counters = { ...table.counters, [column.id]: identity.sequence.start };
  return withColumn({ ...table, counters }, { ...withoutDefault(column), identity }, 'ADD IDENTITY');
}

function restart(table: TableState, { name, next }: Change<'restart'>): Changed {
  const column = requireColumn(table.schema, name);
  if (!isIdentity(column)) throw invalidDefinition(`column "${column.name}" is not an identity column`, '55000');
  if (next !== undefined) checkInSequence(column, 'RESTART', next);
  return { table: restarted(table, column, next), description: `ALTER COLUMN ${column.name} RESTART` };
}

function setNullable(table: TableState, { name, nullable }: Change<'setNullable'>): Changed {
  const { schema } = table;
  const column = requireColumn(schema, name);
  if (nullable && schema.model === 'primary' && schema.keyColumnIds.includes(column.id))
    throw invalidDefinition(`column "${column.name}" is in the primary key, so it must be NOT NULL`);
  return withColumn(table, { ...column, nullable }, `${nullable ? 'DROP' : 'SET'} NOT NULL`);
}

function addPrimaryKey(table: TableState, { columns, name }: Change<'addPrimaryKey'>): Changed {
  const { schema } = table;
  if (schema.keyColumnIds.length > 0) throw invalidDefinition(`table "${schema.name}" already has a key`);
  if (countLiveRows(table) > 0) {
    const remedy = 'create a table with the key, and fill it by INSERT ... SELECT';
    throw new BitloomError(
      'unsupported',
      `Bitloom does not support adding a PRIMARY KEY to a table that has rows; ${remedy}`,
    );
  }
  const keyed = withKey({ ...schema, model: 'primary', ...(name && { keyName: name }) }, columns);
  return { table: { ...withoutRows(table), schema: keyed }, description: `ADD PRIMARY KEY (${columns.join(', ')})` };
}

function dropPrimaryKey(table: TableState): Changed {
  const { keyName: _, ...rest } = table.schema;
  const schema: TableSchema = { ...rest, model: 'duplicate', keyColumnIds: [] };
  return { table: { ...table, schema }, description: `DROP CONSTRAINT ${keyConstraintName(table.schema)}` };
}

export function changeConstraint(table: TableState, change: ConstraintChange): Changed {
  switch (change.kind) {
    case 'setDefault':
      return setDefault(table, change);
    case 'setIdentity':
      return setIdentity(table, change);
    case 'restart':
      return restart(table, change);
    case 'setNullable':
      return setNullable(table, change);
    case 'addPrimaryKey':
      return addPrimaryKey(table, change);
    case 'dropPrimaryKey':
      return dropPrimaryKey(table);
  }
}

/** Reads only the pages that have both NULLs and deleted rows. */
export async function requireNoNulls(context: ThreadContext, table: TableState, name: string): Promise<void> {
  const { schema, segments } = tableOf(table);
  const column = requireColumn(schema, name);
  const slice = new TimeSlice();
  for (const segment of segments) {
    const reader = viewSegment(context, segment, schema).column(column);
    const deleted = segment.deleted?.words;
    for (const [page, { nullCount }] of reader.zones.entries()) {
      if (nullCount === 0) continue;
      if (deleted) {
        if (slice.expired) await slice.renew();
        const { nulls, length } = reader.page(page);
        const isLive = (row: number): boolean => ((deleted[row >>> 5] >>> (row & 31)) & 1) === 0;
        if (!nulls?.subarray(0, length).some((isNull, at) => isNull && isLive(page * PAGE_ROWS + at))) continue;
      }
      const message = `column "${column.name}" of table "${schema.name}" holds NULLs`;
      throw new BitloomError('constraint', message, { column: column.name, sqlState: '23502' });
    }
  }
}
