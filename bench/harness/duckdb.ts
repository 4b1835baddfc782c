import { extname } from 'node:path';
import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';

export interface DuckDb {
  readonly instance: DuckDBInstance;
  readonly connection: DuckDBConnection;
  run(sql: string): Promise<undefined>;
  /** The result as JavaScript values. */
  rows(sql: string): Promise<object[]>;
  /** Appends a .tbl file, a CSV file with a header, or a Parquet file. */
  load(table: string, file: string): Promise<undefined>;
  close(): void;
}

const COPY_OPTIONS: Readonly<Record<string, string>> = {
  '.tbl': "DELIMITER '|', HEADER false",
  '.csv': 'HEADER',
  '.parquet': 'FORMAT parquet',
};

export async function connectDuckDb(path: string, { readOnly = false, memoryLimit = 0 } = {}): Promise<DuckDb> {
  const instance = await DuckDBInstance.create(path, {
    access_mode: readOnly ? 'READ_ONLY' : 'READ_WRITE',
    ...(memoryLimit > 0 && { memory_limit: `${memoryLimit}B` }),
  });
  const connection = await instance.connect();
  const run = async (sql: string): Promise<undefined> => void (await connection.run(sql));
  return {
    instance,
    connection,
    run,
    rows: async (sql) => (await connection.runAndReadAll(sql)).getRows(),
    load: (table, file) => run(`COPY ${table} FROM '${file}' (${COPY_OPTIONS[extname(file)]})`),
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}
