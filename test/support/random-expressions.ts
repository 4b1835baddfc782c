import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { FORMS, type Kind } from './random-forms.js';
import { quote, type RandomColumn, type RandomTable } from './random-tables.js';

const COLUMNS_OF: Readonly<Record<string, (column: RandomColumn) => boolean>> = {
  boolean: ({ family }) => family === 'boolean',
  int: ({ family, small }) => family === 'integer' && small,
  wide: ({ family, small }) => family === 'integer' && !small,
  clustered: ({ centre }) => centre !== undefined,
  decimal: ({ family, small }) => family === 'decimal' && small,
  float: ({ family, type }) => family === 'float' && type === 'DOUBLE',
  special: ({ family }) => family === 'special float',
  real: ({ family }) => family === 'inexact real',
  text: ({ family }) => family === 'text',
  date: ({ family }) => family === 'date',
  timestamp: ({ family }) => family === 'timestamp',
};

/** Fills in the forms of `random-forms.ts` with a table's columns. */
export class ExpressionWriter {
  private readonly random: RandomSequence;
  private readonly table: RandomTable;

  constructor(random: RandomSequence, table: RandomTable) {
    this.random = random;
    this.table = table;
  }

  /** An expression with at most `depth` levels of operations. */
  of(kind: Kind, depth = 2): string {
    const { random } = this;
    if (kind === 'inexact' || (depth > 0 && random.fraction() < 0.7))
      return `(${this.fill(random.pick(FORMS[kind]), depth - 1)})`;
    if (kind === 'int' && random.fraction() < 0.3) return this.offset();
    const { name, type, draw } = this.column(kind);
    if (random.fraction() < 0.85) return name;
    return `CAST(${quote(random.fraction() < 0.1 ? null : draw(random))} AS ${type})`;
  }

  /** The form, with an expression of at most `depth` levels in each of its gaps. */
  fill(form: string, depth = 1): string {
    const start = form.indexOf('{');
    if (start < 0) return form;
    const { options, end } = readGap(form, start);
    const filling = options.length > 1 ? this.fill(this.random.pick(options), depth) : this.named(options[0], depth);
    return form.slice(0, start) + filling + this.fill(form.slice(end), depth);
  }

  private named(gap: string, depth: number): string {
    if (gap.endsWith('!')) return this.column(gap.slice(0, -1)).name;
    return gap === 'offset' ? this.offset() : this.of(gap as Kind, depth);
  }

  /** A small difference of two large integers. */
  private offset(): string {
    const { name, centre } = this.column('clustered');
    const near = this.table.columns.filter((column) => column.centre === centre).map((column) => column.name);
    return `(${name} - ${this.random.pick([`(${centre})`, ...near])})::${this.random.pick(['BIGINT', 'BIGINT', 'INT'])}`;
  }

  private column(kind: string): RandomColumn {
    return this.random.pick(this.table.columns.filter(COLUMNS_OF[kind]));
  }
}

/** The options of the gap that opens at `start`, which may hold gaps of their own, and where the form goes on. */
function readGap(form: string, start: number): { options: string[]; end: number } {
  const options = [''];
  for (let at = start + 1, nesting = 0; at < form.length; at++) {
    const letter = form[at];
    if (nesting === 0 && letter === '}') return { options, end: at + 1 };
    nesting += Number(letter === '{') - Number(letter === '}');
    if (nesting === 0 && letter === '|') options.push('');
    else options[options.length - 1] += letter;
  }
  throw new Error(`a gap is not closed in ${form}`);
}
