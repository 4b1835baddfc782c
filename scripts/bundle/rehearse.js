// Runs the commands that a short process is likely to, and keeps what V8 compiled for them.
// Keeping all the code would take longer to read back than the rest takes to compile when it is needed.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setEnvironmentData } from 'node:worker_threads';
import loader from '../../dist/loader.cjs';

const ROWS = 300;

const QUERIES = `
  SELECT count(*) FROM t WHERE n = 1;
  SELECT count(*) FROM t WHERE n BETWEEN 2 AND 90 AND (kind IN ('kind 1', 'kind 2') OR NOT day < '2024-01-03');
  SELECT kind, count(*), sum(price), avg(ratio), max(day) FROM t WHERE n > 5 AND kind <> '' GROUP BY kind ORDER BY 2;
  SELECT * FROM t WHERE note LIKE '%1%' AND price IS NOT NULL ORDER BY id DESC LIMIT 3;
  SELECT count(DISTINCT n) FROM t JOIN (SELECT DISTINCT id FROM t WHERE ratio * 2 > 1) AS chosen USING (id)`;

function sampleRow(n) {
  const day = `2024-01-0${1 + (n % 9)}`;
  const price = n % 4 ? `${n}.25` : '';
  return `${n % 100},${2n ** 62n + BigInt(n)},kind ${n % 5},"a note, ${n}",${price},${n / 7},${day},${day} 12:00:00,true\n`;
}

async function bitloom(...args) {
  if ((await loader.evaluate('./cli.js').main([...args, '--threads', '1'])) !== 0)
    throw new Error(`failed: bitloom ${args.join(' ')}`);
}

async function rehearse(folder) {
  const [db, csv] = [join(folder, 'db'), join(folder, 'rows.csv')];
  const rows = Array.from({ length: ROWS }, (_, n) => sampleRow(n));
  writeFileSync(csv, `n,id,kind,note,price,ratio,day,seen,flag\n${rows.join('')}`);
  await bitloom('load', db, 't', csv, '--index', 'n,kind,day');
  await bitloom('sql', db, QUERIES);
  await bitloom('sql', db, QUERIES, '--format', 'csv');
  const copy = (name) => `COPY t TO '${join(folder, name).replaceAll("'", "''")}'`;
  await bitloom('sql', db, copy('few.parquet'));
  // Enough rows for the same work to go to a worker.
  const grow = 'INSERT INTO t SELECT t.* FROM t, generate_series(1, 150)';
  await bitloom('sql', db, grow, copy('many.parquet'), copy('many.csv'), QUERIES);
}

if (!loader.isCompiled) {
  const folder = mkdtempSync(join(tmpdir(), 'bitloom-build-'));
  // Each worker then adds to what the one before it kept.
  setEnvironmentData('bitloom rehearsal', true);
  try {
    await rehearse(folder);
    loader.keepCompiled();
  } finally {
    rmSync(folder, { recursive: true });
  }
}
