/** Names match without regard to case. */
export function sameName(a: string, b: string): boolean {
  return a === b || a.toLowerCase() === b.toLowerCase();
}

/** The schema of a session's temporary tables. */
export const TEMPORARY_SCHEMA = 'pg_temp';

/** The schema that every database starts with. */
export const PUBLIC_SCHEMA = 'public';

/** Identifies a table or view among those of one store. */
export interface RelationName {
  readonly name: string;
  /** Absent for `public`, and for what is temporary. */
  readonly schemaName?: string;
}

/** Only the name, of a table's definition or a view. */
export function relationName(named: RelationName): RelationName {
  return nameIn(schemaOf(named), named.name);
}

export function nameIn(schemaName: string, name: string): RelationName {
  return schemaName === PUBLIC_SCHEMA ? { name } : { name, schemaName };
}

export function schemaOf({ schemaName = PUBLIC_SCHEMA }: RelationName): string {
  return schemaName;
}

/** A table's definition or a view, under another name. */
export function withName<T extends RelationName>({ schemaName: _, ...rest }: T, name: RelationName): T {
  return { ...rest, ...relationName(name) } as T;
}

export function sameRelation(a: RelationName, b: RelationName): boolean {
  return sameName(a.name, b.name) && sameName(schemaOf(a), schemaOf(b));
}

/** The name as the API and messages spell it: 'schema.table', or the bare name in `public`. */
export function dottedName({ name, schemaName }: RelationName): string {
  return schemaName === undefined ? name : `${schemaName}.${name}`;
}
