// The counters of identity columns. Values are drawn from memory, outside any transaction, so that loads can run side by
// side. Each write then records its table's counters, so a commit is never durable without the values that it used.

import { BitloomError } from '../../core/errors.js';
import { addExact, type Bounds, type Exact, multiplyExact, typeBounds } from '../../core/values/values.js';
import type { ColumnDefinition, Counters, Identity, Sequence, Table } from '../catalog.js';

export type IdentityColumn = ColumnDefinition & { readonly identity: Identity };

type Counted = Pick<Table, 'schema' | 'counters'>;

/** The next value of each sequence that this process has drawn from. */
const drawn = new WeakMap<Sequence, Exact>();

export function isIdentity(column: ColumnDefinition): column is IdentityColumn {
  return column.identity !== undefined;
}

/** The stated name, or else one made from the present names of the table and the column. */
export function sequenceName(table: string, { name, identity }: IdentityColumn): string {
  return identity.sequence.name ?? `${table}_${name}_seq`;
}

export function sequenceBounds(
  { increment, min, max }: Omit<Sequence, 'start'>,
  type: ColumnDefinition['type'],
): Bounds<Exact> {
  const widest = typeBounds(type);
  return increment > 0 ? { min: min ?? 1, max: max ?? widest.max } : { min: min ?? widest.min, max: max ?? -1 };
}

function nextValue({ counters }: Counted, { id, identity: { sequence } }: IdentityColumn): Exact {
  return drawn.get(sequence) ?? counters?.[id] ?? sequence.start;
}

/** Takes `count` values, which nothing else will be given, and returns the first. */
export function drawValues(table: Counted, column: IdentityColumn, count: number): Exact {
  const { sequence } = column.identity;
  const first = nextValue(table, column);
  const last = addExact(first, multiplyExact(sequence.increment, count - 1));
  const { min, max } = sequenceBounds(sequence, column.type);
  if (last < min || last > max) {
    const message = `identity column "${column.name}" of table "${table.schema.name}" has no values left`;
    throw new BitloomError('data', `${message}: its limit is ${last > max ? max : min}`, {
      column: column.name,
      sqlState: '2200H',
    });
  }
  drawn.set(sequence, addExact(last, sequence.increment));
  return first;
}

/** The table with its counters as they stand. */
export function withCounters<T extends Counted>(table: T): T {
  const columns = table.schema.columns.filter(isIdentity);
  if (columns.length === 0) return table;
  const counters: Counters = Object.fromEntries(columns.map((column) => [column.id, nextValue(table, column)]));
  return { ...table, counters };
}

/**
 * Restarts a column's counter. The column gets a copy of its sequence, so that a rollback finds the original's counter
 * untouched.
 */
export function restarted<T extends Counted>(table: T, column: IdentityColumn, next?: Exact): T {
  const identity = { ...column.identity, sequence: { ...column.identity.sequence } };
  const columns = table.schema.columns.map((other) => (other.id === column.id ? { ...column, identity } : other));
  const counters = { ...table.counters, [column.id]: next ?? identity.sequence.start };
  return { ...table, schema: { ...table.schema, columns }, counters };
}
