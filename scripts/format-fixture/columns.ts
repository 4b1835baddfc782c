// Columns whose values are functions of the row's number, chosen so that between them they need every page encoding.
import type { TextRow } from './expected.js';

export interface ModelColumn {
  readonly name: string;
  readonly type: string;
  readonly valueAt: (row: number) => string | number | bigint | boolean | null;
}

/** Scatters row numbers over 32 bits. */
function scatter(row: number): number {
  const mixed = Math.imul(row + 1, 0x9e37_79b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0x85eb_ca6b) >>> 0;
}

function column(name: string, type: string, valueAt: ModelColumn['valueAt']): ModelColumn {
  return { name, type, valueAt };
}

/** The first rows hold the `edges`, and one row in 13 is NULL. */
function nullable(name: string, type: string, edges: readonly string[], usual: ModelColumn['valueAt']): ModelColumn {
  return column(name, type, (row) => edges[row] ?? (scatter(row + name.length) % 13 === 0 ? null : usual(row)));
}

function signedBounds(bits: bigint): string[] {
  return [String(-(2n ** (bits - 1n))), String(2n ** (bits - 1n) - 1n)];
}

/** As `2024-01-01 00:00:00`. */
function moment(seconds: number): string {
  return new Date(Date.UTC(2024, 0, 1, 0, 0, seconds)).toISOString().slice(0, 19).replace('T', ' ');
}

const NINES = `${'9'.repeat(28)}.${'9'.repeat(10)}`;

export const EVERY_TYPE: readonly ModelColumn[] = [
  column('id', 'INT', (row) => row),
  nullable('flag', 'BOOLEAN', [], (row) => row % 3 === 0),
  nullable('tiny', 'TINYINT', signedBounds(8n), (row) => row % 100),
  nullable('small', 'SMALLINT', signedBounds(16n), (row) => Math.floor(row / 300)),
  nullable('medium', 'INT', signedBounds(32n), (row) => (scatter(row) % 5) ** 13),
  nullable('big', 'BIGINT', signedBounds(64n), (row) => scatter(row) * 1021 + row),
  nullable('large', 'LARGEINT', signedBounds(128n), (row) => BigInt((row % 40) - 20) * 10n ** 30n),
  nullable('price', 'DECIMAL(9,2)', ['-0.01'], (row) => ((scatter(row) % 400) / 4).toFixed(2)),
  nullable('exact', 'DECIMAL(38,10)', [NINES, `-${NINES}`], (row) => `${1 + (row % 30)}000000000000.0000000001`),
  nullable('single', 'REAL', ['0.1', 'NaN'], (row) => (row % 64) / 4),
  nullable('ratio', 'DOUBLE', ['NaN', 'Infinity', '-Infinity'], (row) => (row % 200) / 7),
  nullable('code', 'CHAR(3)', ['', 'é€😀'], (row) => ['AIR', 'SEA', 'RD'][scatter(row) % 3]),
  nullable('label', 'VARCHAR(20)', [], (row) => `label ${2 * row}`),
  nullable('note', 'TEXT', ['a "long"\nline '.repeat(900)], (row) => `заметка ${row % 700}`),
  nullable('day', 'DATE', ['0001-01-01', '9999-12-31'], (row) => moment((row % 400) * 86_400).slice(0, 10)),
  nullable('moment', 'TIMESTAMP', ['0001-01-01 00:00:00', '9999-12-31 23:59:59.999999'], (row) => moment(row * 61)),
];

const UUID_BOUNDS = ['00000000-0000-0000-0000-000000000000', 'ffffffff-ffff-ffff-ffff-ffffffffffff'];
const COLOURS = ['red', 'green', '"sky blue"', 'NULL'];

/** Each of these has a bitmap index, but for `token`, which has a Bloom filter. */
export const LATER_SCALARS: readonly ModelColumn[] = [
  nullable('instant', 'TIMESTAMPTZ', ['0001-01-01 00:00:00+00'], (row) => `${moment(row * 61)}+00`),
  nullable('clock', 'TIME', ['24:00:00', '00:00:00.000001'], (row) => moment((row % 50) * 997).slice(11)),
  nullable('span', 'INTERVAL', ['-1 years -2 mons +3 days -04:05:06.7'], (row) => `${2 + (row % 9)} days`),
  nullable('blob', 'BYTEA', ['\\x', '\\x00ff80'], (row) => `\\x${(0x1000 + (row % 40) * 999).toString(16)}`),
  nullable('token', 'UUID', UUID_BOUNDS, (row) => `${10_000_000 + 2 * row}${UUID_BOUNDS[0].slice(8)}`),
];

/** With the kind of term index that each has. */
export const TERM_COLUMNS: readonly (readonly [ModelColumn, string])[] = [
  [nullable('tags', 'TEXT[]', ['{}', '{\x01,é}'], (row) => `{${COLOURS[row % 4]},${COLOURS[row % 3]}}`), 'elements'],
  [
    nullable('sizes', 'BIGINT[]', [`[0:1]={${signedBounds(64n)}}`], (row) => `{${row % 7},${-1 - (row % 3)}}`),
    'elements',
  ],
  [nullable('weights', 'DOUBLE[]', ['{NaN,-Infinity}'], (row) => `{${(row % 5) / 4 - 0.75}}`), 'elements'],
  [
    nullable('props', 'JSON', ['null', '[1.50,12345678901234567890]'], (row) =>
      JSON.stringify({ size: row % 6, audio: { lang: ['fr', 'en'][row % 2] } }),
    ),
    'paths',
  ],
  [
    nullable('title', 'TEXT', ['', 'Les Misérables'], (row) => `Part ${row % 8} of ${row % 3 ? 'War' : 'Peace'}`),
    'words',
  ],
];

/** For a segment of two pages. The kinds' rows need each of roaring's containers: runs, an array and a bitmap. */
export const TWO_PAGES: readonly ModelColumn[] = [
  column('block', 'INT', (row) => 2 * Math.floor(row / 1000)),
  column('kind', 'TEXT', (row) => {
    if (row >= 30_000 && row < 34_000) return 'run';
    return row % 100 === 0 ? 'sparse' : ['dense', null][row % 2];
  }),
  // A page of numbers, and then one of wide integers.
  column('widening', 'BIGINT', (row) => (row === 69_000 ? 2n ** 60n : 1)),
];

export function rowsOf(columns: readonly ModelColumn[], start: number, end: number): TextRow[] {
  return Array.from({ length: end - start }, (_, at) =>
    columns.map(({ valueAt }) => valueAt(start + at)?.toString() ?? null),
  );
}
