import { BitloomError } from '../../core/errors.js';
import { dottedName, nameIn, type RelationName, schemaOf, withName } from '../../core/names.js';
import type { View } from '../catalog.js';
import type { TableSpec } from '../definitions.js';
import type { DatabaseState } from '../state/database-state.js';
import { cancelJob, openJobs } from '../state/job-records.js';
import { emptyTail } from '../state/tail.js';
import { defineSchema, invalidDefinition } from './rules.js';
import { requireSchema } from './schemas.js';

// Creating and dropping tables and views, whose names must differ within a schema.

export function checkNameIsFree(state: DatabaseState, name: RelationName): void {
  requireSchema(state, schemaOf(name));
  const kind = state.findTable(name) ? 'table' : state.view(name) && 'view';
  if (kind) throw invalidDefinition(`${kind} "${dottedName(name)}" already exists`, '42P07');
}

export function createTable(state: DatabaseState, spec: TableSpec): DatabaseState {
  checkNameIsFree(state, spec);
  // A load chose its name before its turn, and the schema may since have been made anew in other letter case.
  const schema = defineSchema(withName(spec, nameIn(requireSchema(state, schemaOf(spec)), spec.name)));
  const nextId = schema.columns.length + schema.indexes.length;
  const table = { id: state.nextId, revision: 0, schema, nextId, sealed: [], tail: emptyTail(0) };
  return state.with({ nextId: table.id + 1, tableStates: [...state.tableStates, table] });
}

export function dropTable(state: DatabaseState, name: RelationName): DatabaseState {
  const { id } = state.requireTable(name);
  const dropped = state.with({ tableStates: state.tableStates.filter((table) => table.id !== id) });
  return openJobs(state, id).reduce((next, job) => cancelJob(next, job, 'the table was dropped'), dropped);
}

export function createView(state: DatabaseState, view: View, replace: boolean): DatabaseState {
  const rest = replace && state.view(view) ? dropView(state, view) : state;
  checkNameIsFree(rest, view);
  return rest.with({ viewList: [...rest.viewList, view] });
}

export function dropView(state: DatabaseState, name: RelationName): DatabaseState {
  const view = state.view(name);
  if (view) return state.with({ viewList: state.viewList.filter((other) => other !== view) });
  const shown = dottedName(name);
  if (state.findTable(name)) throw invalidDefinition(`"${shown}" is a table, not a view`, '42809');
  throw new BitloomError('not_found', `view "${shown}" does not exist`, { sqlState: '42P01' });
}
