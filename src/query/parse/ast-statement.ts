import type {
  Expression,
  FromItem,
  Located,
  Name,
  Node,
  QualifiedName,
  QueryExpression,
  RowConstructor,
  SelectItem,
  Subquery,
  TypeName,
} from './ast-query.js';

/** A setting, a table property, or an option of COPY or EXPLAIN. */
export interface Option extends Located {
  /** In lower case. */
  readonly name: string;
  /** Unquoted, and spelled as written; a list is joined by ', '. A bare option, such as HEADER, has 'true'. */
  readonly value: string;
}

export interface DefaultSpec {
  /** A double-quoted default arrives as a string literal. */
  readonly expression: Expression;
  readonly text: string;
}

export interface IdentitySpec extends Located {
  readonly kind: 'serial' | 'always' | 'by default' | 'auto_increment';
  readonly start?: bigint;
  readonly increment?: bigint;
  readonly min?: bigint;
  readonly max?: bigint;
  /** From SEQUENCE NAME. */
  readonly name?: string;
}

export interface ColumnDeclaration extends Name {
  readonly type: TypeName;
  readonly notNull: boolean;
  readonly default?: DefaultSpec;
  /** SERIAL arrives as an integer type and an identity. */
  readonly identity?: IdentitySpec;
  readonly comment?: string;
  readonly aggregation?: 'sum' | 'min' | 'max' | 'replace' | 'replace_if_not_null';
}

/** ASC, DESC and INCLUDE need no storage, so only the names that INCLUDE lists are kept. */
export interface IndexDeclaration extends Located {
  readonly name?: string;
  /** The parser refuses an index on several columns. */
  readonly column: Name;
  readonly include: readonly Name[];
  /** The word after USING, in lower case. */
  readonly method?: Name;
  readonly properties: readonly Option[];
  readonly comment?: string;
}

export interface TableKey extends Located {
  readonly model: 'duplicate' | 'unique' | 'aggregate' | 'primary';
  /** From CONSTRAINT. */
  readonly name?: string;
  readonly columns: readonly Name[];
}

/** ENGINE = OLAP and DISTRIBUTED BY change no result and are not kept. */
export interface TableOptions {
  /** From the clause after the columns, or from PRIMARY KEY among them. */
  readonly key?: TableKey;
  readonly comment?: string;
  readonly properties: readonly Option[];
}

interface NewTable extends TableOptions {
  /** With TEMPORARY, its schema is `TEMPORARY_SCHEMA`. */
  readonly table: QualifiedName;
  readonly ifNotExists: boolean;
  readonly orReplace: boolean;
}

export interface CreateTable extends Node<'createTable'>, NewTable {
  readonly columns: readonly ColumnDeclaration[];
  readonly indexes: readonly IndexDeclaration[];
}

export interface CreateTableAs extends Node<'createTableAs'>, NewTable {
  readonly columnNames?: readonly Name[];
  readonly query: QueryExpression;
  /** False for WITH NO DATA. */
  readonly withData: boolean;
}

export interface CreateView extends Node<'createView'> {
  readonly view: QualifiedName;
  readonly orReplace: boolean;
  readonly ifNotExists: boolean;
  readonly columnNames?: readonly Name[];
  readonly query: QueryExpression;
  readonly queryText: string;
}

export interface CreateIndex extends Node<'createIndex'> {
  readonly table: QualifiedName;
  readonly ifNotExists: boolean;
  readonly index: IndexDeclaration;
}

export interface Drop extends Node<'dropTable' | 'dropView'> {
  readonly names: readonly QualifiedName[];
  readonly ifExists: boolean;
  readonly cascade: boolean;
}

export interface DropIndex extends Node<'dropIndex'> {
  readonly index: QualifiedName;
  /** PostgreSQL's spelling names no table. */
  readonly table?: QualifiedName;
  readonly ifExists: boolean;
}

export interface CreateSchema extends Node<'createSchema'> {
  readonly schema: Name;
  readonly ifNotExists: boolean;
}

export interface DropSchema extends Node<'dropSchema'> {
  readonly schemas: readonly Name[];
  readonly ifExists: boolean;
  readonly cascade: boolean;
}

export interface RenameSchema extends Node<'renameSchema'> {
  readonly schema: Name;
  readonly to: Name;
}

export type ConstraintAction =
  /** With no `default`, DROP DEFAULT. */
  | (Node<'setDefault'> & { readonly column: Name; readonly default?: DefaultSpec })
  | (Node<'setNullable'> & { readonly column: Name; readonly nullable: boolean })
  | (Node<'restart'> & { readonly column: Name; readonly next?: bigint })
  | (Node<'addIdentity'> & { readonly column: Name; readonly identity: IdentitySpec })
  | (Node<'setGenerated'> & { readonly column: Name; readonly generation: 'always' | 'by default' })
  | (Node<'dropIdentity'> & { readonly column: Name; readonly ifExists: boolean })
  | (Node<'addPrimaryKey'> & { readonly key: TableKey })
  | (Node<'dropConstraint'> & { readonly constraint: Name; readonly ifExists: boolean });

export type AlterAction =
  | ConstraintAction
  | (Node<'addIndex'> & { readonly index: IndexDeclaration; readonly ifNotExists: boolean })
  | (Node<'dropIndex'> & { readonly index: Name; readonly ifExists: boolean })
  /** `place` is FIRST, or the column named by AFTER. */
  | (Node<'addColumn'> & {
      readonly column: ColumnDeclaration;
      readonly ifNotExists: boolean;
      readonly place?: 'first' | Name;
    })
  | (Node<'dropColumn'> & { readonly column: Name; readonly ifExists: boolean })
  | (Node<'renameColumn'> & { readonly column: Name; readonly to: Name })
  /** PostgreSQL's ALTER COLUMN ... TYPE. */
  | (Node<'setColumnType'> & { readonly column: Name; readonly type: TypeName })
  /** Doris's MODIFY COLUMN, which restates the whole column. */
  | (Node<'modifyColumn'> & { readonly column: ColumnDeclaration })
  | (Node<'setSchema'> & { readonly to: Name })
  | (Node<'renameTable'> & { readonly to: Name })
  | (Node<'setProperties'> & { readonly properties: readonly Option[] });

/** COMMENT ON the table, or on one of its columns. Empty text removes the comment. */
export interface Comment extends Node<'comment'> {
  readonly table: QualifiedName;
  readonly column?: Name;
  readonly comment: string;
}

export interface AlterTable extends Node<'alterTable'> {
  readonly table: QualifiedName;
  readonly ifExists: boolean;
  readonly actions: readonly AlterAction[];
}

export interface QueryStatement extends Node<'query'> {
  /** FOR UPDATE or the like stands somewhere in it. */
  readonly locksRows?: boolean;
  readonly query: QueryExpression;
}

/** What INSERT, UPDATE and DELETE share. */
interface Change<Kind extends string> extends Node<Kind> {
  readonly table: QualifiedName;
  readonly alias?: Name;
  readonly returning?: readonly SelectItem[];
}

export interface Insert extends Change<'insert'> {
  readonly columns?: readonly Name[];
  /** DEFAULT VALUES is an empty `columns` and one empty row. */
  readonly source: QueryExpression;
  /** Whose values identity columns do not take: OVERRIDING SYSTEM VALUE or OVERRIDING USER VALUE. */
  readonly overriding?: 'system' | 'user';
  readonly onConflict?: OnConflict;
}

export interface OnConflict extends Located {
  /** The key, by its columns or by its name, if the clause names it. */
  readonly columns?: readonly Name[];
  readonly constraint?: Name;
  /** Absent for DO NOTHING. */
  readonly update?: { readonly assignments: readonly Assignment[]; readonly where?: Expression };
}

/** `a = 1` arrives as `(a) = ROW(1)`. */
export interface Assignment {
  readonly columns: readonly Name[];
  readonly source: RowConstructor | Subquery;
}

export interface Update extends Change<'update'> {
  readonly assignments: readonly Assignment[];
  readonly from?: FromItem;
  readonly where?: Expression;
}

export interface Delete extends Change<'delete'> {
  /** What follows USING. */
  readonly from?: FromItem;
  readonly where?: Expression;
}

/** The old option syntax (`WITH CSV HEADER DELIMITER AS ';'`) arrives as the new: format, header, delimiter. */
export interface CopyFrom extends Node<'copyFrom'> {
  readonly table: QualifiedName;
  readonly columns?: readonly Name[];
  /** Null for STDIN. */
  readonly file: string | null;
  readonly options: readonly Option[];
}

export interface CopyTo extends Node<'copyTo'> {
  /** `COPY t (a, b) TO` arrives as `SELECT a, b FROM t`. */
  readonly query: QueryExpression;
  /** Null for STDOUT. */
  readonly file: string | null;
  readonly options: readonly Option[];
}

export interface Explain extends Node<'explain'> {
  /** `EXPLAIN ANALYZE VERBOSE` arrives as the options analyze and verbose. */
  readonly options: readonly Option[];
  readonly statement: QueryStatement | Insert | Update | Delete;
}

/** `SET TIME ZONE` names 'timezone', `SET NAMES` 'client_encoding', `SET TRANSACTION` 'transaction_isolation'... */
export interface SetSetting extends Node<'set'> {
  /** In lower case. */
  readonly name: string;
  /** Null for DEFAULT, and for RESET. */
  readonly value: string | null;
  /** SET LOCAL: until the transaction ends. */
  readonly local: boolean;
}

export interface Begin extends Node<'begin'> {
  readonly readOnly: boolean;
  /** In lower case: 'read committed'. */
  readonly isolation?: string;
}

export interface ShowJobs extends Node<'showJobs'> {
  /** Doris's WHERE, ORDER BY and LIMIT, to be applied to the list of jobs. */
  readonly clauses: Pick<Extract<QueryExpression, { kind: 'select' }>, 'where' | 'orderBy' | 'limit' | 'offset'>;
}

export interface DeclareCursor extends Node<'declare'> {
  readonly name: string;
  readonly hold: boolean;
  readonly query: QueryExpression;
}

export interface FetchRows extends Node<'fetch' | 'move'> {
  readonly name: string;
  readonly direction: 'forward' | 'absolute' | 'relative';
  /** Infinite for ALL. */
  readonly count: number;
}

export interface PrepareNamed extends Node<'prepare'> {
  readonly name: string;
  readonly types: readonly TypeName[];
  readonly statement: StatementBody;
  readonly statementParameterCount: number;
}

export interface ExecuteNamed extends Node<'execute'> {
  readonly name: string;
  readonly args: readonly Expression[];
}

export interface SetCounter extends Node<'setCounter'> {
  /** Gives the table, the column, the value, and whether the value counts as used. */
  readonly query: QueryExpression;
  readonly alias: string;
}

export type StatementBody =
  | SetCounter
  | QueryStatement
  | Insert
  | Update
  | Delete
  | CopyFrom
  | CopyTo
  | Explain
  | CreateTable
  | CreateTableAs
  | CreateView
  | CreateIndex
  | Drop
  | DropIndex
  | CreateSchema
  | DropSchema
  | RenameSchema
  | AlterTable
  | Comment
  | SetSetting
  | Begin
  | ShowJobs
  | Node<'commit' | 'rollback' | 'showTables' | 'resetAll' | 'showAll' | 'deallocateAll' | 'discardAll'>
  | Node<'closeAll' | 'unlisten'>
  | DeclareCursor
  | FetchRows
  | PrepareNamed
  | ExecuteNamed
  | (Node<'close'> & { readonly name: string })
  | (Node<'deallocate' | 'savepoint' | 'release' | 'rollbackTo'> & { readonly name: string })
  /** In lower case. */
  | (Node<'showSetting'> & { readonly name: string })
  | (Node<'describeQuery'> & { readonly query: QueryExpression })
  | (Node<'showIndex' | 'showCreateTable' | 'describe'> & { readonly table: QualifiedName })
  /** With no ids, every unfinished job of the table. */
  | (Node<'cancelJobs'> & { readonly table: QualifiedName; readonly jobIds: readonly number[] })
  /** ANALYZE and VACUUM with no tables mean all of them. */
  | (Node<'analyze' | 'vacuum'> & { readonly tables: readonly QualifiedName[] })
  | (Node<'truncate'> & { readonly tables: readonly QualifiedName[]; readonly restartIdentity: boolean });

export type Statement = StatementBody & {
  /** The statement's own text, without the semicolon. */
  readonly text: string;
  /** The highest `$n`, or the number of `?`. */
  readonly parameterCount: number;
  /** Settings for this statement alone, from `Set(name value)` in a hint comment. */
  readonly hints: readonly Option[];
};
