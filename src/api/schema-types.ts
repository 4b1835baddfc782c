// What the compiler makes of a schema such as `bitloom types` prints. Nothing here exists at run time.
// `T` is always one table of it: its columns by name, where `?` marks those that have a default.

import type { RecordBatch, Table } from 'apache-arrow';
import type { JsonValue } from '../core/json/objects.js';
import type { FacetListing } from '../query/statements/search.js';
import type { Row } from './results/row-objects.js';
import type { Bucket, Facet, FacetColumn } from './search/facets.js';
import type { Condition, Filter, FilterValue } from './search/filter.js';
import type { LocalText, TypedValue } from './values/typed-value.js';

// biome-ignore lint/suspicious/noExplicitAny: only `any` lets a typed database pass where an untyped one is wanted.
export type Untyped = any;

type IfUntyped<T, Then, Else> = string extends keyof T ? Then : Else;

/** The SQL types that a JavaScript type alone would not tell from others, with what each takes as a value. */
interface SqlInputs {
  DECIMAL: string | number | bigint;
  DATE: string | Date | LocalText;
  TIMESTAMP: string | Date | LocalText;
  TIMESTAMPTZ: string | Date | LocalText;
  TIME: string;
  INTERVAL: string;
  UUID: string;
  JSON: NonNullable<JsonValue> | object;
}

declare const SQL_TYPE: unique symbol;
declare const IS_VIEW: unique symbol;

/** In a schema, a column of this SQL type. `rows` has its values as strings, or for JSON as parsed. */
export interface Sql<Name extends keyof SqlInputs> {
  readonly [SQL_TYPE]: Name;
}

/** In a schema, a table that can only be read. */
export type View<T> = T & { readonly [IS_VIEW]: true };

export type TableName<S> = keyof S & string;
export type WritableName<S> = IfUntyped<
  S,
  string,
  { [Name in keyof S]: S[Name] extends View<unknown> ? never : Name }[keyof S]
> &
  TableName<S>;

export type ColumnName<T> = IfUntyped<T, string, keyof T & string>;
type TypeOf<T, Name extends keyof T> = Exclude<T[Name], undefined>;

type Path<T> = {
  [Name in keyof T & string]: NonNullable<T[Name]> extends Sql<'JSON'> ? `${Name}.${string}` : never;
}[keyof T & string];

/** A column's name, or a path in a JSON column. */
export type Key<T> = IfUntyped<T, string, (keyof T & string) | Path<T>>;

type Output<Type> =
  Type extends Sql<infer Name>
    ? Name extends 'JSON'
      ? JsonValue
      : string
    : Type extends readonly (infer Element)[]
      ? Output<Element>[]
      : Type;

type Input<Type> =
  Type extends Sql<infer Name>
    ? SqlInputs[Name]
    : Type extends readonly (infer Element)[]
      ? readonly (Input<Element> | TypedValue)[]
      : Type extends number | bigint
        ? number | bigint
        : Type;

/** Every object seems to have a `constructor` and the like, so an optional key of such a name must admit that one. */
type Inherited<Name> = Name extends keyof typeof Object.prototype ? (typeof Object.prototype)[Name] : never;

/** A row as `rows` gives it. `Otherwise` is for a table that has no type. */
export type RowOf<T, Columns = keyof T, Otherwise = Row> = IfUntyped<
  T,
  Otherwise,
  { [Name in Columns & keyof T & string]: Output<TypeOf<T, Name>> }
>;

type RequiredName<T> = {
  [Name in keyof T & string]: Extract<T[Name], null | undefined> extends never ? Name : never;
}[keyof T & string];

type InsertKeys<T> = Record<RequiredName<T>, unknown> & Partial<Record<keyof T & string, unknown>>;

/** A row as `insert` takes it. A column may be left out if it takes NULL or has a default. */
export type NewRow<T> = {
  readonly [Name in keyof InsertKeys<T>]: Input<TypeOf<T, Name & keyof T>> | TypedValue | Inherited<Name>;
};

/** Objects keyed by column name, one or an array of them, or Arrow data. A column left out takes its default. */
export type InsertRows<T = Untyped> = IfUntyped<T, object, NewRow<T> | readonly NewRow<T>[]> | Table | RecordBatch;

type Operand<Type> = (Type extends Sql<'JSON'> ? NonNullable<FilterValue> : Input<Type>) | TypedValue;

type Comparisons<Value> = Pick<Condition<Value>, 'eq' | 'ne' | 'lt' | 'lte' | 'gt' | 'gte' | 'in' | 'notIn' | 'isNull'>;
type TextCondition<Value> = Omit<Condition<Value>, 'has' | 'hasAll' | 'hasAny' | 'anyOf' | 'noneOf'>;
type ArrayCondition<Element> = Comparisons<TypedValue> & Pick<Condition<Element>, 'has' | 'hasAll' | 'hasAny'>;

type ScalarCondition<Type, Value> = [Type] extends [string]
  ? TextCondition<Value>
  : [Type] extends [Sql<'JSON'>]
    ? Comparisons<Value> & Pick<Condition<Value>, 'hasAll'>
    : Comparisons<Value>;

/** The brackets keep a union, such as `boolean`, in one piece. */
type ColumnFilter<Type, Value = Operand<Type> | null> = [Type] extends [readonly (infer Element)[]]
  ? null | TypedValue | WithAlternatives<ArrayCondition<Operand<Element>>, null>
  : Value | readonly Value[] | WithAlternatives<ScalarCondition<Type, Value>, Value>;

type WithAlternatives<Tests, Value> = Tests & { readonly [List in 'anyOf' | 'noneOf']?: readonly (Value | Tests)[] };

interface Connectives<T> {
  readonly $and?: readonly TableFilter<T>[];
  readonly $or?: readonly TableFilter<T>[];
  readonly $not?: TableFilter<T>;
}

type TableFilter<T> = Connectives<T> & {
  readonly [Name in Exclude<keyof T & string, keyof Connectives<T>>]?:
    | ColumnFilter<NonNullable<T[Name]>>
    | Inherited<Name>;
} & { readonly [Name in Path<T>]?: FilterValue | readonly FilterValue[] | Condition };

/** A filter that has only the table's columns, each with the operators and values that suit it. */
export type FilterOf<T> = IfUntyped<T, Filter, TableFilter<T>>;

/** Values by a column's name or a path. */
export type ByKey<T, Value> = IfUntyped<
  T,
  Readonly<Record<string, Value>>,
  { readonly [Name in Key<T>]?: Value | Inherited<Name> }
>;

interface Bucketed<Name, Boundary> extends FacetListing {
  readonly column: Name;
  readonly buckets?: readonly Boundary[];
}

type BucketedColumn<T> = { [Name in keyof T & string]: Bucketed<Name, Operand<NonNullable<T[Name]>>> }[keyof T &
  string];

export type FacetColumnOf<T> = IfUntyped<
  T,
  FacetColumn,
  Key<T> | BucketedColumn<T> | Bucketed<Path<T>, NonNullable<FilterValue>>
>;

/**
 * The default when no facets are inferred. An untyped call that names its row type infers nothing, so it may ask for
 * any.
 */
export type NoFacets<T> = FacetColumnOf<T> & IfUntyped<T, unknown, never>;

type FacetName<Request> = Request extends { readonly column: infer Name } ? Name : Request;
type ElementOf<Type> = Type extends readonly (infer Element)[] ? Element : Type;
type JsonScalar = Exclude<JsonValue, JsonValue[] | Record<string, JsonValue>>;
type Widened<Value> = Value extends number
  ? number
  : Value extends string
    ? string
    : Value extends bigint
      ? bigint
      : Value;

type CountedValue<T, Name> = Name extends keyof T ? Output<ElementOf<TypeOf<T, Name>>> : JsonScalar;

type FacetValue<T, Request, Value = CountedValue<T, FacetName<Request>>> = Request extends {
  readonly buckets: readonly (infer Boundary)[];
}
  ? Bucket<Widened<Boundary>> | Extract<Value, null>
  : Request extends string | { readonly column: unknown; readonly buckets?: undefined }
    ? Value
    : Bucket | Value;

/** The entries of each facet that was asked for. */
export type FacetsOf<T, Requests> = IfUntyped<
  T,
  Record<string, Facet[]>,
  { [Request in Requests as FacetName<Request> & string]: Facet<FacetValue<T, Request>>[] }
>;
