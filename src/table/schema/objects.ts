import { BitloomError } from '../../core/errors.js';
import type { View } from '../catalog.js';
import type { TableSpec } from '../definitions.js';
import type { DatabaseState } from '../state/database-state.js';
import { cancelJob, openJobs } from '../state/job-records.js';
import { emptyTail } from '../state/tail.js';
import { defineSchema, invalid } from './rules.js';

// Creating and dropping tables and views, which share one namespace.

export function checkNameIsFree(state: DatabaseState, name: string): void {
  const kind = state.findTable(name) ? 'table' : state.view(name) && 'view';
  if (kind) throw invalid(`${kind} "${name}" already exists`, '42P07');
}

export function createTable(state: DatabaseState, spec: TableSpec): DatabaseState {
  checkNameIsFree(state, spec.name);
  const schema = defineSchema(spec);
  const nextId = schema.columns.length + schema.indexes.length;
  const table = { id: state.nextId, revision: 0, schema, nextId, sealed: [], tail: emptyTail(0) };
  return state.with({ nextId: table.id + 1, tableStates: [...state.tableStates, table] });
}

export function dropTable(state: DatabaseState, name: string): DatabaseState {
  const { id } = state.requireTable(name);
  const dropped = state.with({ tableStates: state.tableStates.filter((table) => table.id !== id) });
  return openJobs(state, id).reduce((next, job) => cancelJob(next, job, 'the table was dropped'), dropped);
}

export function createView(state: DatabaseState, view: View, replace: boolean): DatabaseState {
  const rest = replace && state.view(view.name) ? dropView(state, view.name) : state;
  checkNameIsFree(rest, view.name);
  return rest.with({ viewList: [...rest.viewList, view] });
}

export function dropView(state: DatabaseState, name: string): DatabaseState {
  const view = state.view(name);
  if (view) return state.with({ viewList: state.viewList.filter((other) => other !== view) });
  if (state.findTable(name)) throw invalid(`"${name}" is a table, not a view`, '42809');
  throw new BitloomError('not_found', `view "${name}" does not exist`, { sqlState: '42P01' });
}
