// Each request is written once for every engine that has an index or a good way for it.
import type { RandomSequence } from '../../fixtures/tpch/random.js';

export interface Request {
  readonly bitloom: string;
  readonly duckdb: string;
  readonly sqlite?: string;
  readonly lancedb?: { readonly words?: string; readonly filter?: string };
}

/** One of the first `count` values, the common ones most often. */
const common = (random: RandomSequence, count: number): number => Math.floor((count + 1) ** random.fraction()) - 1;
const genre = (random: RandomSequence): string => `'genre${common(random, 100)}'`;
const word = (random: RandomSequence): string => `w${common(random, 100)}`;
const language = (random: RandomSequence): string => `'lang${common(random, 20)}'`;
const cheap = (random: RandomSequence): string => `price < ${random.between(5, 100)}`;

const counting = (filter: string): string => `SELECT count(*) AS n FROM films WHERE ${filter}`;

function counts(bitloom: string, duckdb: string, others: Omit<Request, 'bitloom' | 'duckdb'>): Request {
  return { bitloom: counting(bitloom), duckdb: counting(duckdb), ...others };
}

const matching = (words: string): string => `SELECT rowid FROM words WHERE words MATCH '${words}'`;
const countMatches = (words: string): string => `SELECT count(*) AS n FROM (${matching(words)})`;

export const COUNTS: Readonly<Record<string, (random: RandomSequence) => Request>> = {
  'a tag': (random) => {
    const tag = genre(random);
    return counts(`genres @> ARRAY[${tag}]`, `list_contains(genres, ${tag})`, {
      lancedb: { filter: `array_has_any(genres, [${tag}])` },
    });
  },
  'two tags': (random) => {
    const [a, b] = [genre(random), genre(random)];
    return counts(`genres @> ARRAY[${a}, ${b}]`, `list_contains(genres, ${a}) AND list_contains(genres, ${b})`, {
      lancedb: { filter: `array_has_all(genres, [${a}, ${b}])` },
    });
  },
  'any of three tags, and a price': (random) => {
    const [tags, price] = [[genre(random), genre(random), genre(random)], cheap(random)];
    const any = tags.map((tag) => `list_contains(genres, ${tag})`).join(' OR ');
    return counts(`genres && ARRAY[${tags}] AND ${price}`, `(${any}) AND ${price}`, {
      lancedb: { filter: `array_has_any(genres, [${tags}]) AND ${price}` },
    });
  },
  'a common word': (random) => {
    const sought = word(random);
    return counts(`title MATCH_ALL '${sought}'`, `contains(title, ' ${sought} ')`, {
      sqlite: countMatches(sought),
      lancedb: { words: sought },
    });
  },
  'two common words': (random) => {
    const [a, b] = [word(random), word(random)];
    return counts(`title MATCH_ALL '${a} ${b}'`, `contains(title, ' ${a} ') AND contains(title, ' ${b} ')`, {
      sqlite: countMatches(`${a} ${b}`),
    });
  },
  'a word, and a price': (random) => {
    const [sought, price] = [word(random), cheap(random)];
    return counts(`title MATCH_ALL '${sought}' AND ${price}`, `contains(title, ' ${sought} ') AND ${price}`, {
      sqlite: counting(`id IN (${matching(sought)}) AND ${price}`),
      lancedb: { words: sought, filter: price },
    });
  },
  'a prefix': (random) => {
    const prefix = `w${random.between(10, 499)}`;
    return counts(`title MATCH_PREFIX '${prefix}'`, `contains(title, ' ${prefix}')`, {
      sqlite: countMatches(`${prefix}*`),
    });
  },
  'a JSON path': (random) => {
    const lang = language(random);
    return counts(`props->'audio'->>'lang' = ${lang}`, `props.audio.lang = ${lang}`, {
      lancedb: { filter: `lang = ${lang}` },
    });
  },
  'a range at a JSON path, and a tag': (random) => {
    const [least, tag] = [random.between(10, 90), genre(random)];
    return counts(
      `(props->>'rating')::INT >= ${least} AND genres @> ARRAY[${tag}]`,
      `props.rating >= ${least} AND list_contains(genres, ${tag})`,
      { lancedb: { filter: `rating >= ${least} AND array_has_any(genres, [${tag}])` } },
    );
  },
};

const FACETS = ['genres', 'props.audio.lang', 'kind', 'country', 'released'];

/** `hits` gives the films that pass, with a column `lang`. `tags` is the FROM clause that lists theirs, as `value`. */
function pageInSql(hits: string, tags: string): string {
  const facets = FACETS.map((name) => {
    const [from, key] = name === 'genres' ? [tags, 'value'] : ['hits', name.split('.').at(-1)];
    return `SELECT * FROM (SELECT '${name}', CAST(${key} AS TEXT), count(*) AS n FROM ${from} GROUP BY ${key} ORDER BY n DESC, ${key} LIMIT 10)`;
  });
  const rows = "SELECT * FROM (SELECT 'row', trim(title), id FROM hits ORDER BY price DESC, id LIMIT 20)";
  const total = "SELECT 'total' AS part, '' AS key, count(*) AS number FROM hits";
  return `WITH hits AS MATERIALIZED (${hits}) ${[total, ...facets, rows].join(' UNION ALL ')}`;
}

/** A word, two filters, five facets and 20 sorted rows. */
export function searchPage(random: RandomSequence): Request {
  const [sought, price, released] = [word(random), random.between(20, 150), random.between(1960, 2015)];
  const filters = `price < ${price} AND released >= ${released}`;
  return {
    bitloom: JSON.stringify({
      table: 'films',
      filter: { title: { match: sought }, price: { lt: price }, released: { gte: released } },
      columns: ['id', 'title'],
      facets: FACETS,
      facetLimit: 10,
      orderBy: [{ price: 'desc' }, 'id'],
      limit: 20,
    }),
    duckdb: pageInSql(
      `SELECT * EXCLUDE (props), props.audio.lang AS lang FROM films WHERE contains(title, ' ${sought} ') AND ${filters}`,
      '(SELECT unnest(genres) AS value FROM hits)',
    ),
    sqlite: pageInSql(
      `SELECT * FROM films WHERE id IN (${matching(sought)}) AND ${filters}`,
      'hits, json_each(genres)',
    ),
  };
}
