import stringWidth from 'string-width';
import { escapeControls } from './terminal.js';

export interface TableColumn {
  readonly name: string;
  /** Aligned to the right, and never cut. */
  readonly numeric?: boolean;
}

export type TableRow = readonly (string | null)[];

/** Text is not cut to less than this: the rows are shown as records instead. */
const NARROWEST_TEXT = 24;
/** One very long value does not pad every other row to its length. */
const WIDEST_PADDING = 200;
const SEPARATOR = ' │ ';
const PLAIN_ASCII = /^[ -~]*$/;

function widthOf(text: string): number {
  return PLAIN_ASCII.test(text) ? text.length : stringWidth(text);
}

function shown(value: string | null): string {
  return value === null ? 'NULL' : escapeControls(value);
}

function cut(text: string, width: number): string {
  // No character is wider than two cells, and few clusters are longer than this.
  const start = text.slice(0, 8 * width);
  if (start === text && widthOf(text) <= width) return text;
  let kept = '';
  let used = 1;
  for (const character of start) {
    used += widthOf(character);
    if (used > width) break;
    kept += character;
  }
  return `${kept}…`;
}

function pad(text: string, width: number, toTheRight = false): string {
  const padding = ' '.repeat(Math.max(0, width - widthOf(text)));
  return toTheRight ? padding + text : text + padding;
}

/** Narrows the widest text columns until all fit in `room`. Gives undefined if they cannot. */
function fitWidths(columns: readonly TableColumn[], natural: readonly number[], room: number): number[] | undefined {
  for (let cap = WIDEST_PADDING; cap >= NARROWEST_TEXT; cap--) {
    const widths = natural.map((width, i) => (columns[i].numeric ? width : Math.min(width, cap)));
    if (widths.reduce((sum, width) => sum + SEPARATOR.length + width) <= room) return widths;
  }
  return undefined;
}

/** Draws rows as an aligned table, or as one record after another where the terminal is too narrow for that. */
export class TableLayout {
  private readonly names: readonly string[];
  private readonly widths: readonly number[] | undefined;
  private readonly cutsText: boolean;
  private recordCount = 0;

  /** `sample` sets the widths. Without `room`, the width of a terminal, nothing is ever cut. */
  constructor(
    private readonly columns: readonly TableColumn[],
    sample: readonly TableRow[],
    private readonly room = Number.POSITIVE_INFINITY,
  ) {
    this.names = columns.map(({ name }) => escapeControls(name));
    const natural = this.names.map((name, i) =>
      sample.reduce((width, row) => Math.max(width, widthOf(shown(row[i]))), widthOf(name)),
    );
    // A lone column, such as a query plan, can wrap without spoiling anything.
    this.cutsText = Number.isFinite(room) && columns.length > 1;
    const widths = fitWidths(columns, natural, room);
    // A lone row, such as a table's definition, is better shown whole as a record.
    const cutsLoneRow = this.cutsText && sample.length === 1 && widths?.some((width, i) => width < natural[i]);
    this.widths = cutsLoneRow ? undefined : widths;
  }

  heading(): string {
    if (this.widths === undefined) return '';
    return `${this.line(this.names, this.widths)}${this.widths.map((width) => '─'.repeat(width)).join('─┼─')}\n`;
  }

  rows(rows: readonly TableRow[]): string {
    const { widths } = this;
    return rows.map((row) => (widths ? this.line(row.map(shown), widths) : this.record(row))).join('');
  }

  private line(cells: readonly string[], widths: readonly number[]): string {
    const fitted = cells.map((cell, i) => {
      if (this.columns[i].numeric) return pad(cell, widths[i], true);
      const text = this.cutsText ? cut(cell, widths[i]) : cell;
      return i === cells.length - 1 ? text : pad(text, widths[i]);
    });
    return `${fitted.join(SEPARATOR)}\n`;
  }

  private record(row: TableRow): string {
    const nameWidth = Math.max(...this.names.map(widthOf));
    const fields = row.flatMap((value, i) =>
      (value?.split('\n') ?? [null]).map(
        (line, n) => `${pad(n === 0 ? this.names[i] : '', nameWidth)}${SEPARATOR}${shown(line)}\n`,
      ),
    );
    return `${`── row ${++this.recordCount} `.padEnd(Math.min(this.room, 2 * NARROWEST_TEXT), '─')}\n${fields.join('')}`;
  }
}
