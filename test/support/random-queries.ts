import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { ExpressionWriter } from './random-expressions.js';
import { AGGREGATE_FORMS, KEY_KINDS, type Kind, WINDOW_FORMS, WRAPPED_AGGREGATE_FORMS } from './random-forms.js';
import { type Family, quote, type RandomColumn, type RandomTable } from './random-tables.js';

const COMPARISONS = ['=', '=', '<>', '<', '<=', '>', '>='];
const INTEGER_KINDS: readonly Kind[] = ['int', 'wide'];
const NUMERIC: readonly Family[] = ['integer', 'decimal', 'float'];

export interface RandomQuery {
  readonly sql: string;
  /** Whether the order of its rows is fully determined. */
  readonly ordered: boolean;
}

/** Writes SQL over one table that means the same to Bitloom and to DuckDB with `DUCKDB_MACROS`, and never fails. */
export class QueryWriter {
  private readonly random: RandomSequence;
  private readonly table: RandomTable;
  private readonly expressions: ExpressionWriter;

  constructor(random: RandomSequence, table: RandomTable) {
    this.random = random;
    this.table = table;
    this.expressions = new ExpressionWriter(random, table);
  }

  predicate(depth = 3): string {
    const { random } = this;
    if (depth === 0 || random.fraction() < 0.25) return this.test();
    const terms = this.several(2, 3, () => this.predicate(depth - 1));
    return `${random.pick(['', '', '', 'NOT '])}(${terms.join(random.pick([' AND ', ' OR ']))})`;
  }

  count(): RandomQuery {
    const counted = this.random.pick(['*', '*', this.column().name]);
    return { sql: `SELECT count(${counted}) FROM ${this.table.name} WHERE ${this.predicate()}`, ordered: false };
  }

  query(): RandomQuery {
    const { random } = this;
    const from = this.from();
    const values = this.keys();
    const aggregates = this.several(1, 4, () => this.aggregate()).join(', ');
    const places = values.map((_, at) => at + 1);
    const order = places.map((place) => place + random.pick(['', ' DESC', ' NULLS FIRST', ' DESC NULLS LAST']));
    const limit = `LIMIT ${random.pick([0, 1, 7, 100])} OFFSET ${random.pick([0, 0, 3])}`;
    const having = random.pick(['', '', ' HAVING count(*) > 2']);
    const ordered = [
      `SELECT ${values}, id ${from} ORDER BY ${order}, ${values.length + 1} ${random.pick([limit, limit, ''])}`,
      `SELECT ${values}, ${aggregates} ${from} GROUP BY ${places} ORDER BY ${order} ${limit}`,
    ];
    const sql = random.pick([
      ...ordered,
      `SELECT id, ${values}, ${this.expressions.of('inexact')} ${from}`,
      `SELECT ${values[0]} ${from}`,
      `SELECT DISTINCT ${values} ${from}`,
      `SELECT ${aggregates} ${from}`,
      `SELECT ${values}, ${aggregates} ${from} GROUP BY ${places}${having}`,
      `SELECT ${values[0]}, count(*) ${from} GROUP BY 1`,
    ]);
    return { sql, ordered: ordered.includes(sql) };
  }

  /** A query that matches rows by an expression: a window, a set operation, a join or a subquery. */
  matching(): RandomQuery {
    const { random, expressions } = this;
    const kind = random.pick(KEY_KINDS);
    const key = expressions.of(kind);
    const otherKind = INTEGER_KINDS.includes(kind) ? random.pick(INTEGER_KINDS) : kind;
    const [left, right] = [key, random.pick([key, expressions.of(otherKind)])].map(
      (k) => `SELECT ${k} AS k, id ${this.from()}`,
    );
    const few = `(${right} ORDER BY 2 LIMIT 20) b`;
    const join = random.pick(['JOIN', 'JOIN', 'LEFT JOIN', 'RIGHT JOIN', 'FULL JOIN']);
    const equals = random.pick(['=', '=', 'IS NOT DISTINCT FROM']);
    const not = random.pick(['', 'NOT']);
    const sql = random.pick([
      `SELECT id, ${expressions.fill(random.pick(WINDOW_FORMS))} ${this.from()}`,
      `SELECT id, ${this.several(2, 2, () => expressions.fill(random.pick(WINDOW_FORMS)))} ${this.from()}`,
      `SELECT k FROM (${left}) a ${random.pick(['UNION', 'UNION ALL', 'INTERSECT', 'EXCEPT'])} SELECT k FROM (${right}) b`,
      `SELECT b.k, count(*), sum(a.id), min(a.k) FROM (${left}) a ${join} ${few} ON a.k ${equals} b.k GROUP BY 1`,
      `SELECT count(*), sum(id), max(k) FROM (${left}) a WHERE k ${not} IN (SELECT k FROM ${few})`,
      `SELECT count(*), sum(id) FROM (${left}) a WHERE ${not} EXISTS (SELECT 1 FROM (${right}) b WHERE a.k = b.k)`,
      `SELECT DISTINCT ON (k) k, id FROM (${left}) a ORDER BY k, id DESC`,
    ]);
    return { sql, ordered: false };
  }

  /** Rows with the table's columns and a unique `id`. Those of one side of an outer join may all be NULL. */
  source(): string {
    const { random } = this;
    const { name, columns } = this.table;
    const part = () => {
      const rows = random.pick(['WHERE false', 'WHERE id % 7 = 8', 'LIMIT 0', `WHERE ${this.test()}`, 'WHERE id < 9']);
      return `(SELECT * FROM ${name} ${rows})`;
    };
    const mixed = columns.slice(1).map((column) => `${random.pick(['a', 'b', 'b'])}.${column.name}`);
    const joined = (tables: string) =>
      `SELECT coalesce(a.id, -100 - b.id) AS id, ${mixed} FROM ${tables} ON a.id = b.id + ${random.between(0, 1)}`;
    const query = random.pick([
      joined(`${name} a LEFT JOIN ${part()} b`),
      joined(`${part()} b RIGHT JOIN ${name} a`),
      joined(`${part()} a FULL JOIN ${part()} b`),
      `SELECT * FROM ${part()} a WHERE id % 2 = 0 UNION ALL SELECT * FROM ${name} WHERE id % 2 = 1`,
      `SELECT * FROM ${name} ORDER BY ${this.column().name}, id LIMIT ${random.pick([1, 30, 3000])}`,
    ]);
    return `(${query}) ${name}`;
  }

  private from(): string {
    const { random } = this;
    const source = random.fraction() < 0.7 ? this.table.name : this.source();
    return `FROM ${source}${random.fraction() < 0.6 ? ` WHERE ${this.predicate(random.between(0, 2))}` : ''}`;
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
      () => this.expressions.of('boolean'),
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

  /** Sometimes a column and a function of it, which a planner may take for one key. */
  private keys(): string[] {
    const { random } = this;
    if (random.fraction() < 0.85) return this.several(1, 3, () => this.key());
    const { name } = this.column();
    return [name, `(${name}::TEXT LIKE '-%')`];
  }

  private key(): string {
    const { random } = this;
    return random.fraction() < 0.4 ? this.column().name : this.expressions.of(random.pick(KEY_KINDS), 3);
  }

  private aggregate(): string {
    const { random, expressions } = this;
    if (random.fraction() < 0.05) return expressions.fill(random.pick(WRAPPED_AGGREGATE_FORMS));
    const any = this.column(({ family }) => family !== 'boolean').name;
    const number = this.column(({ family }) => NUMERIC.includes(family)).name;
    const call =
      random.fraction() < 0.6
        ? expressions.fill(random.pick(AGGREGATE_FORMS))
        : random.pick([
            'count(*)',
            `count(${any})`,
            `count(DISTINCT ${any})`,
            `min(${any})`,
            `max(${any})`,
            `sum(${number})`,
          ]);
    return random.fraction() < 0.15 ? `${call} FILTER (WHERE ${this.test()})` : call;
  }

  /** Sometimes one that falls between two values of the column's type. */
  private literal({ family, type, small, draw }: RandomColumn): string {
    const text = draw(this.random);
    const finer = this.random.fraction() < 0.1;
    if (family === 'integer' && small && finer) return `${text}.5`;
    if (family === 'decimal' && finer) return `${text}5`;
    if (family === 'date' && finer) return `TIMESTAMP '${text} 09:00:00'`;
    if (family === 'date' || family === 'timestamp') return `${family} '${text}'`;
    if (family === 'special float' || family === 'inexact real') return `CAST('${text}' AS ${type})`;
    return family === 'text' ? quote(text) : text;
  }

  private column(suits: (column: RandomColumn) => boolean = () => true): RandomColumn {
    return this.random.pick(this.table.columns.filter(suits));
  }

  private several(least: number, most: number, make: () => string): string[] {
    return Array.from({ length: this.random.between(least, most) }, make);
  }
}
