import { BitloomError } from '../../core/errors.js';
import { TEMPORARY_SCHEMA } from '../../core/names.js';
import { quoteForMessage } from '../../core/text/characters.js';
import type { Snapshot, Table } from '../../table/catalog.js';
import { findRelation } from '../bind/bind.js';
import type { Catalog, Relation, SqlFunction } from '../bind/context.js';
import type { QualifiedName } from '../parse/ast.js';
import type { Settings } from './session/settings.js';

/** The schema of every stored table and view. */
const STORED_SCHEMA = 'public';

/** A schema whose tables a program supplies. */
export interface ExtraSchema {
  /** In lower case. */
  readonly name: string;
  /** Whether its tables are also found by their bare names, after the stored ones. */
  readonly implicit: boolean;
  resolve(table: string, catalog: SnapshotCatalog): Relation | undefined;
  function(name: string): SqlFunction | undefined;
}

/** A session's temporary tables, as one statement sees them. */
export interface TemporaryNames {
  readonly snapshot: Snapshot;
  /** Whether the statement writes to these, and not to stored tables. */
  readonly isWritten?: boolean;
}

/** The names that one statement can see. */
export class SnapshotCatalog implements Catalog {
  readonly snapshot: Snapshot;
  readonly settings: Settings;
  private readonly extras: readonly ExtraSchema[];
  private readonly onRead: ((table: Table) => void) | undefined;
  private readonly temporary: TemporaryNames | undefined;

  /** Each table that is resolved is passed to `onRead`. */
  constructor(
    snapshot: Snapshot,
    extras: readonly ExtraSchema[],
    settings: Settings,
    onRead?: (table: Table) => void,
    temporary?: TemporaryNames,
  ) {
    this.snapshot = snapshot;
    this.settings = settings;
    this.extras = extras;
    this.onRead = onRead;
    this.temporary = temporary;
  }

  get forViews(): Catalog {
    return this.temporary ? new SnapshotCatalog(this.snapshot, this.extras, this.settings, this.onRead) : this;
  }

  resolve(name: QualifiedName): Relation | undefined {
    const temporary = temporaryRelation(name, this.temporary?.snapshot);
    if (temporary?.kind === 'table') this.onRead?.(temporary.table);
    if (temporary) return temporary;
    return (isStored(name) ? this.resolveStored(name.name) : undefined) ?? this.resolveExtra(name);
  }

  function(name: string): SqlFunction | undefined {
    return this.extras.map((extra) => extra.function(name)).find(Boolean);
  }

  names(): string[] {
    const names = [this.temporary?.snapshot, this.snapshot].flatMap((snapshot) =>
      snapshot
        ? [...snapshot.tables().map(({ schema }) => schema.name), ...snapshot.views().map(({ name }) => name)]
        : [],
    );
    return [...new Set(names)];
  }

  /** Finds a stored table, and refuses a view. */
  table(name: QualifiedName): Table {
    const relation = findRelation(this, name);
    if (relation.kind === 'table') return relation.table;
    throw wrongKind(name, 'a stored table');
  }

  /** Whether a table or view has this name, among those that the statement writes to. */
  has(name: QualifiedName): boolean {
    if (this.temporary?.isWritten) return temporaryRelation(name, this.temporary.snapshot) !== undefined;
    return this.resolveStored(storedName(name)) !== undefined;
  }

  resolveStored(name: string): Relation | undefined {
    this.checkSnapshot();
    const table = this.snapshot.table(name);
    if (table) {
      this.onRead?.(table);
      return { kind: 'table', table };
    }
    const view = this.snapshot.view(name);
    return view && { kind: 'view', view };
  }

  /** Lets a client that reads from several servers be sure that they all answer from the same rows. */
  private checkSnapshot(): void {
    const required = this.settings.get('required_snapshot');
    if (required === '') return;
    const { identity } = this.snapshot;
    if (required === identity) return;
    const message = `this database is at snapshot ${identity}, but required_snapshot is ${quoteForMessage(required)}`;
    throw new BitloomError('invalid', message, { sqlState: '55000' });
  }

  private resolveExtra({ schema, name }: QualifiedName): Relation | undefined {
    for (const extra of this.extras) {
      const applies = schema === undefined ? extra.implicit : schema.toLowerCase() === extra.name;
      const relation = applies && extra.resolve(name, this);
      if (relation) return relation;
    }
    return undefined;
  }
}

function isStored({ schema }: QualifiedName): boolean {
  return schema === undefined || schema.toLowerCase() === STORED_SCHEMA;
}

export function inTemporarySchema({ schema }: QualifiedName): boolean {
  return schema?.toLowerCase() === TEMPORARY_SCHEMA;
}

/** A temporary table or view hides a stored one from every name that gives no schema. */
export function temporaryRelation(name: QualifiedName, temporary: Snapshot | undefined): Relation | undefined {
  if (!temporary || (name.schema !== undefined && !inTemporarySchema(name))) return undefined;
  const table = temporary.table(name.name);
  if (table) return { kind: 'table', table };
  const view = temporary.view(name.name);
  return view && { kind: 'view', view };
}

/** The name of something to be created or dropped. */
export function storedName(name: QualifiedName): string {
  if (isStored(name) || inTemporarySchema(name)) return name.name;
  const message = `schema "${name.schema}" cannot be changed; tables and views are in "${STORED_SCHEMA}"`;
  throw new BitloomError('unsupported', message, { position: name.position });
}

export function wrongKind({ name, position }: QualifiedName, expected: string): BitloomError {
  return new BitloomError('invalid', `"${name}" is not ${expected}`, { position, sqlState: '42809' });
}
