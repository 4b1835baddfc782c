import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { connectDuckDb } from './duckdb.js';
import { cached, DATA_FOLDER } from './folders.js';

export interface Table {
  readonly name: string;
  /** The parenthesised column list, in types that both Bitloom and DuckDB know. */
  readonly definition: string;
  /** The path of the table's rows, as .tbl, CSV with a header, or Parquet. The first call makes the file. */
  readonly file: () => Promise<string>;
  /** For a synthetic table, the DuckDB query that computes its rows. */
  readonly query?: () => string;
}

export interface Dataset {
  /** Names its folder of cached files, so it must change whenever the rows do. */
  readonly name: string;
  readonly tables: readonly Table[];
  /** Statements that each engine runs once the tables are loaded and indexed. */
  readonly changes?: readonly string[];
}

/** Columns, by table. In Bitloom each gets a bitmap index, unless it asks for a Bloom filter or an index of words. */
export type Indexes = Readonly<
  Record<string, readonly (string | { readonly bloom: string } | { readonly words: string })[]>
>;

export function eachIndex(indexes: Indexes): { table: string; column: string; method: string }[] {
  return Object.entries(indexes).flatMap(([table, columns]) =>
    columns.map((column) => {
      if (typeof column === 'string') return { table, column, method: 'BITMAP' };
      if ('bloom' in column) return { table, column: column.bloom, method: 'BLOOM' };
      return { table, column: column.words, method: 'INVERTED PROPERTIES ("parser" = "unicode")' };
    }),
  );
}

export function fingerprint(content: unknown): string {
  return createHash('sha256').update(JSON.stringify(content)).digest('hex').slice(0, 8);
}

export interface SyntheticTable {
  readonly rows: number;
  /** By column: its type, and a DuckDB expression of the row number `i`. */
  readonly columns: Readonly<Record<string, readonly [type: string, expression: string]>>;
  /** Keeps the rows as Parquet, for types that the engines spell differently in CSV. */
  readonly parquet?: boolean;
}

/** An expression for a number in [0, 1) that depends only on the row number and `stream`. */
export function uniform(stream: string): string {
  return `((hash(hash(i) // 2 + hash('${stream}') // 2) >> 11) / 2 ** 53)`;
}

/** An expression for a whole number in [0, count), all equally likely. */
export function below(count: number, stream: string): string {
  return `floor(${uniform(stream)} * ${count})::BIGINT`;
}

/** An expression for a whole number in [0, count), where k is about as likely as 1 / (k + 1): Zipf's law. */
export function zipf(count: number, stream: string): string {
  return `(floor(${count + 1} ** ${uniform(stream)})::BIGINT - 1)`;
}

/** Larger tables are kept as Parquet, since their CSV would take tens of gigabytes. */
const MOST_CSV_VALUES = 1e9;

/** Tables whose rows DuckDB computes. Every engine then loads the same files. */
export function syntheticDataset(title: string, tables: Readonly<Record<string, SyntheticTable>>): Dataset {
  const name = `${title}-${fingerprint(tables)}`;
  return {
    name,
    tables: Object.entries(tables).map(([table, { rows, columns, parquet }]) => {
      const entries = Object.entries(columns);
      const values = entries.map(([column, [type, expression]]) => `(${expression})::${type} AS ${column}`);
      const query = (): string => `SELECT ${values.join(', ')} FROM range(${rows}) AS numbers (i)`;
      const write = async (path: string): Promise<void> => {
        const duckdb = await connectDuckDb(':memory:');
        await duckdb.run(`COPY (${query()}) TO '${path}'`);
        duckdb.close();
      };
      const extension = parquet || rows * entries.length > MOST_CSV_VALUES ? 'parquet' : 'csv';
      return {
        name: table,
        definition: `(${entries.map(([column, [type]]) => `${column} ${type}`).join(', ')})`,
        query,
        file: () => cached(join(DATA_FOLDER, name, `${table}.${extension}`), write),
      };
    }),
  };
}
