import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { expect } from 'vitest';
import type { Result } from '../../src/api/index.js';

type TextRow = (string | null)[];

/** DuckDB in memory, set to give PostgreSQL's answers. */
export class Oracle {
  private readonly instance: DuckDBInstance;
  private readonly connection: DuckDBConnection;

  private constructor(instance: DuckDBInstance, connection: DuckDBConnection) {
    this.instance = instance;
    this.connection = connection;
  }

  static async open(): Promise<Oracle> {
    const instance = await DuckDBInstance.create(':memory:', { threads: '1', autoinstall_known_extensions: 'false' });
    const oracle = new Oracle(instance, await instance.connect());
    await oracle.run("SET integer_division = true; SET default_null_order = 'nulls_last_on_asc_first_on_desc'");
    return oracle;
  }

  /** Takes Bitloom's type names. */
  async run(sql: string): Promise<void> {
    await this.connection.run(inDuckDbDialect(sql));
  }

  async rows(sql: string): Promise<TextRow[]> {
    const reader = await this.connection.runAndReadAll(inDuckDbDialect(sql));
    return reader.getRows().map((row) => row.map((value) => (value === null ? null : String(value))));
  }

  close(): void {
    this.connection.closeSync();
    this.instance.closeSync();
  }
}

function inDuckDbDialect(sql: string): string {
  return sql.replace(/\bLARGEINT\b/g, 'HUGEINT');
}

const TOLERANCES: Record<string, number> = { DOUBLE: 1e-9, REAL: 1e-6 };

/** Floats must be near and all else equal. Unless `ordered`, rows may come in any order. */
export function expectSameRows(result: Result, expected: TextRow[], context: string, ordered = false): void {
  const tolerances = result.columns.map(({ type }) => TOLERANCES[type]);
  const sortKey = (row: TextRow) =>
    JSON.stringify([
      row.filter((_, at) => !tolerances[at]),
      row.map((value, at) => tolerances[at] && value && String(Math.fround(Number(value)))),
      // Rounding makes huge values tie with infinity.
      row,
    ]);
  const sorted = (rows: TextRow[]) =>
    rows
      .map((row) => ({ row, key: sortKey(row) }))
      .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key))
      .map(({ row }) => row);
  const firstDiffering = (actual: TextRow[], wanted: TextRow[]) =>
    actual.findIndex(
      (row, at) => !row.every((value, column) => agrees(value, wanted[at]?.[column], tolerances[column])),
    );
  let [actual, wanted] = [result.textRows(), expected];
  let differing = firstDiffering(actual, wanted);
  // Rows often come in the same order anyway, which spares sorting them.
  if (differing >= 0 && !ordered) {
    [actual, wanted] = [sorted(actual), sorted(wanted)];
    differing = firstDiffering(actual, wanted);
  }
  if (differing >= 0) expect(actual[differing], `row ${differing} of ${context}`).toEqual(wanted[differing]);
  expect(actual.length, `the row count of ${context}`).toBe(wanted.length);
}

function agrees(actual: string | null, wanted: string | null | undefined, tolerance: number | undefined): boolean {
  if (actual === wanted || !tolerance || !actual || !wanted) return actual === wanted;
  return Math.abs(Number(actual) - Number(wanted)) <= tolerance * Math.max(1, Math.abs(Number(wanted)));
}
