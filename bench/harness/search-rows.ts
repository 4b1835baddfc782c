import type { Database } from 'bitloom';

type SearchOptions = Parameters<Database['search']>[1];

/** Runs SQL, or a search given as JSON. A search's total, facets and rows come as rows of a part, a key and a number. */
export async function rowsOf(db: Database, query: string): Promise<object[]> {
  if (!query.startsWith('{')) return (await db.query(query)).rows;
  const { table, ...options } = JSON.parse(query) as SearchOptions & { table: string };
  const { total, facets, rows } = await db.search(table, options);
  return [
    { part: 'total', key: '', number: total },
    ...Object.entries(facets).flatMap(([part, entries]) =>
      entries.map(({ value, count }) => ({ part, key: String(value), number: count })),
    ),
    ...rows.map((row) => ({ part: 'row', key: row.title, number: row.id })),
  ];
}
