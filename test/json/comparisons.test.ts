import fc from 'fast-check';
import { expect, it } from 'vitest';
import { lines, temporaryDatabase } from '../support/databases.js';
import { Digits, documents, type Model } from './documents.js';

/** A number times 10^10. */
function scaled({ text }: Digits): bigint {
  const [mantissa, exponent = '0'] = text.split(/e/i);
  const [whole, fraction = ''] = mantissa.split('.');
  return BigInt(whole + fraction) * 10n ** BigInt(10 + Number(exponent) - fraction.length);
}

function rank(value: Model): number {
  const tests = [value === null, typeof value === 'string', value instanceof Digits, typeof value === 'boolean'];
  return [...tests, Array.isArray(value), true].indexOf(true);
}

/** Keys and values by turns, with shorter keys first. */
function flattened(object: Map<string, Model>): Model[] {
  return [...object].sort(([a], [b]) => Buffer.byteLength(a) - Buffer.byteLength(b) || compare(a, b)).flat();
}

function compare(a: Model, b: Model): number {
  if (rank(a) !== rank(b)) return rank(a) - rank(b);
  if (typeof a === 'string') return Buffer.compare(Buffer.from(a), Buffer.from(b as string));
  if (a instanceof Digits) return Number(scaled(a) - scaled(b as Digits));
  if (a instanceof Map) return compare(flattened(a), flattened(b as typeof a));
  if (!Array.isArray(a)) return Number(a) - Number(b);
  const other = b as Model[];
  return a.length - other.length || (a.map((item, i) => compare(item, other[i])).find(Boolean) ?? 0);
}

function contains(whole: Model | undefined, part: Model): boolean {
  if (whole === undefined || rank(whole) !== rank(part)) return false;
  if (part instanceof Map) return [...part].every(([key, value]) => contains((whole as typeof part).get(key), value));
  if (!Array.isArray(part)) return compare(whole, part) === 0;
  return part.every((sought) => (whole as Model[]).some((item) => contains(item, sought)));
}

it('orders and contains as a plain model does', async () => {
  const docs = [1, 2].flatMap((depth) => fc.sample(documents(depth), { seed: depth, numRuns: 70 }));
  const db = await temporaryDatabase('CREATE TABLE t (id INT, j JSON)');
  await db.query(
    `INSERT INTO t VALUES ${docs.map((_, id) => `(${id}, ?)`)}`,
    docs.map(({ text }) => text),
  );
  // Outside any container, an empty array comes first, and an array contains a bare scalar.
  const expected = docs.flatMap((a) =>
    docs.map((b) => {
      const order = Number(b.text === '[]') - Number(a.text === '[]') || compare(a.value, b.value);
      const part = Array.isArray(a.value) && rank(b.value) < rank([]) ? [b.value] : b.value;
      return `${order < 0}|${order === 0}|${contains(a.value, part)}`;
    }),
  );
  expect(await lines(db, 'SELECT a.j < b.j, a.j = b.j, a.j @> b.j FROM t a, t b ORDER BY a.id, b.id')).toEqual(
    expected,
  );
  // A constant on the right is tested by a kernel.
  for (let first = 0; first < docs.length; first += 10) {
    const parts = docs.slice(first, first + 10).map(({ text }) => text);
    const found = docs.map((_, id) =>
      parts.map((_, i) => expected[id * docs.length + first + i].split('|')[2]).join('|'),
    );
    expect(await lines(db, `SELECT ${parts.map(() => 'j @> ?')} FROM t ORDER BY id`, parts)).toEqual(found);
  }
});
