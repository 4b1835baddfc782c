import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { open } from '../../src/api/index.js';
import { startServer } from './support.js';

test('only a read-only server says that it is a standby, whatever a client sets', async () => {
  const path = mkdtempSync(join(tmpdir(), 'bitloom-standby-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  for (const readOnly of [false, true]) {
    const db = await open(path, { readOnly, threads: 1 });
    onTestFinished(() => db.close());
    const client = await (await startServer(db)).connect();
    await expect(client.query('SET in_hot_standby = off')).rejects.toMatchObject({ code: '55P02' });
    await client.query('DISCARD ALL');
    const { rows } = await client.query(
      "SELECT pg_is_in_recovery() AS a, current_setting('transaction_read_only') AS b",
    );
    expect(rows).toEqual([{ a: readOnly, b: readOnly ? 'on' : 'off' }]);
  }
});
