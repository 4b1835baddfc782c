import { BitloomError } from '../../core/errors.js';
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

/** The names that one statement can see. */
export class SnapshotCatalog implements Catalog {
  readonly snapshot: Snapshot;
  readonly settings: Settings;
  private readonly extras: readonly ExtraSchema[];
  private readonly seen: Set<Table> | undefined;

  /** Each table that is resolved is added to `seen`. */
  constructor(snapshot: Snapshot, extras: readonly ExtraSchema[], settings: Settings, seen?: Set<Table>) {
    this.snapshot = snapshot;
    this.settings = settings;
    this.extras = extras;
    this.seen = seen;
  }

  resolve(name: QualifiedName): Relation | undefined {
    return (isStored(name) ? this.resolveStored(name.name) : undefined) ?? this.resolveExtra(name);
  }

  function(name: string): SqlFunction | undefined {
    return this.extras.map((extra) => extra.function(name)).find(Boolean);
  }

  names(): string[] {
    const { snapshot } = this;
    return [...snapshot.tables().map(({ schema }) => schema.name), ...snapshot.views().map(({ name }) => name)];
  }

  /** Finds a stored table, and refuses a view. */
  table(name: QualifiedName): Table {
    const relation = findRelation(this, name);
    if (relation.kind === 'table') return relation.table;
    throw wrongKind(name, 'a stored table');
  }

  /** Whether a stored table or view has this name. */
  has(name: QualifiedName): boolean {
    return this.resolveStored(storedName(name)) !== undefined;
  }

  resolveStored(name: string): Relation | undefined {
    this.checkSnapshot();
    const table = this.snapshot.table(name);
    if (table) {
      this.seen?.add(table);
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

/** The name of something to be created or dropped. */
export function storedName(name: QualifiedName): string {
  if (isStored(name)) return name.name;
  const message = `schema "${name.schema}" cannot be changed; tables and views are in "${STORED_SCHEMA}"`;
  throw new BitloomError('unsupported', message, { position: name.position });
}

export function wrongKind({ name, position }: QualifiedName, expected: string): BitloomError {
  return new BitloomError('invalid', `"${name}" is not ${expected}`, { position, sqlState: '42809' });
}
