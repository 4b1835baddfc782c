// Compiled against the schema that `bitloom types` prints for the database of types.test.ts. `accepted` is also run.
import type { Bucket, Database, Facet, FilterOf, JsonNumber, JsonValue, NewRow, Result, Row, RowOf } from 'bitloom';
import { open, typedValue } from 'bitloom';
import type { Schema } from './schema.js';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** A call compiles only if the value has just the type that was expected. */
function exactly<Expected>() {
  return <Actual>(_value: Actual & (Same<Actual, Expected> extends true ? unknown : { differs: Actual })) => {};
}

interface Every {
  flag: boolean;
  tiny: number;
  small: number;
  whole: number;
  big: bigint;
  large: bigint;
  single: number;
  wide: number;
  exact: string;
  letter: string;
  short: string;
  day: string;
  moment: string;
  instant: string;
  clock: string;
  span: string;
  uid: string;
  bytes: Uint8Array;
  doc: JsonValue;
  bigs: (bigint | null)[];
  days: (string | null)[];
}

export const EVERY = {
  flag: true,
  tiny: 1,
  small: 2,
  whole: 3,
  big: 4n,
  large: 5n,
  single: 0.5,
  wide: 0.25,
  exact: '1.50',
  letter: 'a',
  short: 'b',
  day: '2024-06-01',
  moment: '2024-06-01 08:30:00',
  instant: '2024-06-01T08:30:00Z',
  clock: '08:30:00',
  span: '2 days',
  uid: '00000000-0000-0000-0000-000000000001',
  bytes: new Uint8Array([1]),
  doc: { a: [1] },
  bigs: [1n, null],
  days: ['2024-06-01'],
} satisfies Every;

export async function accepted(path: string) {
  const db = await open<Schema>(path);
  await db.insert('every', EVERY);
  const every = (await db.select('every')).rows;
  exactly<Every[]>()(every);
  await db.count('every', { flag: [true, false], big: 4, whole: { lt: 9n }, exact: { gte: 1.5 }, day: new Date() });
  await db.count('every', {
    bytes: EVERY.bytes,
    days: { has: new Date() },
    uid: EVERY.uid,
    doc: { eq: '1', hasAll: [1] },
  });

  const film: NewRow<Schema['films']> = { id: 1, genres: ['War'], props: { audio: { lang: 'fr' } }, price: 7 };
  await db.insert('films', [film, { id: 2, title: null }], { onConflict: { update: ['title'] } });
  const filter: FilterOf<Schema['films']> = {
    genres: { hasAll: ['War'] },
    'props.audio.lang': 'fr',
    $or: [{ title: { matchPrefix: 'les mis' } }, { title: null }, { $not: { id: typedValue('1', 'INT') } }],
  };
  const found = await db.search('films', {
    filter,
    columns: ['id', 'title'],
    facets: ['genres', 'props.audio.lang', { column: 'price', buckets: [5, 10] }, { column: 'id' }],
    orderBy: [{ price: 'desc nulls last' }, 'id', 'props.rank'],
  });
  exactly<{ id: number; title: string | null }[]>()(found.rows);
  exactly<{
    genres: Facet<string | null>[];
    'props.audio.lang': Facet<string | number | bigint | boolean | JsonNumber | null>[];
    price: Facet<Bucket<number>>[];
    id: Facet<number>[];
  }>()(found.facets);
  exactly<RowOf<Schema['films']>[]>()((await db.search('films')).rows);
  exactly<{ id: number | null }[]>()((await db.select('cheap')).rows);

  const session = db.session();
  await session.transaction(async (tx) => {
    exactly<{ price: string }[]>()((await tx.select('films', { columns: ['price'] })).rows);
    exactly<{ title: Facet<string | null>[] }>()((await tx.facets('films', { columns: ['title'] })).facets);
  });

  await db.insert('s.t', { a: 1 });
  await db.insert('s.hidden', { b: 1 });

  const odd = 'odd"; */ \\\n\u2028\u001b';
  await db.insert(odd, { 2024: 1, 'a.b': 'x', new: true });
  await db.select(odd, { filter: { 2024: 1, 'a.b': { like: 'x%' } }, orderBy: { new: 'desc' } });
  await db.count(odd, { constructor: 'Lotus' });
  await db.close();
  return { every, found };
}

export async function refused(db: Database<Schema>) {
  // @ts-expect-error: no such table
  await db.count('flims');
  // @ts-expect-error: no such column
  await db.count('films', { id: 1, yaer: 5 });
  // @ts-expect-error: no such column, further in
  await db.count('films', { $or: [{ $not: { id: 1, yaer: 5 } }] });
  // @ts-expect-error: no such operator
  await db.count('films', { id: { lt: 9, gtee: 5 } });
  // @ts-expect-error: a string for a number
  await db.count('films', { id: ['5'] });
  // @ts-expect-error: a number for a date
  await db.count('every', { day: { gt: 5 } });
  // @ts-expect-error: not text
  await db.count('films', { price: { like: '1%' } });
  // @ts-expect-error: not an array
  await db.count('films', { title: { has: 'x' } });
  // @ts-expect-error: not an element
  await db.count('films', { genres: { hasAny: [1] } });
  // @ts-expect-error: an array is not its element
  await db.count('films', { genres: 'War' });
  // @ts-expect-error: not JSON
  await db.count('films', { 'title.x': 1 });
  // @ts-expect-error: no such column
  await db.select('films', { columns: ['id', 'titel'] });
  // @ts-expect-error: no such column
  await db.select('films', { orderBy: [{ titel: 'asc' }] });
  // @ts-expect-error: not selected
  (await db.select('films', { columns: ['id'] })).rows[0].title;
  // @ts-expect-error: no such column
  await db.facets('films', { columns: ['genre'] });
  // @ts-expect-error: boundaries of another type
  await db.search('films', { facets: [{ column: 'id', buckets: ['a'] }] });
  // @ts-expect-error: not asked for
  (await db.search('films')).facets.genres;
  // @ts-expect-error: id has no default
  await db.insert('films', { title: 'x' });
  // @ts-expect-error: NOT NULL
  await db.insert('films', [{ id: 1, price: null }]);
  // @ts-expect-error: no such column
  await db.session().insert('films', { id: 1, titel: 'x' });
  // @ts-expect-error: no such column
  await db.insert('films', { id: 1 }, { onConflict: { update: ['titel'] } });
  // @ts-expect-error: a view
  await db.transaction((tx) => tx.insert('cheap', { id: 1 }));
}

export async function untyped(typed: Database<Schema>, name: string) {
  const db = await open(name);
  const plain: Database = typed;
  await plain.count(name, { [name]: { gte: 5 }, $or: [{ a: [1] }] });
  await db.insert(name, [{ any: 1 }], { onConflict: { update: [name] } });
  exactly<Row[]>()((await db.select('t', { columns: ['a'], orderBy: { [name]: 'desc' } })).rows);
  exactly<{ a: 1 }[]>()((await db.select<{ a: 1 }>('t', { columns: ['a'] })).rows);
  exactly<Record<string, Facet[]>>()((await db.facets('t', { columns: ['a', { column: name, buckets: [1] }] })).facets);
  exactly<{ a: 1 }[]>()((await db.search<{ a: 1 }>('t', { facets: ['a'] })).rows);
  const inferred: Result<{ a: 1 }> = await db.select('t');
  return inferred;
}
