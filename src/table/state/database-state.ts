import { BitloomError } from '../../core/errors.js';
import { dottedName, PUBLIC_SCHEMA, type RelationName, sameRelation } from '../../core/names.js';
import { didYouMean } from '../../core/suggest.js';
import { sum } from '../../core/sum.js';
import type { FileRef } from '../../segment/segment.js';
import { filesOf, type LabelledLoad, type Snapshot, type Table, type View } from '../catalog.js';
import type { JobRecord } from './job-records.js';
import { type TableState, tableOf } from './table-state.js';

export interface DatabaseFields {
  readonly version: number;
  readonly identity: string;
  /** For the next table or job. */
  readonly nextId: number;
  /** In order of id. */
  readonly tableStates: readonly TableState[];
  readonly viewList: readonly View[];
  readonly schemaList: readonly string[];
  /** In order of id. */
  readonly jobs: readonly JobRecord[];
  readonly loads: readonly LabelledLoad[];
}

/** Everything that a commit can change. Immutable: versions share what they have in common. */
export class DatabaseState implements DatabaseFields, Snapshot {
  static readonly EMPTY = new DatabaseState({
    version: 0,
    identity: '',
    nextId: 1,
    tableStates: [],
    viewList: [],
    schemaList: [PUBLIC_SCHEMA],
    jobs: [],
    loads: [],
  });

  readonly version: number;
  readonly identity: string;
  readonly nextId: number;
  readonly tableStates: readonly TableState[];
  readonly viewList: readonly View[];
  readonly schemaList: readonly string[];
  readonly jobs: readonly JobRecord[];
  readonly loads: readonly LabelledLoad[];
  private knownTailBytes: number | undefined;

  constructor(fields: DatabaseFields) {
    this.version = fields.version;
    this.identity = fields.identity;
    this.nextId = fields.nextId;
    this.tableStates = fields.tableStates;
    this.viewList = fields.viewList;
    this.schemaList = fields.schemaList;
    this.jobs = fields.jobs;
    this.loads = fields.loads;
  }

  schemas(): readonly string[] {
    return this.schemaList;
  }

  table(name: RelationName): Table | undefined {
    const state = this.findTable(name);
    return state && tableOf(state);
  }

  tables(): readonly Table[] {
    return this.tableStates.map(tableOf);
  }

  view(name: RelationName): View | undefined {
    return this.viewList.find((view) => sameRelation(view, name));
  }

  views(): readonly View[] {
    return this.viewList;
  }

  findTable(name: RelationName): TableState | undefined {
    // Most statements spell a name as it was declared, which spares folding every other name.
    const exact = this.tableStates.find(
      ({ schema }) => schema.name === name.name && schema.schemaName === name.schemaName,
    );
    return exact ?? this.tableStates.find((table) => sameRelation(table.schema, name));
  }

  requireTable(named: RelationName): TableState {
    const table = this.findTable(named);
    if (table) return table;
    const name = dottedName(named);
    if (this.view(named)) throw new BitloomError('invalid', `"${name}" is a view, not a table`, { sqlState: '42809' });
    const names = this.tableStates.map((other) => dottedName(other.schema));
    const message = `table "${name}" does not exist${didYouMean(name, names)}`;
    throw new BitloomError('not_found', message, { sqlState: '42P01' });
  }

  tableById(id: number): TableState | undefined {
    return this.tableStates.find((table) => table.id === id);
  }

  with(changes: Partial<DatabaseFields>): DatabaseState {
    return new DatabaseState({ ...this, ...changes });
  }

  /** Replaces the table of the same id. */
  withTable(table: TableState): DatabaseState {
    return this.with({ tableStates: this.tableStates.map((other) => (other.id === table.id ? table : other)) });
  }

  /** As `withTable`, for a change that users can see. */
  withRevised(table: TableState): DatabaseState {
    return this.withTable({ ...table, revision: table.revision + 1 });
  }

  /** The memory that all the tables' tails take, at most. */
  tailBytes(): number {
    this.knownTailBytes ??= sum(this.tableStates, (table) => table.tail.plainBytes);
    return this.knownTailBytes;
  }

  files(): FileRef[] {
    return this.tableStates.flatMap((table) => table.sealed.flatMap(filesOf));
  }
}

function sameLayout(a: TableState, b: TableState | undefined): boolean {
  if (a.id !== b?.id || a.revision !== b.revision || a.tail !== b.tail) return false;
  return a.sealed.length === b.sealed.length && a.sealed.every(({ data }, place) => data === b.sealed[place].data);
}

/** Whether a later state has the same rows in the same places, and so differs at most in index files and jobs. */
export function sameData(earlier: DatabaseState, later: DatabaseState): boolean {
  return (
    earlier.schemaList === later.schemaList &&
    earlier.viewList === later.viewList &&
    earlier.tableStates.length === later.tableStates.length &&
    earlier.tableStates.every((table, place) => sameLayout(table, later.tableStates[place]))
  );
}
