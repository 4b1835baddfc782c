import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { failure, lines, temporaryDatabase } from '../support/databases.js';

const TABLES = 'CREATE TABLE t (a INT, b INT, s TEXT, l INT[], d DATE); CREATE TABLE u (a INT)';

test("other engines' SQL is refused by name", async () => {
  const db = await temporaryDatabase(TABLES, { threads: 1 });
  const [, ...cases] = readFileSync(new URL('missing-features.txt', import.meta.url), 'utf8')
    .trim()
    .split('\n');
  for (const [sql, feature] of cases.map((line) => line.split(' ==> '))) {
    // After another statement, since some features are known by how theirs starts.
    const { code, message } = await failure(db.query(`SELECT 1; ${sql}`));
    expect
      .soft({ sql, code, message })
      .toEqual({ sql, code: 'unsupported', message: expect.stringContaining(feature) });
  }
});

test('a mistake is still a syntax error, and the words of missing features are still names', async () => {
  const db = await temporaryDatabase(TABLES, { threads: 1 });
  for (const sql of [
    'SELECT a,, b FROM t',
    'SELECT a AS FROM t',
    'SELECT a FROM t WHERE',
    'SELECT top FROM t t t',
    'CREATE TABEL n',
  ])
    expect((await failure(db.query(sql))).code, sql).toBe('syntax');
  expect(await lines(db, 'SELECT top div, 2 xor FROM (SELECT 1 AS top) partition')).toEqual(['1|2']);
});

test("what Doris's SHOW CREATE TABLE prints is taken", async () => {
  const db = await temporaryDatabase(`CREATE TABLE \`logs\` (
      \`id\` bigint NOT NULL COMMENT "key", \`at\` datetime(3) NULL, \`body\` varchar(*) NULL DEFAULT "",
      INDEX words (\`body\`) USING INVERTED PROPERTIES("parser" = "unicode", "lower_case" = "true", "support_phrase" = "true") COMMENT ''
    ) ENGINE=OLAP UNIQUE KEY(\`id\`) COMMENT 'OLAP' DISTRIBUTED BY HASH(\`id\`) BUCKETS AUTO
    PROPERTIES ("replication_allocation" = "tag.location.default: 1", "min_load_replica_num" = "-1",
      "is_being_synced" = "false", "storage_medium" = "hdd", "storage_format" = "V2", "binlog.enable" = "false",
      "row_store_page_size" = "16384", "time_series_compaction_goal_size_mbytes" = "1024", "file_cache_ttl_seconds" = "0");
    ALTER TABLE logs ADD COLUMN n INT DEFAULT "7" PROPERTIES ("timeout" = "3600");
    INSERT INTO logs (id, body) VALUES (1, 'old'), (1, 'Disk Full')`);
  expect(await lines(db, "SELECT id, n FROM logs WHERE body MATCH_PHRASE 'disk full'")).toEqual(['1|7']);
});
