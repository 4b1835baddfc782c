import { formatValue } from '../shell/format.js';
import type { QueryAnswer } from './use-run.js';

const MAX_BARS = 100;
const MAX_SERIES = 6;
const NUMBER_TYPE = /^(TINYINT|SMALLINT|INT|BIGINT|LARGEINT|REAL|DOUBLE|DECIMAL(\(.*\))?)$/;
const TIME_TYPE = /^(DATE|TIMESTAMP|TIMESTAMPTZ)$/;

export interface ChartData {
  readonly kind: 'categories' | 'time' | 'numbers';
  readonly name: string;
  /** Ascending: a bar's place, seconds since 1970, or the number. */
  readonly xs: number[];
  readonly labels: readonly string[];
  readonly series: readonly { readonly name: string; readonly ys: (number | null)[]; readonly labels: string[] }[];
}

/** A result suits a chart if its first column tells the rows apart, and a later one has numbers. */
export function chartOf({ columns: [first, ...rest], rows }: QueryAnswer): ChartData | undefined {
  const measures = rest.filter(({ type }) => NUMBER_TYPE.test(type)).slice(0, MAX_SERIES);
  if (measures.length === 0) return undefined;
  const kind = TIME_TYPE.test(first.type) ? 'time' : NUMBER_TYPE.test(first.type) ? 'numbers' : 'categories';
  if (kind === 'categories' && rows.length > MAX_BARS) return undefined;
  const points = rows
    .flatMap((row, at) => {
      const x = kind === 'categories' ? at : (kind === 'time' ? secondsOf : numberOf)(row[first.name]);
      return x === null ? [] : [{ x, row }];
    })
    .sort((a, b) => a.x - b.x);
  const labelsOf = (name: string): string[] =>
    points.map(({ row }) => (row[name] === null ? 'NULL' : formatValue(row[name])));
  const labels = labelsOf(first.name);
  if (points.length < 2 || new Set(points.map(({ row }) => JSON.stringify(row[first.name]))).size < points.length) {
    return undefined;
  }
  const series = measures.map(({ name }) => ({
    name,
    ys: points.map(({ row }) => numberOf(row[name])),
    labels: labelsOf(name),
  }));
  return { kind, name: first.name, xs: points.map(({ x }) => x), labels, series };
}

function numberOf(value: unknown): number | null {
  return value !== null && Number.isFinite(Number(value)) ? Number(value) : null;
}

/** A time with no offset is read as UTC, and drawn so, whatever the browser's zone. */
function secondsOf(value: unknown): number | null {
  const text = String(value)
    .replace(' ', 'T')
    .replace(/(:\d\d(\.\d+)?[+-]\d\d)$/, '$1:00');
  return numberOf(Date.parse(/T[\d:.]+$/.test(text) ? `${text}Z` : text) / 1000);
}
