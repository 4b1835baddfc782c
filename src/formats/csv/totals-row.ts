// A spreadsheet often ends with a row of totals. Its label could also be data, so only its sums prove what it is.
import { parseNumeral } from '../../core/text/numbers.js';
import { isNumeric, scaleOf } from '../../core/values/types.js';
import { type Batch, valueAt } from '../../core/vectors/vector.js';
import { bufferOf, isLineEnd, SPACE } from '../ascii.js';
import { type ColumnPlan, chunkOf } from '../records/chunk.js';
import { plainNumber, splitUnit } from '../records/spellings.js';
import type { Dialect } from './dialect.js';
import { looksLikeValue, readRows } from './sniff.js';

const LABEL =
  /^(?:(?:grand |sub-? ?)?totals?|sum|summe|gesamt(?:summe)?|totale|totaal|total général|suma|итого|合计|合計|总计) ?:?$/i;

/** A row of sums is no longer than this, even at the most columns. */
const MAX_ROW_BYTES = 256 * 1024;

export interface TotalsRow {
  /** Where it starts in the text. */
  readonly start: number;
  readonly label: string;
  readonly fields: readonly string[];
}

/** The text's last row that is not blank, if it has a label such as "Total" and then some number. */
export function findTotalsRow(text: Uint8Array, dialect: Dialect): TotalsRow | undefined {
  const delimiter = dialect.delimiter.charCodeAt(0);
  let end = text.length;
  while (end > 0 && (text[end - 1] <= SPACE || text[end - 1] === delimiter)) end--;
  let start = end;
  for (; start > 0 && !isLineEnd(text[start - 1]); start--) if (end - start > MAX_ROW_BYTES) return undefined;
  const line = bufferOf(text).toString('utf8', start, end);
  const [label] = line.replaceAll(dialect.quote, '').replaceAll(dialect.delimiter, '\n').trim().split('\n', 1);
  if (!LABEL.test(label.trim())) return undefined;
  // With an odd count of quotes, the line is the end of a longer field.
  if (dialect.quote !== '' && line.split(dialect.quote).length % 2 === 0) return undefined;
  const [{ fields }] = readRows(chunkOf(text.subarray(start, end), true), dialect, { offset: 0, lines: 0 });
  return fields.some(looksLikeValue) ? { start, label: label.trim(), fields } : undefined;
}

/** Adds up the rows above a row of totals. */
export class ColumnSums {
  private readonly plans: readonly ColumnPlan[];
  private readonly sums: Float64Array;
  private rows = 0;

  constructor(plans: readonly ColumnPlan[]) {
    this.plans = plans;
    this.sums = new Float64Array(plans.length);
  }

  add({ columns, length }: Batch): void {
    this.rows += length;
    for (const [i, { type }] of this.plans.entries()) {
      if (isNumeric(type))
        for (let row = 0; row < length; row++) this.sums[i] += Number(valueAt(columns[i], row, type));
    }
  }

  /**
   * Whether the row holds its label, sums, and nothing else. `columns` has each field's column, or a negative number.
   * A zero, or a copy of a lone row, proves nothing.
   */
  explain(fields: readonly string[], columns: readonly number[]): boolean {
    const given = fields.flatMap((field, i) => (/^-?$/.test(field.trim()) ? [] : { field, column: columns[i] }));
    const claims = given.slice(1).filter(({ column }) => column >= 0);
    const proving = this.rows > 1 && claims.some(({ field }) => /[1-9]/.test(field));
    return proving && claims.every(({ field, column }) => this.matches(column, field));
  }

  /** Whether the field is the column's sum, to the digits written. */
  private matches(column: number, field: string): boolean {
    const { type, spelling } = this.plans[column];
    const plain = plainNumber(splitUnit(field.trim()).number, spelling.mark) ?? '';
    const numeral = parseNumeral(plain);
    if (!numeral || !isNumeric(type)) return false;
    const sum = this.sums[column] / 10 ** scaleOf(type);
    return Math.abs(sum - Number(plain)) <= Math.max(0.5 * 10 ** -numeral.scale, Math.abs(sum) * ROUNDING);
  }
}

/** The share of a sum that adding doubles may lose. */
const ROUNDING = 1e-12;
