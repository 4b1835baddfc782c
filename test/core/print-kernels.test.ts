import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { printKernel } from '../../src/core/wasm/print.js';
import { i32x4 } from '../../src/core/wasm/simd.js';
import { declare, emit, finish, store, when, writeBody } from '../../src/core/wasm/statements.js';
import { load } from '../../src/core/wasm/values.js';

test('a kernel is printed with its blocks, constants and offsets', () => {
  const body = writeBody(() => {
    const at = declare('i32');
    when(
      load.i64(at, 200).ltS(-300),
      () => store.f64(at, 1.5),
      () => finish(i32x4.lane(i32x4.splat(at), 2)),
    );
    emit(`${at.code}\x0b`);
  });
  expect(
    printKernel({ name: 'sample', parameters: ['i32'], result: 'i32' }, body),
  ).toBe(`(func $sample (param i32) (result i32)
  local.get 0
  load.i64 offset=200
  i64.const -300
  i64.ltS
  if
    local.get 0
    f64.const 1.5
    store.f64
  else
    local.get 0
    i32x4.splat
    i32x4.extract_lane 2
    return
  end
  local.get 0
)`);
});

test('NODE_DEBUG prints every kernel of a query whole, and nothing is printed without it', () => {
  const script = `
    import { mkdtempSync, rmSync } from 'node:fs';
    import { tmpdir } from 'node:os';
    import { open } from '${new URL('../../dist/index.js', import.meta.url)}';
    const directory = mkdtempSync(tmpdir() + '/kernels-');
    const db = await open(directory + '/db');
    await db.query("CREATE TABLE t (n INT, s TEXT)");
    await db.query("INSERT INTO t VALUES (1, 'ab'), (2, 'cd'), (3, 'ab')");
    await db.query("SELECT s, sum(n * 2) FROM t WHERE n > length(s) - 1 AND s LIKE '%b%' GROUP BY s ORDER BY 2");
    await db.close();
    rmSync(directory, { recursive: true });`;
  const printed = (NODE_DEBUG) =>
    spawnSync(process.execPath, ['--input-type=module', '-e', script], {
      env: { ...process.env, NODE_DEBUG },
      encoding: 'utf8',
    }).stderr;
  const text = printed('bitloom-kernels');
  expect(text).toContain('(func $filterRows');
  expect(text).not.toContain('unknown');
  expect(text.match(/^\)$/gm)).toHaveLength(text.match(/^\(func /gm).length);
  expect(printed('')).toBe('');
});
