import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { failure, lines, sandbox } from '../support/databases.js';

const PACKAGE = new URL('../../dist/index.js', import.meta.url).href;

/** Runs a script in a process of its own, with `db` open. Each line that it prints is added to `output`. */
function startProcess(path: string, options: object, body: string) {
  const script = `import { open } from '${PACKAGE}';
    const db = await open(${JSON.stringify(path)}, ${JSON.stringify(options)}); ${body}`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script], { stdio: ['pipe', 'pipe', 'inherit'] });
  const output: string[] = [];
  const reader = createInterface(child.stdout).on('line', (line) => output.push(line));
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, output, started: once(reader, 'line') };
}

async function kill(child: ChildProcess) {
  expect(child.exitCode).toBeNull();
  child.kill('SIGKILL');
  await once(child, 'close');
}

const SCHEMA = `
  CREATE TABLE accounts (id INT, round INT, INDEX by_round (round) USING BITMAP) UNIQUE KEY (id);
  CREATE TABLE rounds (round INT)`;

/** Round r stamps every account with r and logs r, in one transaction, and deletes the log entry of round r - 3. */
const WRITER = `
  const { rows } = await db.query('SELECT coalesce(max(round), 0) AS round FROM rounds');
  for (let round = rows[0].round + 1; ; round++) {
    await db.transaction(async (tx) => {
      await tx.insert('accounts', Array.from({ length: round % 4 ? 20 : 150 }, (_, id) => ({ id, round })));
      await tx.insert('rounds', { round });
      await tx.query('DELETE FROM rounds WHERE round = $1', [round - 3]);
    });
    console.log(round);
    if (round % 5 === 0) await db.query(round % 10 ? 'CREATE INDEX IF NOT EXISTS i ON accounts (id)' : 'DROP INDEX IF EXISTS i ON accounts');
    if (round % 7 === 0) await db.query('VACUUM');
  }`;

const STATE = `SELECT (SELECT max(round) FROM rounds), (SELECT count(*) FROM rounds), min(round), max(round), count(*)
  FROM accounts WHERE id < 20`;

function expectWholeRound([state]: string[]): number {
  const round = Number.parseInt(state, 10);
  expect(state).toBe(`${round}|${Math.min(round, 3)}|${round}|${round}|20`);
  return round;
}

test('a writer killed at any moment loses nothing acknowledged, and a reader beside it sees whole commits', async () => {
  const box = sandbox();
  const setup = await box.open();
  await setup.query(SCHEMA);
  await setup.close();
  const reader = await box.open({ readOnly: true });
  for (const lifetime of [5, 60, 130, 250]) {
    const { child, output, started } = startProcess(box.path('test.db'), { segmentRows: 64 }, WRITER);
    await started;
    expect((await failure(box.open())).code).toBe('conflict');
    for (const end = performance.now() + lifetime; performance.now() < end; await sleep(1)) {
      const acknowledged = Number(output.at(-1));
      expect(expectWholeRound(await lines(reader, STATE))).toBeGreaterThanOrEqual(acknowledged);
    }
    await kill(child);
    const db = await box.open({ segmentRows: 64 });
    await db.waitForJobs();
    expect([0, 1]).toContain(expectWholeRound(await lines(db, STATE)) - Number(output.at(-1)));
    expect((await db.check()).problems).toEqual([]);
    await db.close();
  }
});

test("a reader's files stay while it reads, and go when it is killed", async () => {
  const box = sandbox();
  const db = await box.open({ segmentRows: 100 });
  await db.query('CREATE TABLE t AS SELECT n FROM generate_series(1, 1000) AS numbers (n)');
  const { child, output, started } = startProcess(
    box.path('test.db'),
    { readOnly: true },
    `const session = db.session();
    await session.query('BEGIN');
    await session.query('SELECT 1');
    console.log('pinned');
    for await (const _ of process.stdin) console.log(String((await session.query('SELECT sum(n) AS s FROM t')).rows[0].s));`,
  );
  await started;
  await db.query('TRUNCATE t; VACUUM');
  child.stdin.write('read\n');
  await expect.poll(() => output, { timeout: 30_000 }).toEqual(['pinned', '500500']);
  await kill(child);
  await db.query('VACUUM');
  expect(readdirSync(box.path('test.db'))).toHaveLength(2);
});
