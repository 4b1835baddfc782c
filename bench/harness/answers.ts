/** One value, or rows as arrays or objects. The order of rows does not matter, since ties may fall either way. */
export type Answer = string | number | bigint | readonly object[];

const TOLERANCE = 1e-9;

function cellText(cell: unknown): string {
  return String(cell)
    .replace(/^(-?\d+\.\d*?)0+$/, '$1')
    .replace(/^(-?\d+)\.$/, '$1');
}

function sortedRows(answer: Answer): unknown[][] {
  const rows: unknown[][] = typeof answer === 'object' ? answer.map(Object.values) : [[answer]];
  const sortText = (cell: unknown): string =>
    typeof cell === 'number' && !Number.isInteger(cell) ? cellText(cell.toPrecision(8)) : cellText(cell);
  return rows
    .map((row) => ({ row, key: row.map(sortText).join('|') }))
    .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key))
    .map(({ row }) => row);
}

export function sameCell(a: unknown, b: unknown): boolean {
  if (typeof a !== 'number' || typeof b !== 'number') return cellText(a) === cellText(b);
  // INT columns are numbers too, and must be exact.
  if (Number.isSafeInteger(a) && Number.isSafeInteger(b)) return a === b;
  return a === b || Math.abs(a - b) <= TOLERANCE * Math.abs(b);
}

/** Says how two answers differ, if they do. Doubles may differ in the tenth digit; all else must be exact. */
export function difference(actual: Answer, expected: Answer): string | undefined {
  const [got, wanted] = [sortedRows(actual), sortedRows(expected)];
  if (got.length !== wanted.length) return `${got.length} rows against ${wanted.length}`;
  const at = got.findIndex(
    (row, i) => row.length !== wanted[i].length || row.some((cell, j) => !sameCell(cell, wanted[i][j])),
  );
  return at < 0 ? undefined : `(${got[at].join(', ')}) against (${wanted[at].join(', ')})`;
}
