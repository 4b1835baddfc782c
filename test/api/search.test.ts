import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { temporaryDatabase } from '../support/databases.js';
import { rounds } from '../support/rounds.js';

const GENRES = ['Drama', 'War', 'Noir', 'É,"x"'];
const WORDS = ['les', 'misérables', 'Mist', 'war', 'peace'];
const SCALARS = ['fr', 'en', '5', 5, 2.5, -1, true, false];
const PATHS = ['props.audio.lang', 'props.tag'];

const orNull = (value) => fc.option(value, { freq: 6 });
const scalar = fc.constantFrom(...SCALARS);
// The index lists no string this long.
const long = { arbitrary: fc.constant('x'.repeat(300)), weight: 1 };
const jsonValue = fc.oneof(
  { arbitrary: orNull(scalar), weight: 200 },
  { arbitrary: fc.array(fc.oneof(orNull(scalar), fc.constant([5])), { maxLength: 4 }), weight: 80 },
  { arbitrary: fc.constant({ fr: 1 }), weight: 20 },
  long,
);
const words = fc.array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 3 }).map((each) => each.join(' '));
const someOf = (members) => fc.record(members, { requiredKeys: [] }).map((each) => ({ ...each }));
const film = fc.record({
  title: orNull(words),
  genres: orNull(fc.array(orNull(fc.constantFrom(...GENRES)), { maxLength: 4 })),
  props: orNull(someOf({ audio: someOf({ lang: jsonValue }), tag: jsonValue })),
  price: orNull(fc.integer({ min: 0, max: 14 })),
  studio: orNull(fc.constantFrom('a', 'b', 'ab')),
});
const FILMS = fc.sample(film, { seed: 16, numRuns: 700, unbiased: true }).map((each, id) => ({ id, ...each }));

const condition = (operators) =>
  fc.oneof(...Object.entries(operators).map(([name, operand]) => operand.map((value) => ({ [name]: value }))));
const few = (value) => fc.array(value, { maxLength: 2 });
const genre = fc.constantFrom(...GENRES);
const price = fc.integer({ min: 0, max: 14 });
const prefix = words.map((text) => text.slice(0, -1));
const onPath = condition({
  ...Object.fromEntries(['eq', 'ne', 'lt', 'gte', 'has'].map((name) => [name, scalar])),
  ...Object.fromEntries(['in', 'notIn', 'hasAll', 'hasAny'].map((name) => [name, few(scalar)])),
  isNull: fc.boolean(),
  match: fc.constant('FR'),
});
const CONDITIONS = {
  title: condition({ match: words, matchAny: words, matchPhrase: words, matchPrefix: prefix }),
  genres: condition({ has: genre, hasAll: few(genre), hasAny: few(genre), isNull: fc.boolean() }),
  price: condition({ lt: price, gte: price, notIn: few(price) }),
  studio: condition({ ne: fc.constant('a'), like: fc.constant('%b') }),
  ...Object.fromEntries(PATHS.map((path) => [path, onPath])),
};
const entry = fc.oneof(...Object.entries(CONDITIONS).map(([key, test]) => fc.tuple(fc.constant(key), test)));
const simple = fc.array(entry, { maxLength: 2 }).map(Object.fromEntries);
const filter = fc
  .array(
    fc.oneof(
      { arbitrary: entry, weight: 4 },
      simple.map((each) => ['$not', each]),
      fc.tuple(simple, simple).map((each) => ['$or', each]),
    ),
    { maxLength: 3 },
  )
  .map(Object.fromEntries);
const FACETS = [
  'genres',
  'studio',
  'title',
  PATHS[0],
  fc.constantFrom(PATHS[1], { column: PATHS[1], buckets: [0, 3] }),
  fc.constantFrom('price', { column: 'price', buckets: [5, 5, 10.5] }),
].map((each) => (typeof each === 'string' ? fc.constant(each) : each));
const options = fc.record({
  filter,
  facets: fc.tuple(...FACETS),
  multiSelect: fc.boolean(),
  facetLimit: fc.constantFrom(undefined, 0, 3),
  direction: fc.constantFrom('asc', 'desc', 'asc nulls first', 'desc nulls last'),
  offset: fc.constantFrom(0, 7),
});

// The model. A test gives true, false, or null for unknown.

const all = (results) => (results.includes(false) ? false : results.includes(null) ? null : true);
const not = (result) => (result === null ? null : !result);
const any = (results) => not(all(results.map(not)));
const wordsOf = (text) => text.toLowerCase().replaceAll('é', 'e').split(' ');
const isObject = (value) => typeof value === 'object' && value !== null;

function valueAt(row, key) {
  return key.split('.').reduce((value, step) => (isObject(value) ? value[step] : undefined), row);
}

function passes(value, name, operand, isPath) {
  if (name === 'isNull') return ((value ?? null) === null) === operand;
  if (name === 'notIn') return not(passes(value, 'in', operand, isPath));
  if (name === 'in') {
    if (operand.length === 0) return false;
    return operand.some((each) => typeof each === typeof value) ? operand.includes(value) : null;
  }
  if (name.startsWith('has')) {
    if (!Array.isArray(value)) return null;
    if (name === 'has') return value.includes(operand) || (!isPath && value.includes(null) ? null : false);
    return operand[name === 'hasAll' ? 'every' : 'some']((each) => value.includes(each));
  }
  if (typeof value !== typeof operand) return null;
  if (name === 'like') return value.endsWith(operand.slice(1));
  if (!name.startsWith('match'))
    return { eq: value === operand, ne: value !== operand, lt: value < operand, gte: value >= operand }[name];
  const [held, wanted] = [wordsOf(value), wordsOf(operand)];
  if (name === 'matchPhrase') return held.some((_, at) => wanted.every((word, i) => held[at + i] === word));
  const isHeld = (word, i) =>
    held.some((each) => (name === 'matchPrefix' && i === wanted.length - 1 ? each.startsWith(word) : each === word));
  return name === 'matchAny' ? wanted.some(isHeld) : wanted.every(isHeld);
}

function holds(row, filter) {
  return all(
    Object.entries(filter).map(([key, test]) => {
      if (key === '$not') return not(holds(row, test));
      if (key === '$or') return any(test.map((each) => holds(row, each)));
      return passes(valueAt(row, key), ...Object.entries(test)[0], key.includes('.'));
    }),
  );
}

function facetOf(rows, key, buckets, limit) {
  const counts = new Map();
  for (const row of rows) {
    const value = valueAt(row, key) ?? null;
    const bucket = typeof value === 'number' ? buckets?.filter((boundary) => boundary <= value).length : null;
    const values = buckets ? [bucket] : Array.isArray(value) ? value : [value];
    for (const each of new Set(values)) if (!isObject(each)) counts.set(each, (counts.get(each) ?? 0) + 1);
  }
  const rank = (value) => ['string', 'number', 'boolean', 'object'].indexOf(typeof value);
  return [...counts]
    .sort(([a, m], [b, n]) => n - m || rank(a) - rank(b) || (a < b ? -1 : 1))
    .slice(0, limit)
    .map(([value, count]) => ({
      value: buckets && value !== null ? { from: buckets[value - 1] ?? null, to: buckets[value] ?? null } : value,
      count,
    }));
}

function model(films, { filter, facets, multiSelect, facetLimit, direction, offset }) {
  const passing = (without) => {
    const others = Object.fromEntries(Object.entries(filter).filter(([key]) => key !== without));
    return films.filter((row) => holds(row, others) === true);
  };
  const sign = direction.startsWith('asc') ? 1 : -1;
  const place = ({ price }) => sign * (price ?? (direction.includes('nulls') ? -1 : 99));
  const counted = facets.map((facet) => {
    const { column = facet, buckets } = facet;
    return [column, facetOf(passing(multiSelect && column), column, buckets, facetLimit)];
  });
  const rows = passing().sort((a, b) => place(a) - place(b) || a.id - b.id);
  return { total: rows.length, rows: rows.slice(offset, offset + 5), facets: Object.fromEntries(counted) };
}

const TABLE = 'CREATE TABLE films (id INT, title TEXT, genres TEXT[], props JSON, price INT, studio TEXT)';
const INDEXES = `${['genres', 'props', 'price', 'studio'].map((name) => `CREATE INDEX ON films (${name});`).join('')}
  CREATE INDEX ON films (title) USING INVERTED PROPERTIES ("parser" = "unicode")`;

describe.each([
  ['no index', TABLE, 'films'],
  ['indexes', `${TABLE}; ${INDEXES}`, 'films'],
  ['indexes at any cost', `${TABLE}; ${INDEXES}; SET enable_seqscan = off`, 'films'],
  ['a view', `${TABLE}; CREATE VIEW shown AS SELECT * FROM films WHERE id >= 0`, 'shown'],
])('with %s', (name, setup, table) => {
  test('a search gives what a plain model does, before and after deletes', async () => {
    const db = await temporaryDatabase(setup, { segmentRows: 256, threads: 1 });
    await db.insert('films', FILMS);
    const check = (films, seed) =>
      fc.assert(
        fc.asyncProperty(options, async (chosen) => {
          const { direction, ...given } = chosen;
          const expected = model(films, chosen);
          expect(await db.search(table, { ...given, orderBy: [{ price: direction }, 'id'], limit: 5 })).toEqual(
            expected,
          );
          expect(await db.count(table, chosen.filter)).toBe(expected.total);
        }),
        { seed, numRuns: rounds(table === 'films' ? 12 : 4) },
      );
    await check(FILMS, name.length);
    await db.query('DELETE FROM films WHERE id % 7 = 0 OR id BETWEEN 250 AND 520');
    const left = FILMS.filter(({ id }) => id % 7 > 0 && (id < 250 || id > 520));
    await check(left, 100 + name.length);
  });
});

test('a key names the column with that very name, and else a path whose keys are only text', async () => {
  const db = await temporaryDatabase(`CREATE TABLE t (id INT, a JSON, "a.b" INT); INSERT INTO t VALUES
    (1, '{"b": 7, "x''; --": {"0": 1}, "n": 9007199254740993, "at": "2024-01-01T01:00:00+02:00", "l": [1, 1.0]}', 1),
    (2, '{"b": 1, "x''; --": [1], "n": 9007199254740992, "at": "soon", "l": 1e0}', 7)`);
  const ids = async (filter) => (await db.search('t', { filter, orderBy: 'id' })).rows.map(({ id }) => id);
  expect(await ids({ 'a.b': 7 })).toEqual([2]);
  expect(await ids({ "A.x'; --.0": 1 })).toEqual([1]);
  expect(await ids({ 'a.n': { gt: 9007199254740992n } })).toEqual([1]);
  expect(await ids({ 'a.at': { lt: new Date('2024-01-01T00:00:00Z') } })).toEqual([1]);
  expect((await db.select('t', { columns: ['id'], orderBy: 'a.n' })).rows).toEqual([{ id: 2 }, { id: 1 }]);
  for (const sql of ['SELECT 1', 'CREATE INDEX ON t (a)']) {
    await db.query(sql);
    await db.waitForJobs();
    expect((await db.facets('t', { columns: ['a.l'] })).facets['a.l']).toEqual([{ value: 1, count: 2 }]);
  }
  const { rows, facets } = JSON.parse(JSON.stringify(await db.search('t', { facets: ['a.n'], orderBy: 'id' })));
  expect([rows[0].a.n, facets['a.n'][1].value]).toEqual(['9007199254740993', '9007199254740993']);

  await expect(ids({ 'id.b': 1 })).rejects.toThrow(/"id.b" is a path in "id", which is INT, not JSON/);
  await expect(ids({ 'c.b': 1 })).rejects.toThrow(/column "c.b" does not exist/);
  await expect(ids({ [`a${'.k'.repeat(101)}`]: 1 })).rejects.toThrow(/over 100 keys/);
  await expect(ids({ 'a.k': { hasAll: 1 } })).rejects.toThrow(/hasAll in the filter on "a.k" must be an array/);
  await expect(db.search('t', { orderBy: { id: 'asc nulls' } })).rejects.toThrow(/"id" is neither/);
  const many = Array.from({ length: 1001 }, (_, i) => `a.k${i}`);
  await expect(db.search('t', { facets: many })).rejects.toThrow(/number of facets must be .* to 1000/);
  const own = { facets: many.slice(900), filter: Object.fromEntries(many.map((key) => [key, 1])), multiSelect: true };
  await expect(db.search('t', own)).rejects.toThrow(/conditions of their own must be .* to 100$/);
  await expect(db.search('t', { facet: [] })).rejects.toThrow(/no option "facet".*facets/);
});

test('workers share a large search, whose scans start from the rows that it kept', async () => {
  const db = await temporaryDatabase(
    `CREATE TABLE t AS SELECT n AS id, n % 7 AS a, n % 1000 AS b, n % 30011 AS c, 'n' || n::TEXT AS note,
      ARRAY[n % 3, n % 500] AS tags FROM generate_series(1, 270000) AS g (n);
    CREATE INDEX ON t (a); CREATE INDEX ON t (b); CREATE INDEX ON t (tags); DELETE FROM t WHERE id % 11 = 0`,
    { segmentRows: 70_000, threads: 2 },
  );
  const ask = async (sql) => (await db.query(sql)).rows;
  for (const [filter, common] of [
    [{ b: { lt: 800 } }, 'b < 800'],
    [{ note: { like: '%1%' } }, "note LIKE '%1%'"],
  ]) {
    const facet = (key, where) =>
      ask(`SELECT ${key} AS value, count(*)::INT AS count FROM t WHERE ${where} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 4`);
    const where = `${common} AND a < 3`;
    const request = { facets: ['a', 'c', 'tags'], facetLimit: 4, multiSelect: true, orderBy: ['c', 'id'], limit: 3 };
    expect(await db.search('t', { ...request, filter: { ...filter, a: { lt: 3 } } })).toEqual({
      total: (await ask(`SELECT count(*)::INT AS n FROM t WHERE ${where}`))[0].n,
      rows: await ask(`SELECT * FROM t WHERE ${where} ORDER BY c, id LIMIT 3`),
      facets: {
        a: await facet('a', common),
        c: await facet('c', where),
        tags: await ask(`SELECT value, count(*)::INT AS count
          FROM (SELECT id, id % 3 AS value FROM t WHERE ${where} UNION SELECT id, id % 500 FROM t WHERE ${where}) AS pairs
          GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 4`),
      },
    });
  }
});
