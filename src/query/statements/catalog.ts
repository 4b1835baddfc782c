import { BitloomError } from '../../core/errors.js';
import { dottedName, nameIn, PUBLIC_SCHEMA, type RelationName, sameName, TEMPORARY_SCHEMA } from '../../core/names.js';
import { quoteForMessage } from '../../core/text/characters.js';
import type { Snapshot, Table, View } from '../../table/catalog.js';
import { findSchema, isSystemSchema, requireSchema } from '../../table/schema/schemas.js';
import { findRelation } from '../bind/bind.js';
import type { Catalog, NamedRelation, SqlFunction } from '../bind/context.js';
import type { QualifiedName } from '../parse/ast.js';
import { searchPathNames } from './session/search-path.js';
import type { Settings } from './session/settings.js';

/** A schema whose tables a program supplies. */
export interface ExtraSchema {
  /** In lower case. */
  readonly name: string;
  /** Whether its tables are also found by their bare names, after the stored ones. */
  readonly implicit: boolean;
  resolve(table: string, catalog: SnapshotCatalog): NamedRelation | undefined;
  function(name: string): SqlFunction | undefined;
}

/** A session's temporary tables, as one statement sees them. */
export interface TemporaryNames {
  readonly snapshot: Snapshot;
  /** Whether the statement writes to these, and not to stored tables. */
  readonly isWritten?: boolean;
}

const DEFAULT_PATH = [PUBLIC_SCHEMA];

/** The names that one statement can see. */
export class SnapshotCatalog implements Catalog {
  readonly snapshot: Snapshot;
  readonly settings: Settings;
  private readonly extras: readonly ExtraSchema[];
  private readonly onRead: ((read: Table | View) => void) | undefined;
  private readonly temporary: TemporaryNames | undefined;
  private pathSetting: string;
  private knownPath: readonly string[] | undefined;

  /** Each table and stored view that is resolved is passed to `onRead`. */
  constructor(
    snapshot: Snapshot,
    extras: readonly ExtraSchema[],
    settings: Settings,
    onRead?: (read: Table | View) => void,
    temporary?: TemporaryNames,
  ) {
    this.snapshot = snapshot;
    this.settings = settings;
    this.extras = extras;
    this.onRead = onRead;
    this.temporary = temporary;
    this.pathSetting = settings.get('search_path');
  }

  get forViews(): Catalog {
    if (!this.temporary && this.pathSetting === PUBLIC_SCHEMA) return this;
    const catalog = new SnapshotCatalog(this.snapshot, this.extras, this.settings, this.onRead);
    catalog.pathSetting = PUBLIC_SCHEMA;
    return catalog;
  }

  get temporarySnapshot(): Snapshot | undefined {
    return this.temporary?.snapshot;
  }

  /** The stored schemas in which a bare name is sought, in order. */
  get searchPath(): readonly string[] {
    if (this.pathSetting === PUBLIC_SCHEMA && this.snapshot.schemas().includes(PUBLIC_SCHEMA)) return DEFAULT_PATH;
    this.knownPath ??= [
      ...new Set(searchPathNames(this.pathSetting).flatMap((name) => findSchema(this.snapshot, name) ?? [])),
    ];
    return this.knownPath;
  }

  resolve(name: QualifiedName): NamedRelation | undefined {
    const temporary = temporaryRelation(name, this.temporary?.snapshot);
    if (temporary?.kind === 'table') this.onRead?.(temporary.table);
    if (temporary) return temporary;
    return this.resolveStored(name) ?? this.resolveExtra(name);
  }

  function(name: string): SqlFunction | undefined {
    return this.extras.map((extra) => extra.function(name)).find(Boolean);
  }

  names(): string[] {
    const names = [this.temporary?.snapshot, this.snapshot].flatMap((snapshot) =>
      snapshot ? [...snapshot.tables().map(({ schema }) => schema), ...snapshot.views()].map(dottedName) : [],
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
    const { schema, position } = name;
    if (schema !== undefined && isSystemSchema(schema) && !inTemporarySchema(name))
      requireSchema(this.snapshot, schema, position);
    return this.resolveStored(name) !== undefined;
  }

  /** What a table or view that is created under this name is called. */
  newName(name: QualifiedName): RelationName {
    if (inTemporarySchema(name)) return { name: name.name };
    if (name.schema !== undefined) return nameIn(requireSchema(this.snapshot, name.schema, name.position), name.name);
    const [dotted] = name.mayHoldSchema ? this.readingsOfDots(name.name) : [];
    if (dotted) return dotted;
    if (this.searchPath.length > 0) return nameIn(this.searchPath[0], name.name);
    const message = `search_path names no schema that exists, so there is none to create ${quoteForMessage(name.name)} in`;
    throw new BitloomError('invalid', message, { position: name.position, sqlState: '3F000' });
  }

  resolveStored(name: QualifiedName): NamedRelation | undefined {
    this.checkSnapshot();
    for (const candidate of this.candidatesFor(name)) {
      const table = this.snapshot.table(candidate);
      if (table) {
        this.onRead?.(table);
        return { kind: 'table', table };
      }
      const view = this.snapshot.view(candidate);
      if (view) {
        this.onRead?.(view);
        return { kind: 'view', view };
      }
    }
    return undefined;
  }

  /** What a name may stand for, the preferred first. */
  private candidatesFor({ schema, name, mayHoldSchema }: QualifiedName): RelationName[] {
    if (schema !== undefined) return [nameIn(schema, name)];
    const onPath = this.searchPath.map((schemaName) => nameIn(schemaName, name));
    return mayHoldSchema && name.includes('.') ? [{ name }, ...this.readingsOfDots(name), ...onPath] : onPath;
  }

  /** Each way to read a text as a schema that exists, a dot and a name. */
  private readingsOfDots(text: string): RelationName[] {
    return this.snapshot
      .schemas()
      .filter((schema) => text.length > schema.length + 1 && sameName(text.slice(0, schema.length + 1), `${schema}.`))
      .map((schema) => nameIn(schema, text.slice(schema.length + 1)));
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

  private resolveExtra({ schema, name }: QualifiedName): NamedRelation | undefined {
    for (const extra of this.extras) {
      const applies = schema === undefined ? extra.implicit : schema.toLowerCase() === extra.name;
      const relation = applies && extra.resolve(name, this);
      if (relation) return relation;
    }
    return undefined;
  }
}

export function inTemporarySchema({ schema }: QualifiedName): boolean {
  return schema?.toLowerCase() === TEMPORARY_SCHEMA;
}

/** A temporary table or view hides a stored one from every name that gives no schema. */
export function temporaryRelation(name: QualifiedName, temporary: Snapshot | undefined): NamedRelation | undefined {
  if (!temporary || (name.schema !== undefined && !inTemporarySchema(name))) return undefined;
  const table = temporary.table({ name: name.name });
  if (table) return { kind: 'table', table };
  const view = temporary.view({ name: name.name });
  return view && { kind: 'view', view };
}

export function wrongKind({ name, position }: QualifiedName, expected: string): BitloomError {
  return new BitloomError('invalid', `"${name}" is not ${expected}`, { position, sqlState: '42809' });
}
