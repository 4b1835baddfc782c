import type { RandomSequence } from '../../fixtures/tpch/random.js';

export type Family =
  'boolean' | 'integer' | 'decimal' | 'float' | 'special float' | 'inexact real' | 'text' | 'date' | 'timestamp';

export interface RandomColumn {
  readonly name: string;
  readonly type: string;
  readonly family: Family;
  /** Whether its values are small enough that arithmetic on them cannot overflow. */
  readonly small: boolean;
  /** For integers: a number that all its values lie near, if they do. */
  readonly centre?: bigint;
  /** A value of the type, as text. Often one that the column holds. */
  draw(random: RandomSequence): string;
}

export interface RandomTable {
  readonly name: string;
  /** The first is `id`, which numbers the rows. */
  readonly columns: readonly RandomColumn[];
  readonly rows: readonly (readonly (string | null)[])[];
}

const WORDS = ['', 'a', 'ab', 'abc', 'Ab', 'b', 'ox', 'oxen', 'o x', "it's", 'é', 'ü', '～', '😀', '50%', 'a_b', 'zz'];

function nearEdges(bits: number): (random: RandomSequence) => string {
  const max = 2n ** BigInt(bits - 1) - 1n;
  const centres = [-max + 20n, 0n, max - 20n, ...[2n ** 31n, 2n ** 53n, -(2n ** 53n)].filter(() => bits > 53)];
  return (random) => String(random.pick(centres) + BigInt(random.between(-20, 20)));
}

function moment(random: RandomSequence, length: number): string {
  const day = random.pick([19_700, 19_700, 19_700, -3650, 2_932_000, -700_000]) + random.between(0, 400);
  const second = random.pick([0, 86_399, random.between(0, 86_399)]);
  return new Date((day * 86_400 + second) * 1000).toISOString().replace('T', ' ').slice(0, length);
}

type Kind = readonly [type: string, family: Family, small: boolean, draw: RandomColumn['draw'], centre?: bigint];

/** Integers that doubles cannot tell apart, but whose differences are small. */
function clustered(type: string, centre: bigint, spread: number): Kind {
  return [type, 'integer', false, (random) => String(centre + BigInt(random.between(-spread, spread))), centre];
}

const NANOSECONDS_IN_2023 = 1_700_000_000_000_000_000n;

const KINDS: readonly Kind[] = [
  ['BOOLEAN', 'boolean', false, (random) => random.pick(['true', 'false'])],
  ['TINYINT', 'integer', false, nearEdges(8)],
  ['SMALLINT', 'integer', false, nearEdges(16)],
  ['INT', 'integer', true, (random) => String(random.between(-1000, 1000))],
  ['INT', 'integer', false, nearEdges(32)],
  ['BIGINT', 'integer', true, (random) => String(random.between(0, 100_000))],
  ['BIGINT', 'integer', false, nearEdges(64)],
  ['LARGEINT', 'integer', false, nearEdges(100)],
  ['DECIMAL(9,2)', 'decimal', true, (random) => (random.between(-50_000, 50_000) / 100).toFixed(2)],
  ['DECIMAL(30,4)', 'decimal', false, (random) => `${nearEdges(70)(random)}.${random.between(1000, 9999)}`],
  // Eighths are exact in both float types, so that every system agrees on which are equal.
  ['REAL', 'float', false, (random) => String(random.between(-800, 800) / 8)],
  ['DOUBLE', 'float', true, (random) => String(random.between(-80_000, 80_000) / 8)],
  ['DOUBLE', 'special float', false, (random) => random.pick(['NaN', 'Infinity', '-Infinity', '0', '-1.5', '1e+300'])],
  ['VARCHAR(12)', 'text', false, (random) => random.pick(WORDS) + random.pick(WORDS)],
  ['TEXT', 'text', false, (random) => `${random.pick(WORDS)} item ${random.between(0, 1e6)} ${random.pick(WORDS)}.`],
  ['DATE', 'date', false, (random) => moment(random, 10)],
  ['TIMESTAMP', 'timestamp', false, (random) => moment(random, 19) + random.pick(['', '', '.5', '.000001'])],
  clustered('BIGINT', NANOSECONDS_IN_2023, 40),
  clustered('BIGINT', NANOSECONDS_IN_2023, 3000),
  clustered('BIGINT', -(2n ** 53n), 3),
  clustered('LARGEINT', 2n ** 64n, 40),
  ['DOUBLE', 'float', false, (random) => random.pick(['-0', '-0', '0', '0', '-1', '0.5', '2'])],
  ['REAL', 'inexact real', false, (random) => String(random.between(-30, 30) / 10)],
];

/** A table with a column of every type, each with its own cardinality, skew, clustering and share of NULLs. */
export function randomTable(random: RandomSequence, name: string, rowCount: number): RandomTable {
  const id: RandomColumn = {
    name: 'id',
    type: 'INT',
    family: 'integer',
    small: true,
    draw: (from) => String(from.between(0, rowCount)),
  };
  const filled = KINDS.map(([type, family, small, drawAny, centre], at) => {
    const pool = Array.from({ length: random.pick([1, 2, 5, 30, 300, rowCount]) }, () => drawAny(random));
    const nullShare = random.pick([0, 0, 0.02, 0.3, 0.9]);
    const placeOf = random.pick([
      () => random.fraction(),
      () => random.fraction() ** 6,
      (row: number) => row / rowCount,
    ]);
    const values = Array.from({ length: rowCount }, (_, row) =>
      random.fraction() < nullShare ? null : pool[Math.floor(placeOf(row) * pool.length)],
    );
    const draw = (from: RandomSequence) => (from.fraction() < 0.75 ? from.pick(pool) : drawAny(from));
    return { column: { name: `${family.replace(' ', '_')}${at}`, type, family, small, centre, draw }, values };
  });
  return {
    name,
    columns: [id, ...filled.map(({ column }) => column)],
    rows: Array.from({ length: rowCount }, (_, row) => [String(row), ...filled.map(({ values }) => values[row])]),
  };
}

export function quote(text: string | null): string {
  return text === null ? 'NULL' : `'${text.replaceAll("'", "''")}'`;
}

export function createStatement({ name, columns }: RandomTable): string {
  return `CREATE TABLE ${name} (${columns.map((column) => `${column.name} ${column.type}`).join(', ')})`;
}

export function insertStatement({ name, rows }: RandomTable): string {
  return `INSERT INTO ${name} VALUES ${rows.map((row) => `(${row.map(quote).join(',')})`).join(',')}`;
}

export function indexStatements({ name, columns }: RandomTable, method = 'BITMAP'): string {
  return columns.map((column) => `CREATE INDEX ON ${name} (${column.name}) USING ${method}`).join(';');
}
