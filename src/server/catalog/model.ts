// One snapshot as PostgreSQL would describe it: relations and their attributes, each with an oid.

import { crc32 } from 'node:zlib';
import {
  type Column,
  type Contents,
  type IdentityInfo,
  keyConstraintName,
  PART_COLUMN_NAME,
  type TableOutline,
  type ViewInfo,
} from '../../api/index.js';
import { type AccessMethod, CLASS_OIDS, FIRST_USER_OID, PG_TEMP, SCHEMAS, SYSTEM_SCHEMAS } from './oids.js';

export interface AttributeSource extends Column {
  readonly nullable?: boolean;
  readonly default?: string | null;
  readonly defaultIsExpression?: true;
  readonly identity?: IdentityInfo;
  readonly comment?: string;
}

export interface Attribute extends AttributeSource {
  readonly relation: CatalogRelation;
  /** From 1. */
  readonly number: number;
}

export interface CatalogRelation {
  readonly oid: number;
  readonly schema: string;
  readonly schemaOid: number;
  readonly name: string;
  readonly kind: 'r' | 'v' | 'i' | 'S';
  readonly columns: readonly AttributeSource[];
  readonly comment?: string;
  readonly method?: AccessMethod;
  readonly rows?: number;
  readonly bytes?: number;
  /** Only a stored table has indexes. */
  readonly indexes?: readonly Index[];
  /** Only a view has a defining query. */
  readonly sql?: string;
}

export interface Index extends CatalogRelation {
  readonly table: CatalogRelation;
  readonly method: AccessMethod;
  /** The indexed columns' numbers in the table. */
  readonly keys: readonly number[];
  readonly isValid: boolean;
  /** Only an index of words has a parser. */
  readonly parser?: string;
  /** A table's key is shown as a unique index and a constraint. */
  readonly constraint?: { readonly oid: number; readonly isPrimary: boolean };
}

export interface CatalogSequence extends CatalogRelation {
  readonly table: CatalogRelation;
  readonly column: Column;
  readonly identity: IdentityInfo;
  /** With its schema, as SQL must spell it. */
  readonly qualifiedName: string;
}

export type SystemRelation = Pick<CatalogRelation, 'schema' | 'name' | 'columns'>;

/** Objects with no id of their own take their oids from this range. */
const HASHED_OIDS = 2 ** 30;

/** The API puts a schema other than `public` before a name. */
function bareName(dotted: string, schema: string): string {
  return schema === 'public' ? dotted : dotted.slice(schema.length + 1);
}

export class Model {
  readonly relations: CatalogRelation[] = [];
  readonly indexes: Index[] = [];
  readonly sequences: CatalogSequence[] = [];
  /** Each schema's oid. */
  readonly schemas = new Map<string, number>();
  readonly reservedWords: ReadonlySet<string>;
  private readonly hashed = new Set<number>();

  constructor(
    { schemas, tables, views }: Contents,
    system: readonly SystemRelation[],
    reservedWords: ReadonlySet<string>,
  ) {
    this.reservedWords = reservedWords;
    const fixed = new Map<string, number>(Object.entries(SCHEMAS));
    for (const name of [...SYSTEM_SCHEMAS, ...schemas])
      this.schemas.set(name, fixed.get(name) ?? this.oidFor('schema', name));
    for (const relation of system) {
      const oid =
        (relation.schema === 'pg_catalog' && CLASS_OIDS.get(relation.name)) ||
        this.oidFor(relation.schema, relation.name);
      this.relations.push({
        ...relation,
        ...this.inSchema(relation.schema),
        oid,
        kind: relation.schema === 'pg_catalog' ? 'r' : 'v',
      });
    }
    for (const table of tables) this.addTable(table);
    for (const view of views) this.addView(view);
  }

  get attributes(): Attribute[] {
    return this.relations.flatMap((relation) =>
      relation.columns.map((column, at) => ({ ...column, relation, number: at + 1 })),
    );
  }

  /** The name as SQL must spell it. */
  quote(name: string): string {
    return /^[a-z_][a-z0-9_]*$/.test(name) && !this.reservedWords.has(name) ? name : `"${name.replaceAll('"', '""')}"`;
  }

  columnList({ columns }: CatalogRelation): string {
    return columns.map(({ name }) => this.quote(name)).join(', ');
  }

  indexDefinition(index: Index): string {
    const target = `${this.quote(index.table.schema)}.${this.quote(index.table.name)}`;
    const unique = index.constraint ? 'UNIQUE ' : '';
    const options = index.parser ? ` PROPERTIES ("parser" = "${index.parser}")` : '';
    return `CREATE ${unique}INDEX ${this.quote(index.name)} ON ${target} USING ${index.method} (${this.columnList(index)})${options}`;
  }

  private addTable({
    id,
    name: dotted,
    schema,
    comment,
    model,
    keyColumns,
    keyName,
    rows,
    bytes,
    columns,
    indexes: stored,
  }: TableOutline): void {
    const name = bareName(dotted, schema);
    const indexes: Index[] = [];
    const shared = { name, kind: 'r', comment, method: 'columnar', rows } as const;
    const dataBytes = stored.reduce((rest, index) => rest - index.bytes, bytes);
    const table: CatalogRelation = {
      ...shared,
      // A temporary table's id is too large for an oid.
      oid: schema === PG_TEMP ? this.oidFor('temporary', id) : FIRST_USER_OID + id,
      ...this.inSchema(schema),
      columns: columns.map((column) => this.withSerialDefault(column, schema)),
      bytes: dataBytes,
      indexes,
    };
    const indexOn = (names: readonly string[]): Omit<Index, 'oid' | 'name' | 'method' | 'isValid'> => {
      const keys = names.map((key) => columns.findIndex((column) => column.name === key) + 1);
      const indexed = keys.map((key) => ({ name: columns[key - 1].name, type: columns[key - 1].type }));
      return { ...this.inSchema(schema), kind: 'i', table, rows, keys, columns: indexed };
    };
    if (model !== 'duplicate') {
      const isPrimary = model === 'primary';
      const constraint = { oid: this.oidFor('constraint', id), isPrimary };
      const key = {
        oid: this.oidFor('key', id),
        name: keyConstraintName({ name, model, keyName }),
        method: 'sorted',
      } as const;
      indexes.push({ ...indexOn(keyColumns), ...key, isValid: true, constraint });
    }
    for (const { id: indexId, column, kind, state, ...rest } of stored) {
      const oid = this.oidFor('index', `${id}.${indexId}`);
      const method = kind === 'bitmap' || kind === 'bloom' ? kind : 'inverted';
      const parser = kind === 'words' ? 'unicode' : undefined;
      indexes.push({ ...indexOn([column]), ...rest, oid, method, parser, isValid: state === 'READY' });
    }
    const partColumns = [
      ...columns.map(({ identity: _, ...column }) => column),
      { name: PART_COLUMN_NAME, type: 'INT', nullable: false },
    ];
    const parts: CatalogRelation = {
      ...shared,
      oid: this.oidFor('parts', id),
      ...this.inSchema('parts'),
      name: dotted,
      columns: partColumns,
    };
    this.relations.push(table, ...(schema === PG_TEMP ? [] : [parts]), ...indexes);
    this.indexes.push(...indexes);
    for (const column of columns) if (column.identity) this.addSequence(table, column, column.identity);
  }

  /** Clients know a SERIAL column by this default. */
  private withSerialDefault(column: AttributeSource, schema: string): AttributeSource {
    const { identity, ...rest } = column;
    if (identity?.kind !== 'serial') return column;
    const name = (schema === 'public' ? '' : `${this.quote(schema)}.`) + this.quote(identity.sequenceName);
    return { ...rest, default: `nextval('${name.replaceAll("'", "''")}'::regclass)`, defaultIsExpression: true };
  }

  private addSequence(table: CatalogRelation, column: Column, identity: IdentityInfo): void {
    const { sequenceName: name } = identity;
    const oid = this.oidFor('sequence', `${table.oid}.${column.name}`);
    const qualifiedName = `${this.quote(table.schema)}.${this.quote(name)}`;
    const relation: CatalogRelation = { ...this.inSchema(table.schema), oid, name, kind: 'S', columns: [] };
    this.relations.push(relation);
    this.sequences.push({ ...relation, table, column, identity, qualifiedName });
  }

  private inSchema(schema: string): Pick<CatalogRelation, 'schema' | 'schemaOid'> {
    return { schema, schemaOid: this.schemas.get(schema) as number };
  }

  private addView(view: ViewInfo): void {
    this.relations.push({
      ...view,
      ...this.inSchema(view.schema),
      name: bareName(view.name, view.schema),
      oid: this.oidFor(`view in ${view.schema}`, view.name),
      kind: 'v',
    });
  }

  /** Clients carry an oid from one statement to the next, so it must not depend on which other objects exist. */
  private oidFor(kind: string, key: string | number): number {
    let hash = crc32(`${kind} ${key}`) % HASHED_OIDS;
    while (this.hashed.has(hash)) hash = (hash + 1) % HASHED_OIDS;
    this.hashed.add(hash);
    return HASHED_OIDS + hash;
  }
}
