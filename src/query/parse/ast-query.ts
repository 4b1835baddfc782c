import type { Comparison } from '../../core/values/value-set.js';
import type { Reshaping } from './ast-reshaping.js';
import type { FileCall } from './queries/files.js';

export interface Located {
  /** Offset into the SQL text. Absent in trees that were built by a program. */
  readonly position?: number;
}

export interface Node<Kind extends string> extends Located {
  readonly kind: Kind;
}

/** Unquoted, and spelled as written. */
export interface Name extends Located {
  readonly name: string;
}

export interface QualifiedName extends Name {
  readonly schema?: string;
  /** From the API, where `name` may be 'schema.table'. */
  readonly mayHoldSchema?: true;
}

export interface TypeName extends Located {
  /** In lower case, with single spaces: 'double precision'. */
  readonly name: string;
  /** The numbers in parentheses. */
  readonly modifiers: readonly number[];
  /** `type[]` or `ARRAY<type>`. */
  readonly array?: boolean;
}

export interface NumberLiteral extends Node<'number'> {
  /** Kept as text so that no digit is lost. May start with a minus sign. */
  readonly text: string;
}

export interface StringLiteral extends Node<'string'> {
  readonly value: string;
}

export interface Parameter extends Node<'parameter'> {
  /** From 0. */
  readonly index: number;
}

/** A JavaScript value, typed as a parameter is. TRUE, FALSE, NULL and the values of filter objects are these. */
export interface ValueLiteral extends Node<'value'> {
  readonly value: unknown;
}

export interface ColumnReference extends Node<'column'> {
  readonly name: string;
  readonly table?: QualifiedName;
  /** Whether it is one name in quotes, which those used to other dialects write for a string. */
  readonly quoted?: boolean;
}

/** A whole chain of ANDs, or of ORs. With no terms, AND is true and OR is false. */
export interface Junction extends Node<'and' | 'or'> {
  readonly terms: readonly Expression[];
}

/** Every negated form (NOT IN, IS NOT NULL, NOT LIKE...) is 'not' around the plain one. */
export interface Unary extends Node<'not' | 'negate' | 'isNull'> {
  readonly operand: Expression;
}

export interface Compare extends Node<'compare'> {
  readonly operator: Comparison | 'not distinct';
  readonly left: Expression;
  readonly right: Expression;
}

export interface Arithmetic extends Node<'arithmetic'> {
  readonly operator: '+' | '-' | '*' | '/' | '%';
  readonly left: Expression;
  readonly right: Expression;
}

/** A whole chain of `||`. */
export interface Concatenation extends Node<'concatenate'> {
  readonly terms: readonly Expression[];
}

export interface Between extends Node<'between'> {
  readonly operand: Expression;
  readonly low: Expression;
  readonly high: Expression;
}

/** `operand <operator> ANY (...)`, or ALL. IN is `= ANY`. */
export interface Quantified extends Node<'any' | 'all'> {
  readonly operator: Comparison;
  readonly operand: Expression;
  /** A list, a subquery, or an array. */
  readonly candidates: Expression | IntegerList;
  /** Whether it was written with IN, whose list shares a type with the operand. An array has a type of its own. */
  readonly isIn?: boolean;
}

/** `ARRAY[...]`, or the list after IN. */
export interface List extends Node<'list'> {
  readonly items: readonly Expression[];
}

/** A long list after IN of nothing but whole numbers. Reading it from its text spares several objects for each. */
export interface IntegerList extends Node<'integers'> {
  /** The numbers, with commas and perhaps spaces between them. */
  readonly text: string;
  readonly count: number;
}

/** `(a, b)`. */
export interface RowConstructor extends Node<'row'> {
  readonly items: readonly Expression[];
}

export interface Like extends Node<'like'> {
  readonly operand: Expression;
  readonly pattern: Expression;
  readonly ignoreCase: boolean;
  readonly escape?: Expression;
}

export interface Case extends Node<'case'> {
  readonly operand?: Expression;
  readonly branches: readonly { readonly when: Expression; readonly result: Expression }[];
  readonly otherwise?: Expression;
}

/** Also `x::type` and `DATE '...'`. */
export interface Cast extends Node<'cast'> {
  readonly operand: Expression;
  readonly type: TypeName;
  /** TRY_CAST. */
  readonly orNull?: boolean;
}

/** `INTERVAL '3' MONTH`, `INTERVAL '1 day 2 hours'`, `INTERVAL n DAY`. */
export interface Interval extends Node<'interval'> {
  readonly amount: Expression;
  /** In lower case. */
  readonly unit?: string;
}

/** Keyword forms arrive as plain calls: `extract(year FROM d)` is `extract('year', d)`. */
export interface Call extends Node<'call'> {
  /** In lower case. */
  readonly name: string;
  /** None for `count(*)`. */
  readonly args: readonly Expression[];
  readonly star?: boolean;
  readonly distinct?: boolean;
  readonly filter?: Expression;
  /** Inside the parentheses of an aggregate. */
  readonly orderBy?: readonly OrderItem[];
  readonly nulls?: 'ignore' | 'respect';
  readonly over?: WindowSpec;
}

export interface WindowSpec {
  /** The named window that this one is, or adds to. */
  readonly base?: Name;
  readonly partitionBy: readonly Expression[];
  readonly orderBy: readonly OrderItem[];
  readonly frame?: FrameSpec;
}

export interface NamedWindow extends Name {
  readonly window: WindowSpec;
}

export interface FrameSpec extends Located {
  readonly unit: 'rows' | 'range' | 'groups';
  readonly start: FrameBound;
  readonly end: FrameBound;
}

export interface FrameBound {
  /** PRECEDING, CURRENT ROW or FOLLOWING. */
  readonly side: -1 | 0 | 1;
  /** Absent for UNBOUNDED and CURRENT ROW. */
  readonly offset?: Expression;
}

/** `array[index]`. */
export interface Subscript extends Node<'subscript'> {
  readonly operand: Expression;
  /** A slice may leave out either end. */
  readonly index: Expression | undefined;
  readonly slice?: { readonly last: Expression | undefined };
}

/** `(record).name`. */
export interface FieldSelection extends Node<'field'> {
  readonly operand: Expression;
  readonly name: string;
}

/** 'array' is `ARRAY(query)`. */
export interface Subquery extends Node<'subquery' | 'exists' | 'array'> {
  readonly query: QueryExpression;
}

export type Expression =
  | NumberLiteral
  | StringLiteral
  | Parameter
  | ValueLiteral
  | ColumnReference
  | Junction
  | Unary
  | Compare
  | Arithmetic
  | Concatenation
  | Between
  | Quantified
  | List
  | RowConstructor
  | Like
  | Case
  | Cast
  | Interval
  | Call
  | Subscript
  | FieldSelection
  | Subquery
  /** The keyword DEFAULT, in INSERT and UPDATE. */
  | Node<'default'>;

export interface Alias extends Name {
  readonly columns?: readonly Name[];
}

export interface TableReference extends Node<'table'> {
  readonly table: QualifiedName;
  /** Gives a stored table one more column, of its rows' ids. SQL cannot ask for it. */
  readonly rowIdName?: string;
  readonly alias?: Alias;
}

export interface DerivedTable extends Node<'derived'> {
  /** Whether it may read the items of FROM before it. */
  readonly lateral?: boolean;
  readonly query: QueryExpression;
  readonly alias?: Alias;
}

export interface TableFunction extends Node<'function'> {
  readonly call: Call;
  readonly withOrdinality: boolean;
  readonly alias?: Alias;
}

/** A comma, and CROSS JOIN, are an inner join with no condition. */
export interface JoinedTables extends Node<'join'> {
  readonly type: 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti';
  readonly left: FromItem;
  readonly right: FromItem;
  readonly on?: Expression;
  readonly using?: readonly Name[] | 'natural';
}

/** A path in quotes, or a call such as `read_csv(...)`. */
export interface FileReference extends Node<'files'>, FileCall, Name {
  readonly alias?: Alias;
}

export type FromItem = TableReference | DerivedTable | TableFunction | FileReference | JoinedTables | Reshaping;

export interface Star extends Node<'star'> {
  readonly table?: QualifiedName;
  readonly exclude?: readonly ColumnReference[];
  readonly replace?: readonly Replacement[];
  /** The offset at which its EXCLUDE and REPLACE end, if it has either. */
  readonly end?: number;
}

/** `expression AS column`, in `* REPLACE (...)`. */
export interface Replacement {
  readonly expression: Expression;
  readonly column: Name;
  /** The offsets between which the expression is written. */
  readonly span: readonly [start: number, end: number];
}

/** An item's position is that of its alias, since only the text after the alias may refer to it. */
export interface SelectItem extends Located {
  readonly expression: Expression | Star;
  readonly alias?: string;
}

export interface OrderItem {
  readonly expression: Expression;
  readonly descending: boolean;
  /** Absent when not stated. */
  readonly nullsFirst?: boolean;
}

/** By every output, from the left. */
export interface OrderByAll extends Node<'all'>, Omit<OrderItem, 'expression'> {}

export interface CommonTable extends Alias {
  /** Whether it follows WITH RECURSIVE, and so may read itself. */
  readonly recursive?: boolean;
  readonly query: QueryExpression;
}

/** What may surround any kind of query. */
export interface QueryClauses {
  readonly with?: readonly CommonTable[];
  readonly orderBy?: readonly OrderItem[] | OrderByAll;
  readonly limit?: Expression;
  readonly offset?: Expression;
}

/** What ROLLUP, CUBE and GROUPING SETS spell out to. */
export interface GroupingSetList {
  /** Each lists places in `groupBy`. */
  readonly sets: readonly (readonly number[])[];
  /** GROUP BY DISTINCT: a set that is repeated counts once. */
  readonly distinct: boolean;
}

export interface Select extends Node<'select'>, QueryClauses {
  readonly distinct?: boolean;
  /** In place of `distinct`. */
  readonly distinctOn?: readonly Expression[];
  readonly items: readonly SelectItem[];
  readonly from?: FromItem;
  readonly where?: Expression;
  readonly groupBy?: readonly Expression[] | 'all';
  readonly groupingSets?: GroupingSetList;
  readonly having?: Expression;
  readonly windows?: readonly NamedWindow[];
  readonly qualify?: Expression;
}

export interface ValuesList extends Node<'values'>, QueryClauses {
  readonly rows: readonly (readonly Expression[])[];
}

/** A whole chain of one operator, applied from the left. */
export interface SetOperation extends Node<'setOperation'>, QueryClauses {
  readonly operator: 'union' | 'intersect' | 'except';
  readonly all: boolean;
  readonly operands: readonly QueryExpression[];
}

/** A query in parentheses that has clauses both inside and outside them. */
export interface NestedQuery extends Node<'nested'>, QueryClauses {
  readonly query: QueryExpression;
}

export type QueryExpression = Select | ValuesList | SetOperation | NestedQuery;
