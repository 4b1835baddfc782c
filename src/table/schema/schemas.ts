// Schemas in SQL's sense: the named groups that tables and views belong to.

import { BitloomError } from '../../core/errors.js';
import {
  dottedName,
  nameIn,
  PUBLIC_SCHEMA,
  type RelationName,
  sameName,
  schemaOf,
  withName,
} from '../../core/names.js';
import { didYouMean } from '../../core/suggest.js';
import { quoteForMessage } from '../../core/text/characters.js';
import type { Snapshot } from '../catalog.js';
import type { DatabaseState } from '../state/database-state.js';
import type { TableState } from '../state/table-state.js';
import { invalidDefinition } from './rules.js';

/** A server adds schemas of these names, so no database may have its own. */
const RESERVED_NAME = /^(?:pg_|information_schema$|parts$)/i;

export type SchemaChange =
  | { readonly kind: 'create'; readonly name: string }
  /** Its tables and views must be gone. */
  | { readonly kind: 'drop'; readonly name: string }
  | { readonly kind: 'rename'; readonly name: string; readonly newName: string };

export function isSystemSchema(name: string): boolean {
  return RESERVED_NAME.test(name);
}

/** Gives the name as it was declared. */
export function findSchema(snapshot: Snapshot, name: string): string | undefined {
  return snapshot.schemas().find((other) => sameName(other, name));
}

export function requireSchema(snapshot: Snapshot, name: string, position?: number): string {
  const found = findSchema(snapshot, name);
  if (found !== undefined) return found;
  const shown = quoteForMessage(name);
  if (isSystemSchema(name))
    throw new BitloomError('unsupported', `schema ${shown} cannot be changed: it is the system's`, { position });
  const message = `schema ${shown} does not exist${didYouMean(name, snapshot.schemas())}`;
  throw new BitloomError('not_found', message, { position, sqlState: '3F000' });
}

/** The tables and views of a schema, given its name as declared. */
export function membersOf(snapshot: Snapshot, schemaName: string): RelationName[] {
  const relations = [...snapshot.tables().map(({ schema }) => schema), ...snapshot.views()];
  return relations.filter((relation) => schemaOf(relation) === schemaName);
}

export function changeSchemas(state: DatabaseState, change: SchemaChange): DatabaseState {
  if (change.kind === 'create') return withSchemaAdded(state, change.name).state;
  const old = requireSchema(state, change.name);
  const rest = state.with({ schemaList: state.schemaList.filter((other) => other !== old) });
  if (change.kind === 'rename') {
    const { state: added, name } = withSchemaAdded(rest, change.newName);
    return withMembersMoved(added, old, name);
  }
  const [member] = membersOf(state, old);
  if (!member) return rest;
  const held = quoteForMessage(member.name);
  throw invalidDefinition(`schema ${quoteForMessage(old)} holds ${held}; add CASCADE to drop what it holds`, '2BP01');
}

/** Gives a table another name or schema. Its jobs follow it. */
export function withTableNamed(state: DatabaseState, table: TableState, name: RelationName): DatabaseState {
  const jobs = state.jobs.map((job) => (job.tableId === table.id ? { ...job, tableName: dottedName(name) } : job));
  return state.with({ jobs }).withRevised({ ...table, schema: withName(table.schema, name) });
}

function withSchemaAdded(state: DatabaseState, given: string): { state: DatabaseState; name: string } {
  const shown = quoteForMessage(given);
  if (isSystemSchema(given)) throw invalidDefinition(`the schema name ${shown} is kept for the system`, '42939');
  if (findSchema(state, given) !== undefined) throw invalidDefinition(`schema ${shown} already exists`, '42P06');
  // `public` has one spelling, since its tables record no schema.
  const name = sameName(given, PUBLIC_SCHEMA) ? PUBLIC_SCHEMA : given;
  return { state: state.with({ schemaList: [...state.schemaList, name] }), name };
}

function withMembersMoved(state: DatabaseState, from: string, to: string): DatabaseState {
  const viewList = state.viewList.map((view) =>
    schemaOf(view) === from ? withName(view, nameIn(to, view.name)) : view,
  );
  return state.tableStates
    .filter(({ schema }) => schemaOf(schema) === from)
    .reduce((next, table) => withTableNamed(next, table, nameIn(to, table.schema.name)), state.with({ viewList }));
}
