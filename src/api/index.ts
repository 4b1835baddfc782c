export { BitloomError, type ErrorCode } from '../core/errors.js';
export { JsonNumber, type JsonValue } from '../core/json/objects.js';
export {
  DATE_SYSTEMS,
  INPUT_FORMATS,
  type InputFormat,
  PERCENT_READINGS,
  TOTALS_ACTIONS,
} from '../formats/read-options.js';
export { OUTPUT_FORMATS, type OutputFormat, type WriteOptions } from '../formats/write-options.js';
export type { FunctionInfo } from '../query/bind/scalar/functions.js';
export type { QueryStats } from '../query/exec/execute.js';
export type { CallOptions } from '../query/statements/scope.js';
export type { LockRequest } from '../query/statements/session/advisory-locks.js';
export type { TransactionStatus } from '../query/statements/session/connection.js';
export type { Job, JobState } from '../table/catalog.js';
export { keyConstraintName } from '../table/catalog.js';
export type { LoadOptions, LoadProgress, LoadSource } from '../table/load/options.js';
export { PART_COLUMN_NAME, PART_COUNT } from '../table/read/parts.js';
export type { CheckReport, StepProgress, Watch } from '../table/store.js';
export type { Database } from './database.js';
export type { InsertOptions } from './insert/insert.js';
export type { ConflictAction } from './insert/on-conflict.js';
export type { Advice } from './inspect/advise.js';
export type { CatalogInfo, Contents, ViewInfo } from './inspect/catalog-info.js';
export type { ColumnInfo, IdentityInfo, IndexInfo, TableInfo, TableOutline } from './inspect/info.js';
export type { Bound, ColumnProfile, PathProfile, Profile } from './inspect/profile.js';
export type { VirtualFunction, VirtualRows, VirtualSchema, VirtualTable } from './inspect/virtual-tables.js';
export type { LoadResult } from './load.js';
export { type OpenOptions, open } from './open.js';
export type { Cursor } from './results/cursor.js';
export type { Column, Result } from './results/result.js';
export type { Row } from './results/row-objects.js';
export type { FilterOf, InsertRows, NewRow, RowOf, Sql, View } from './schema-types.js';
export type { Bucket, Facet, FacetColumn, FacetOptions, Facets } from './search/facets.js';
export type { Condition, Filter, FilterValue } from './search/filter.js';
export type { SearchOptions, SearchResult } from './search/search.js';
export type { Direction, Ordering, SelectOptions } from './search/select.js';
export type { ExportOptions, Session, SessionOptions } from './session.js';
export type { Directive, PreparedStatement, StatementDescription } from './statements/prepared.js';
export { isComplete, type ScriptStatement, splitStatements } from './statements/script.js';
export type { SessionFunction } from './statements/session-calls.js';
export type { RowValue } from './values/row-values.js';
export { type LocalText, localText, type TypedValue, typedValue } from './values/typed-value.js';
