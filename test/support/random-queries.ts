import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { type Family, quote, type RandomColumn, type RandomTable } from './random-tables.js';

const COMPARISONS = ['=', '=', '<>', '<', '<=', '>', '>='];
const NUMERIC: readonly Family[] = ['integer', 'decimal', 'float'];

/** Writes SQL over one table that means the same to Bitloom and to DuckDB, and never fails. */
export class QueryWriter {
  private readonly random: RandomSequence;
  private readonly table: RandomTable;

  constructor(random: RandomSequence, table: RandomTable) {
    this.random = random;
    this.table = table;
  }

  predicate(depth = 3): string {
    const { random } = this;
    if (depth === 0 || random.fraction() < 0.25) return this.test();
    const terms = this.several(2, 3, () => this.predicate(depth - 1));
    return `${random.pick(['', '', '', 'NOT '])}(${terms.join(random.pick([' AND ', ' OR ']))})`;
  }

  count(): string {
    const counted = this.random.pick(['*', '*', this.column().name]);
    return `SELECT count(${counted}) FROM ${this.table.name} WHERE ${this.predicate()}`;
  }

  /** `ordered` says whether the order of its rows is fully determined. */
  query(): { sql: string; ordered: boolean } {
    const { random } = this;
    const from = `FROM ${this.table.name}${random.fraction() < 0.8 ? ` WHERE ${this.predicate(2)}` : ''}`;
    const values = this.several(1, 3, () => this.value());
    const aggregates = this.several(1, 4, () => this.aggregate()).join(', ');
    const places = values.map((_, at) => at + 1);
    const order = places.map((place) => place + random.pick(['', ' DESC', ' NULLS FIRST', ' DESC NULLS LAST']));
    const limit = `LIMIT ${random.pick([0, 1, 7, 100])} OFFSET ${random.pick([0, 0, 3])}`;
    const having = random.pick(['', '', ' HAVING count(*) > 2']);
    const sql = random.pick([
      `SELECT id, ${values} ${from}`,
      `SELECT ${values}, id ${from} ORDER BY ${order}, ${this.table.name}.id ${limit}`,
      `SELECT DISTINCT ${values} ${from}`,
      `SELECT ${aggregates} ${from}`,
      `SELECT ${values}, ${aggregates} ${from} GROUP BY ${places}${having}`,
      `SELECT ${values}, ${aggregates} ${from} GROUP BY ${places} ORDER BY ${order} ${limit}`,
      `SELECT ${this.column().name}, count(*) ${from} GROUP BY 1`,
    ]);
    return { sql, ordered: sql.includes('ORDER BY') };
  }

  private test(): string {
    const { random } = this;
    const column = this.column();
    const { name } = column;
    const literal = () => this.literal(column);
    const not = random.pick(['', '', 'NOT ']);
    const compared = () => `${name} ${random.pick(COMPARISONS)} ${literal()}`;
    const listed = () => (random.fraction() < 0.05 ? 'NULL' : literal());
    return random.pick([
      compared,
      compared,
      () => `${literal()} ${random.pick(COMPARISONS)} ${name}`,
      () => `${name} ${not}BETWEEN ${literal()} AND ${literal()}`,
      () => `${name} ${not}IN (${this.several(1, 6, listed)})`,
      () => `${name} IS ${not}NULL`,
      () => `${name} IS ${not}DISTINCT FROM ${listed()}`,
      () => `${name} ${random.pick(COMPARISONS)} ${this.column((other) => other.family === column.family).name}`,
      () => this.computedTest(column),
    ])();
  }

  private computedTest(column: RandomColumn): string {
    const { random } = this;
    const { name, family } = column;
    const operator = random.pick(COMPARISONS);
    if (family === 'boolean') return name;
    if (family === 'integer') return `${name} % 7 ${operator} ${random.between(-2, 4)}`;
    if (family === 'date' || family === 'timestamp') {
      return `extract(${random.pick(['month', 'day', 'isodow'])} FROM ${name}) ${operator} ${random.between(1, 7)}`;
    }
    if (family !== 'text') return `abs(${name}) ${operator} ${this.literal(column)}`;
    const part = [...column.draw(random)].slice(0, random.between(0, 3)).join('');
    const pattern = random.pick([`${part}%`, `${part}%`, `%${part}%`, `%${part}`, `_${part}%`]);
    return `${name} ${random.pick(['LIKE', 'LIKE', 'NOT LIKE', 'ILIKE'])} ${quote(pattern)}`;
  }

  private value(): string {
    const { random } = this;
    const column = this.column();
    const small = (...families: Family[]) =>
      this.column((other) => other.small && families.includes(other.family)).name;
    const text = this.column(({ family }) => family === 'text').name;
    const date = this.column(({ family }) => family === 'date').name;
    const typed = `CAST(${quote(column.draw(random))} AS ${column.type})`;
    if (random.fraction() < 0.55) return column.name;
    return random.pick([
      `${small('integer', 'decimal')} ${random.pick(['+', '-'])} ${small('integer', 'decimal')}`,
      `${small('decimal')} * (1 - ${small('integer', 'decimal')})`,
      `${small('integer')} ${random.pick(['/', '%'])} ${random.pick([3, 10, -7])}`,
      `${small('float')} * 2 + ${small('integer')}`,
      `CASE WHEN ${this.test()} THEN ${column.name} WHEN ${this.test()} THEN ${typed} END`,
      `coalesce(${column.name}, ${typed})`,
      `nullif(${column.name}, ${typed})`,
      `(${this.predicate(1)})`,
      `CAST(${small('integer', 'decimal')} AS TEXT)`,
      `round(${small('decimal')}, 1)`,
      `length(${text})`,
      `substring(${text}, ${random.between(1, 3)}, ${random.between(0, 3)})`,
      `${text} || '-' || replace(${text}, 'a', 'ü')`,
      `extract(year FROM ${date})`,
      `CAST(date_trunc('${random.pick(['year', 'month', 'week'])}', ${date}) AS DATE)`,
      `${date} - DATE '2024-01-01'`,
      `greatest(${column.name}, ${typed})`,
      `CAST(${small('decimal')} AS INT)`,
      `CAST(${this.column(({ family }) => family === 'integer').name} AS DECIMAL(38,2)) * 3 - 1`,
      `strpos(${text}, 'b') + length(trim(${text}))`,
      `${date} + ${random.between(-40, 40)}`,
    ]);
  }

  private aggregate(): string {
    const { random } = this;
    const any = this.column(({ family }) => family !== 'boolean').name;
    const number = this.column(({ family }) => NUMERIC.includes(family)).name;
    const small = this.column((column) => column.small).name;
    const call = random.pick([
      'count(*)',
      `count(${any})`,
      `count(DISTINCT ${any})`,
      `min(${any})`,
      `max(${any})`,
      `sum(${number})`,
      `sum(DISTINCT ${small})`,
      `avg(${small})`,
      `stddev(${small})`,
    ]);
    return random.fraction() < 0.15 ? `${call} FILTER (WHERE ${this.test()})` : call;
  }

  /** Sometimes one that falls between two values of the column's type. */
  private literal({ family, small, draw }: RandomColumn): string {
    const text = draw(this.random);
    const finer = this.random.fraction() < 0.1;
    if (family === 'integer' && small && finer) return `${text}.5`;
    if (family === 'decimal' && finer) return `${text}5`;
    if (family === 'date' && finer) return `TIMESTAMP '${text} 09:00:00'`;
    if (family === 'date' || family === 'timestamp') return `${family} '${text}'`;
    if (family === 'special float') return `CAST('${text}' AS DOUBLE)`;
    return family === 'text' ? quote(text) : text;
  }

  private column(suits: (column: RandomColumn) => boolean = () => true): RandomColumn {
    return this.random.pick(this.table.columns.filter(suits));
  }

  private several(least: number, most: number, make: () => string): string[] {
    return Array.from({ length: this.random.between(least, most) }, make);
  }
}
