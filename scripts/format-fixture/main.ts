// Keeps a database of the current file format in test/format/v<version>, which every later Bitloom must open whole.
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { open } from 'bitloom';
import { writeDatabase } from './write.js';

const LAYOUT_KINDS = ['packed', 'delta', 'runs', 'dictionary', 'split', 'scaled', 'bits', 'bytes'];
const MAX_BYTES = 500_000;
const VERSION_OFFSET = 4;

function contentsOf(directory: string, ending: string): Buffer {
  const names = readdirSync(directory).filter((name) => name.endsWith(ending));
  return Buffer.concat(names.map((name) => readFileSync(join(directory, name))));
}

/** The writer picks encodings and runs jobs as it sees fit, so what the fixture is meant to cover is checked. */
async function checkCoverage(directory: string): Promise<void> {
  const segments = contentsOf(directory, '.segment').toString('latin1');
  // In MessagePack, one byte of length lies between a key and a short string.
  const missing = LAYOUT_KINDS.filter((kind) => !new RegExp(`kind.${kind}`, 's').test(segments));
  if (missing.length > 0) throw new Error(`no page has the layout ${missing.join(', ')}`);
  const db = await open(directory, { readOnly: true });
  const unfinished = db.jobs().filter(({ state }) => state !== 'FINISHED');
  await db.close();
  if (unfinished.length !== 2) throw new Error('a job ended before the database was closed; run this again');
}

const scratch = mkdtempSync(join(tmpdir(), 'bitloom-format-'));
try {
  const directory = join(scratch, 'db');
  const expected = gzipSync(JSON.stringify(await writeDatabase(directory)), { level: 9 });
  const target = `test/format/v${contentsOf(directory, '.log').readUInt32LE(VERSION_OFFSET)}`;
  if (existsSync(target)) throw new Error(`${target} exists, and is never replaced: a new format needs a new version`);
  await checkCoverage(directory);
  const bytes = contentsOf(directory, '').length + expected.length;
  if (bytes > MAX_BYTES) throw new Error(`the fixture would take ${bytes} bytes, over the limit of ${MAX_BYTES}`);
  cpSync(directory, join(target, 'db'), { recursive: true });
  writeFileSync(join(target, 'expected.json.gz'), expected);
  console.log(`wrote ${target}: ${bytes} bytes`);
} finally {
  rmSync(scratch, { recursive: true });
}
