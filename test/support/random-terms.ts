// Random rows of arrays, words and JSON, and random conditions on them with a plain model of each. NULL is null.
import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { quote } from './random-tables.js';

type Json = null | boolean | number | string | Json[] | Map<string, Json>;
type Truth = boolean | null;

export interface Row {
  id: number;
  n: number | null;
  tags: (string | null)[] | null;
  sizes: (number | null)[] | null;
  /** As they are once folded. */
  words: string[] | null;
  props: Json | undefined;
  sql: string;
}

interface Condition {
  sql: string;
  holds(row: Row): Truth;
}

const TAGS = ['a', 'ab', 'b', '', '%', '_', '\\', 'é', '\x01\x02', '日本', null];
const SIZES = [0, 1, -1, 10, 11, 2147483647, null];
/** Each spelling, and its word. */
const WORDS = Object.entries({
  the: 'the',
  THE: 'the',
  they: 'they',
  Été: 'ete',
  ete: 'ete',
  Straße: 'strasse',
  МИР: 'мир',
  мирный: 'мирныи',
  ΟΔΌΣ: 'οδοσ',
  東: '東',
  京: '京',
  42: '42',
});
const KEYS = ['a', 'b', '__proto__', 'é'];
const STRINGS = ['a', 'b', 'ab', '', '5', 'true', 'null', 'é', '[', 'say "a"', '𝒳'];
const NUMBERS = [0, 5, -5, 12, 100, -30, 2.5];
const LONG = 'a'.repeat(300);

const some = <T>(random: RandomSequence, most: number, make: () => T): T[] =>
  Array.from({ length: random.between(0, most) }, make);
const orNull = <T>(random: RandomSequence, value: T): T | null => (random.between(0, 7) === 0 ? null : value);

function arraySql(values: readonly (string | number | null)[] | null, type: string): string {
  const items = values?.map((value) => (typeof value === 'number' ? value : quote(value)));
  return `${items ? `ARRAY[${items}]` : 'NULL'}::${type}[]`;
}

function randomJson(random: RandomSequence, depth: number, scalars: readonly Json[]): Json {
  const kind = depth === 0 ? 2 : random.between(0, 3);
  const member = () => randomJson(random, depth - 1, scalars);
  if (kind === 0) return some(random, 3, member);
  return kind === 1 ? new Map(some(random, 4, () => [random.pick(KEYS), member()])) : random.pick(scalars);
}

function print(json: Json): string {
  if (Array.isArray(json)) return `[${json.map(print)}]`;
  if (!(json instanceof Map)) return JSON.stringify(json);
  return `{${[...json].map(([key, value]) => `${JSON.stringify(key)}:${print(value)}`)}}`;
}

const SCALARS = [...STRINGS, ...NUMBERS, true, false, null];

/** An untidy row may hold what an index does not list. The key `count` has only integers, and `flat` only scalars. */
export function randomRow(random: RandomSequence, id: number, isUntidy: boolean): Row {
  const n = orNull(random, random.between(0, 4));
  const tags = orNull(
    random,
    some(random, 4, () => random.pick(TAGS)),
  );
  const sizes = orNull(
    random,
    some(random, 3, () => random.pick(SIZES)),
  );
  const spelled = orNull(
    random,
    some(random, 5, () => random.pick(WORDS)),
  );
  const scalars = isUntidy ? [...SCALARS, LONG] : SCALARS;
  const members = some<[string, Json]>(random, 4, () => [random.pick(KEYS), randomJson(random, 2, scalars)]);
  if (random.between(0, 4) > 0) members.push(['count', orNull(random, random.between(-50, 200))]);
  if (random.between(0, 4) > 0) members.push(['flat', random.pick(scalars)]);
  const shape = random.between(0, 9);
  const props = shape === 0 ? undefined : shape === 1 ? randomJson(random, 2, scalars) : new Map(members);
  const title = spelled?.map(([spelling]) => spelling).join(random.pick([' ', ', ', '—'])) ?? null;
  const json = quote(props === undefined ? null : print(props));
  const sql = `(${id}, ${n}, ${arraySql(tags, 'TEXT')}, ${arraySql(sizes, 'INT')}, ${quote(title)}, ${json})`;
  return { id, n, tags, sizes, words: spelled?.map(([, word]) => word) ?? null, props, sql };
}

/** Unknown where `read` gives nothing. */
function strict<T>(sql: string, read: (row: Row) => T | null, holds: (value: T) => Truth): Condition {
  return {
    sql,
    holds(row) {
      const value = read(row);
      return value === null ? null : holds(value);
    },
  };
}

function arrayCondition(random: RandomSequence): Condition {
  const [name, type, pool] = random.pick([
    ['tags', 'TEXT', TAGS],
    ['sizes', 'INT', SIZES],
  ] as const);
  const read = (row: Row): (string | number | null)[] | null => row[name];
  const listed = some(random, 3, () => random.pick<string | number | null>(pool));
  const [list, one] = [arraySql(listed, type), random.pick<string | number | null>(pool.slice(0, -1))];
  const isIn = (values: unknown[]) => (value: unknown) => value !== null && values.includes(value);
  return random.pick([
    strict(`${name} @> ${list}`, read, (held) => listed.every(isIn(held))),
    strict(`${name} && ${list}`, read, (held) => listed.some(isIn(held))),
    strict(`${name} <@ ${list}`, read, (held) => held.every(isIn(listed))),
    strict(`${type === 'INT' ? one : quote(String(one))} = ANY (${name})`, read, (held) =>
      held.includes(one) ? true : held.includes(null) ? null : false,
    ),
    strict(`cardinality(${name}) > 1`, read, (held) => held.length > 1),
    { sql: `${name} IS NULL`, holds: (row) => row[name] === null },
  ]);
}

function wordCondition(random: RandomSequence): Condition {
  const spelled = some(random, 2, () => random.pick(WORDS));
  const [query, wanted] = [spelled.map(([spelling]) => spelling).join(' '), spelled.map(([, word]) => word)];
  const prefix = random.pick(['t', 'the', 'ми', '東', '4', 'z']);
  const match = (kind: string, text: string, holds: (words: string[]) => boolean) =>
    strict(`title MATCH_${kind} ${quote(text)}`, (row) => row.words, holds);
  const hasAll = (words: string[]) => wanted.every((word) => words.includes(word));
  return random.pick([
    match('ALL', query, hasAll),
    match('ANY', query, (words) => wanted.some((word) => words.includes(word))),
    match('PHRASE', query, (words) =>
      [...words, ''].some((_, at) => wanted.every((word, i) => words[at + i] === word)),
    ),
    match('PREFIX', `${query} ${prefix}`, (words) => hasAll(words) && words.some((word) => word.startsWith(prefix))),
  ]);
}

function contains(whole: Json | undefined, part: Json): boolean {
  if (Array.isArray(part))
    return Array.isArray(whole) && part.every((sought) => whole.some((element) => contains(element, sought)));
  if (!(part instanceof Map)) return whole === part;
  return whole instanceof Map && [...part].every(([key, value]) => contains(whole.get(key), value));
}

function jsonCondition(random: RandomSequence): Condition {
  const path = random.pick([['flat'], [random.pick(KEYS)], some(random, 2, () => random.pick(KEYS))]);
  const at = ({ props }: Row, keys = path) =>
    keys.reduce<Json | undefined>((value, key) => (value instanceof Map ? value.get(key) : undefined), props);
  const json = `props${path.map((key) => `->${quote(key)}`).join('')}`;
  const text = `(props #>> ${arraySql(path, 'TEXT')})`;
  const onJson = (sql: string, holds: (value: Json) => boolean): Condition => ({
    sql,
    holds: (row) => (at(row) === undefined ? null : holds(at(row) as Json)),
  });
  const textOf = (row: Row) => {
    const value = at(row) ?? null;
    return value === null || typeof value === 'string' ? value : print(value);
  };
  const countOf = (row: Row) => (at(row, ['count']) ?? null) as number | null;
  const texts = [0, 1].map(() => String(random.pick([...SCALARS, LONG, '[]'])));
  const names = [0, 1].map(() => random.pick(KEYS));
  const has = (value: Json) => (name: string) =>
    value instanceof Map ? value.has(name) : Array.isArray(value) ? value.includes(name) : value === name;
  const [scalar, bound] = [random.pick(SCALARS), random.between(-60, 210)];
  const part = randomJson(random, 2, ['a', 5, 0, true, null, LONG]);
  const isBare = !Array.isArray(part) && !(part instanceof Map);
  const order = (value: string) => Buffer.compare(Buffer.from(value), Buffer.from(texts[0]));
  return random.pick([
    strict(`${text} = ${quote(texts[0])}`, textOf, (value) => value === texts[0]),
    strict(`${text} IN (${texts.map(quote)})`, textOf, (value) => texts.includes(value)),
    strict(`${text} > ${quote(texts[0])}`, textOf, (value) => order(value) > 0),
    strict(`${text} LIKE '%a%'`, textOf, (value) => value.includes('a')),
    { sql: `coalesce(${text}, 'a') = 'a'`, holds: (row) => (textOf(row) ?? 'a') === 'a' },
    { sql: `${text} IS NULL`, holds: (row) => textOf(row) === null },
    { sql: `${json} IS NULL`, holds: (row) => at(row) === undefined },
    strict(`(props->>'count')::INT > ${bound}`, countOf, (count) => count > bound),
    strict(`(props->>'count')::DOUBLE IN (${bound}, 7, 8.5)`, countOf, (count) => count === bound || count === 7),
    strict(`(props->>'count')::INT % 2 = 0`, countOf, (count) => count % 2 === 0),
    onJson(`${json} = ${quote(print(scalar))}`, (value) => value === scalar),
    onJson(`${json} >= '5' AND ${json} < 'false'`, (value) => typeof value === 'number' && value >= 5),
    onJson(`${json} >= '[null]'`, (value) => value instanceof Map || (Array.isArray(value) && value.length > 0)),
    onJson(`${json} ? ${quote(names[0])}`, (value) => has(value)(names[0])),
    onJson(`${json} ?| ${arraySql(names, 'TEXT')}`, (value) => names.some(has(value))),
    onJson(`${json} ?& ${arraySql(names, 'TEXT')}`, (value) => names.every(has(value))),
    ...Array(3).fill(
      onJson(`${json} @> ${quote(print(part))}`, (value) =>
        contains(value, isBare && Array.isArray(value) ? [part] : part),
      ),
    ),
  ]);
}

function numberCondition(random: RandomSequence): Condition {
  const bound = random.between(0, 4);
  return strict(
    `n <= ${bound}`,
    (row) => row.n,
    (n) => n <= bound,
  );
}

export function randomCondition(random: RandomSequence, depth: number): Condition {
  const leaves = [
    arrayCondition,
    arrayCondition,
    wordCondition,
    jsonCondition,
    jsonCondition,
    jsonCondition,
    numberCondition,
  ];
  const { sql, holds } = depth === 0 ? random.pick(leaves)(random) : junction(random, depth);
  if (random.between(0, 2) > 0) return { sql, holds };
  return strict(`NOT (${sql})`, holds, (truth) => !truth);
}

function junction(random: RandomSequence, depth: number): Condition {
  const isOr = random.between(0, 1) === 1;
  const parts = [0, 1].map(() => randomCondition(random, depth - 1));
  return {
    sql: parts.map(({ sql }) => `(${sql})`).join(isOr ? ' OR ' : ' AND '),
    holds(row) {
      const truths = parts.map(({ holds }) => holds(row));
      return truths.includes(isOr) ? isOr : truths.includes(null) ? null : !isOr;
    },
  };
}
