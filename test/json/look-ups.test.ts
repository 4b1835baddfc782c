import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Database } from '../../src/api/index.js';
import { failure, lines, Sandbox } from '../support/databases.js';
import { rounds } from '../support/rounds.js';
import { type Document, documents, NAMES, name, spellings } from './documents.js';

const box = new Sandbox();
const docs = fc.sample(documents(), { seed: 1, numRuns: 400 });
let db: Database;

beforeAll(async () => {
  db = await box.open();
  await db.query('CREATE TABLE t (id INT, j JSON, zero INT)');
  await db.query(
    `INSERT INTO t VALUES ${docs.map((_, id) => `(${id}, ?, 0)`)}, (${docs.length}, NULL, 0)`,
    docs.map(({ text }) => text),
  );
  return () => box.remove();
});

function follow(doc: Document | undefined, step: string | number): Document | undefined {
  const value = doc?.value;
  if (value instanceof Map) return spellings.get(value)?.get(step);
  if (!Array.isArray(value) || typeof step === 'string') return undefined;
  return spellings.get(value)?.get(step < 0 ? value.length + step : step);
}

function followText(doc: Document | undefined, step: string): Document | undefined {
  return follow(doc, Array.isArray(doc?.value) && /^-?\d+$/.test(step) ? Number(step) : step);
}

function shown(doc: Document | undefined, key: string): (string | null)[] {
  if (!doc) return [null, null, null];
  const { value, text } = doc;
  const has = value instanceof Map ? value.has(key) : Array.isArray(value) ? value.includes(key) : value === key;
  return [text, typeof value === 'string' || value === null ? value : text, String(has)];
}

async function rows(outputs: string, parameters: unknown[]) {
  return (await db.query(`SELECT ${outputs} FROM t ORDER BY id`, parameters)).textRows();
}

describe('looking into JSON', () => {
  // A constant path is followed by a kernel, and one that varies by TypeScript.
  it.each([
    ['constant', (n: number) => `$${n}`],
    ['varying', (n: number) => `CASE WHEN zero = id * 0 THEN $${n} END`],
  ])('follows %s steps as a plain model does', async (_, argument) => {
    const path = fc.array(fc.oneof(name, fc.integer({ min: -3, max: 3 })), { minLength: 1, maxLength: 3 });
    await fc.assert(
      fc.asyncProperty(path, name, async (steps, key) => {
        const last = argument(steps.length);
        const start = ['j', ...steps.slice(0, -1).map((_, i) => argument(i + 1))].join(' -> ');
        const outputs = `${start} -> ${last}, ${start} ->> ${last}, ${start} -> ${last} ? ${argument(steps.length + 1)}`;
        const expected = [...docs, undefined].map((doc) => shown(steps.reduce(follow, doc), key));
        expect(await rows(outputs, [...steps, key])).toEqual(expected);
      }),
      { seed: 2, numRuns: rounds(30) },
    );
  });

  it('takes digits in a listed path as a key or a position', async () => {
    for (const steps of [[], ...NAMES.map((step) => [step]), ['0', '-1'], ['a', '0']]) {
      const expected = [...docs, undefined].map((doc) => shown(steps.reduce(followText, doc), 'a'));
      expect(await rows(`j #> $1, j #>> $1, j #> $1 ? 'a'`, [steps])).toEqual(expected);
    }
  });

  it('unescapes every escape, and more text than one block of memory holds', async () => {
    const text = String.raw`\b\f\n\r\t\/\\\"\u00E9\u07ff\u0800\uD83D\uDE00\ud800x\udc00\ud800\u0041`.repeat(2000);
    const sql = `SELECT count(*) FROM (SELECT CASE WHEN id < 5 THEN $1::JSON END AS j FROM t LIMIT 1000) s WHERE j ->> 0 = $2`;
    expect(await lines(db, sql, [`["${text}"]`, JSON.parse(`"${text}"`).toWellFormed()])).toEqual(['5']);
  });

  it('groups and joins by a part', async () => {
    const counts = new Map<string | null, number>();
    for (const doc of [...docs, undefined]) {
      const [, text] = shown(follow(doc, 'a'), '');
      counts.set(text, (counts.get(text) ?? 0) + 1);
    }
    const groups = await db.query(`SELECT j->>'a', count(*) FROM t GROUP BY 1`);
    expect(new Map(groups.textRows().map(([text, count]) => [text, Number(count)]))).toEqual(counts);
    counts.delete(null);
    const pairs = [...counts.values()].reduce((total, count) => total + count * count, 0);
    const join = `SELECT count(*) FROM t x JOIN t y ON x.j->>'a' = y.j->>'a' AND (x.j ? 'a') = (y.j ? 'a')`;
    expect(await lines(db, join)).toEqual([String(pairs)]);
  });

  it('binds a chain to one call', async () => {
    const plan = await lines(db, `EXPLAIN SELECT j->'a'->0 #>> '{b,1}' FROM t`);
    expect(plan.join()).toContain("j->'a'->0->'b'->>1");
  });

  it('tells the operator ? from a parameter', async () => {
    const sql = `SELECT ?::JSON ? ?, ?::JSON ?| ?, '["a"]' ?& ARRAY[?, 'b'], ?|1, ?||'x'`;
    expect(await lines(db, sql, ['{"a":1}', 'a', '["b"]', ['a', 'b'], 'a', 2, 'w'])).toEqual(['true|true|false|3|wx']);
  });

  it('looks into a document of any depth, and refuses to compare one past the limit', async () => {
    const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
    expect(await lines(db, 'SELECT length($1::JSON ->> 0)', [nested(100_000)])).toEqual(['199998']);
    expect(await lines(db, `SELECT $1::JSON = $1::JSON, $1::JSON @> $1::JSON`, [nested(1000)])).toEqual(['true|true']);
    expect((await failure(db.query(`SELECT $1::JSON = '1'`, [nested(1001)]))).message).toContain('more than 1000 deep');
  });
});
