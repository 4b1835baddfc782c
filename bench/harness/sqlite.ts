import { requirePeer } from './peers.js';

/** The part of `better-sqlite3` that is used here. Its own types are there only once it is installed. */
export interface Sqlite {
  exec(sql: string): void;
  prepare(sql: string): { all(): object[]; run(...values: unknown[]): void };
  close(): void;
}

/** The whole file is mapped, and temporary tables stay in memory. */
export function openSqlite(path: string): Sqlite {
  const Database = requirePeer('better-sqlite3') as new (path: string) => Sqlite;
  const sqlite = new Database(path);
  sqlite.exec('PRAGMA mmap_size = 17179869184; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -1000000');
  return sqlite;
}
