// Fixed object ids. Those that PostgreSQL also fixes have its values, since clients have some of them built in.

export const FIRST_USER_OID = 16_384;

/** The connected user, who owns everything. */
export const OWNER = 10;
export const DATABASE = 5;
export const TABLESPACE = 1663;

export const SCHEMAS = { pg_catalog: 11, public: 2200, information_schema: 13_000, parts: 13_001 } as const;
export type SchemaName = keyof typeof SCHEMAS;

/** Holds the session's temporary tables, and is searched before any other. */
export const PG_TEMP = 'pg_temp';

/** The schemas that the server adds to the stored ones. */
export const SYSTEM_SCHEMAS: readonly string[] = ['pg_catalog', 'information_schema', 'parts'];

/** 'sorted' is how a table's key is found. */
export const ACCESS_METHODS = {
  columnar: 13_010,
  sorted: 13_011,
  bitmap: 13_012,
  bloom: 13_013,
  inverted: 13_014,
} as const;
export type AccessMethod = keyof typeof ACCESS_METHODS;

/** Each method of indexing has one way to compare values, whatever their type. */
export function operatorClassOf(method: AccessMethod): number {
  return ACCESS_METHODS[method] + 10;
}

export const DEFAULT_COLLATION = 100;
export const PG_CLASS = 1259;

export const CLASS_OIDS: ReadonlyMap<string, number> = new Map([
  ['pg_type', 1247],
  ['pg_attribute', 1249],
  ['pg_proc', 1255],
  ['pg_class', PG_CLASS],
  ['pg_database', 1262],
  ['pg_constraint', 2606],
  ['pg_namespace', 2615],
]);
