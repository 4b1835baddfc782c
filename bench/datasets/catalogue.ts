// A catalogue of films with skewed tags, words and JSON properties, and each engine's best way to hold it.
import { join } from 'node:path';
import { type Database, open } from 'bitloom';
import { bitloomDatabase, duckDbDatabase } from '../harness/databases.js';
import { below, type Dataset, fingerprint, type Indexes, zipf } from '../harness/dataset.js';
import { connectDuckDb } from '../harness/duckdb.js';
import { cached, DATA_FOLDER } from '../harness/folders.js';
import { createLanceTable, lanceIndexes } from '../harness/lancedb.js';
import { openSqlite } from '../harness/sqlite.js';

const [GENRES, WORDS, LANGUAGES, COUNTRIES] = [500, 50_000, 60, 150];

const listOf = (fewest: number, most: number, name: string, item: (stream: string) => string): string => {
  const items = Array.from({ length: most }, (_, i) => item(`${name} ${i}`));
  return `[${items}][1:${fewest} + ${below(most - fewest + 1, `${name} count`)}]`;
};

const VALUES = `i::INT AS id,
  array_to_string(${listOf(2, 7, 'word', (stream) => `'w' || ${zipf(WORDS, stream)}`)}, ' ') AS title,
  list_sort(list_distinct(${listOf(1, 4, 'genre', (stream) => `'genre' || ${zipf(GENRES, stream)}`)})) AS genres,
  {audio: {lang: 'lang' || ${zipf(LANGUAGES, 'lang')}}, rating: ${below(100, 'rating')}::INT} AS props,
  ${zipf(200, 'price')}::INT AS price, (2024 - ${zipf(100, 'year')})::INT AS released,
  'kind' || ${zipf(6, 'kind')} AS kind, 'country' || ${zipf(COUNTRIES, 'country')} AS country`;

const definition = (props: string): string =>
  `(id INT, title TEXT, genres TEXT[], props ${props}, price INT, released INT, kind TEXT, country TEXT)`;

export const CATALOGUE_INDEXES: Indexes = {
  films: [{ words: 'title' }, 'genres', 'props', 'price', 'released', 'kind', 'country'],
};

export function catalogue(scale: number): Dataset {
  const rows = Math.ceil(1e6 * scale);
  const name = `catalogue-${fingerprint([rows, VALUES])}`;
  const write = async (path: string): Promise<void> => {
    const duckdb = await connectDuckDb(':memory:');
    await duckdb.run(`COPY (SELECT ${VALUES} FROM range(${rows}) AS numbers (i)) TO '${path}'`);
    duckdb.close();
  };
  const file = (): Promise<string> => cached(join(DATA_FOLDER, name, 'films.parquet'), write);
  return { name, tables: [{ name: 'films', definition: definition('JSON'), file }] };
}

/** Its properties are a struct. It has no index of words, so its titles get a space at each end, to search between. */
export async function duckDbCatalogue(dataset: Dataset): Promise<string> {
  const [films] = dataset.tables;
  const padded = async (path: string): Promise<void> => {
    const duckdb = await connectDuckDb(':memory:');
    await duckdb.run(
      `COPY (SELECT * REPLACE (' ' || title || ' ' AS title) FROM '${await films.file()}') TO '${path}'`,
    );
    duckdb.close();
  };
  const file = (): Promise<string> => cached(join(DATA_FOLDER, dataset.name, 'padded.parquet'), padded);
  const struct = definition('STRUCT(audio STRUCT(lang TEXT), rating INT)');
  return duckDbDatabase({ ...dataset, tables: [{ ...films, definition: struct, file }] });
}

/** It keeps no positions, which makes it smaller and quicker to build, as Bitloom's index keeps none. */
export const BUILD_FTS5 = `
  CREATE VIRTUAL TABLE words USING fts5(title, content = films, content_rowid = id, detail = none, columnsize = 0);
  INSERT INTO words (words) VALUES ('rebuild')`;

const FLAT_COLUMNS = `id, title, genres, props->'audio'->>'lang' AS lang, (props->>'rating')::INT AS rating,
  price, released, kind, country`;

async function withFlatRows<T>(dataset: Dataset, use: (db: Database, sql: string) => Promise<T>): Promise<T> {
  const source = await open(await bitloomDatabase(dataset, CATALOGUE_INDEXES), { readOnly: true });
  return use(source, `SELECT ${FLAT_COLUMNS} FROM films`).finally(() => source.close());
}

export function sqliteCatalogue(dataset: Dataset): Promise<string> {
  return cached(join(DATA_FOLDER, dataset.name, 'films.sqlite'), (path) =>
    withFlatRows(dataset, async (source, sql) => {
      const sqlite = openSqlite(path);
      sqlite.exec(
        'CREATE TABLE films (id INTEGER PRIMARY KEY, title, genres, lang, rating, price, released, kind, country); BEGIN',
      );
      const insert = sqlite.prepare('INSERT INTO films VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)');
      for await (const batch of source.stream(sql)) {
        for (const row of batch)
          insert.run(...Object.values({ ...row.toJSON(), genres: JSON.stringify([...row.genres]) }));
      }
      sqlite.exec(`${BUILD_FTS5}; INSERT INTO words (words) VALUES ('optimize'); COMMIT; ANALYZE`);
      sqlite.close();
    }),
  );
}

/** By column. Its properties are columns of their own. */
export const LANCE_INDEXES = {
  title: () => lanceIndexes().fts({ withPosition: false, stem: false, removeStopWords: false }),
  genres: () => lanceIndexes().labelList(),
  lang: () => lanceIndexes().bitmap(),
  rating: () => lanceIndexes().bitmap(),
  price: () => lanceIndexes().bitmap(),
};

export function lanceCatalogue(dataset: Dataset): Promise<string> {
  return cached(join(DATA_FOLDER, dataset.name, 'lance'), (path) =>
    withFlatRows(dataset, async (source, sql) => {
      const table = await createLanceTable(source, sql, path, 'films');
      for (const [column, config] of Object.entries(LANCE_INDEXES))
        await table.createIndex(column, { config: config(), replace: true });
    }),
  );
}
