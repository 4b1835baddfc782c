import type { RandomSequence } from '../../fixtures/tpch/random.js';

const TABLE_ROWS = { none: 0, few: 6, some_rows: 25, more: 60, many: 140 };
const TABLES = ['none', 'few', 'few', 'some_rows', 'some_rows', 'some_rows', 'more', 'more', 'more', 'many', 'many'];

/** Columns that can be compared with each other. `id` is unique, `dense` is never NULL, `skewed` is mostly 0. */
const NUMBERS = ['id', 'dense', 'k', 'skewed'];
const KEY_FAMILIES = [NUMBERS, NUMBERS, NUMBERS, NUMBERS, ['sparse'], ['stamp'], ['word'], ['price']];
const COLUMNS = [...new Set(KEY_FAMILIES.flat())];

const STAMP_ORIGIN = 1_700_000_000_000_000_000n;

/** Statements that make tables of one shape, whose keys are NULL, repeated, skewed, negative, sparse and huge. */
export function joinTables(random: RandomSequence): string {
  const orNull = (value: string | number) => (random.fraction() < 0.15 ? 'NULL' : value);
  return Object.entries(TABLE_ROWS)
    .flatMap(([name, count]) => {
      const rows = Array.from({ length: count }, (_, id) => [
        id,
        random.between(0, 20),
        orNull(random.between(-5, 25)),
        orNull(Math.floor(random.fraction() ** 4 * 30)),
        orNull(`${BigInt(random.between(-12, 12)) ** 15n}`),
        orNull(`'${random.pick(['', 'a', 'é', 'a longer word '])}${random.between(0, 5)}'`),
        orNull(random.between(-10, 10) / 4),
        orNull(`${STAMP_ORIGIN + BigInt(random.between(-5, 25))}`),
      ]);
      const create = `CREATE TABLE ${name} (id INT, dense SMALLINT, k INT, skewed BIGINT, sparse BIGINT, word TEXT, price DECIMAL(9,2), stamp BIGINT)`;
      return count === 0 ? [create] : [create, `INSERT INTO ${name} VALUES ${rows.map((row) => `(${row})`)}`];
    })
    .join(';');
}

export const JOIN_INDEXES = ['more', 'many']
  .flatMap((table) => COLUMNS.map((column) => `CREATE INDEX ON ${table} (${column}) USING BITMAP`))
  .join(';');

/** Queries over `joinTables` that have one right answer, apart from the order of rows. */
export class RandomJoins {
  private readonly random: RandomSequence;
  private aliases = 0;
  private tables = TABLES;

  constructor(random: RandomSequence) {
    this.random = random;
  }

  join(): string {
    const { from, names } = this.from(this.random.between(2, 4));
    return this.select(names, `${from} WHERE ${this.several(0, 2, () => this.test(names)).join(' AND ') || 'true'}`);
  }

  subquery(): string {
    const { from, names } = this.from(this.random.between(1, 2));
    if (this.chance(0.3)) {
      const value = this.chance(0.6) ? this.scalar(names, 1) : this.subqueryTest(names, 1);
      return `SELECT ${names[0]}.id, ${value} FROM ${from}`;
    }
    const tests = [
      this.subqueryTest(names, 1),
      ...this.several(0, 1, () =>
        this.either(
          () => this.test(names),
          () => this.subqueryTest(names, 0),
        ),
      ),
    ];
    return this.select(names, `${from} WHERE ${tests.join(this.chance(0.8) ? ' AND ' : ' OR ')}`);
  }

  setOperation(): string {
    const families = this.several(1, 2, () => this.random.pick(KEY_FAMILIES));
    const operand = () => {
      const { from, names } = this.from(this.random.between(1, 2));
      const columns = families.map((family, i) => `${this.column(names, family)} AS c${i}`);
      return `SELECT ${columns} FROM ${from} WHERE ${this.test(names)}`;
    };
    const combined = this.several(
      1,
      2,
      () => `${this.random.pick(['UNION', 'UNION ALL', 'INTERSECT', 'EXCEPT'])} ${operand()}`,
    );
    const query = `${operand()} ${combined.join(' ')}`;
    return this.random.pick([
      query,
      `SELECT count(*) FROM (${query}) u`,
      `SELECT * FROM (${query}) u WHERE c0 IS NOT NULL`,
    ]);
  }

  commonTable(): string {
    const body = this.derived();
    this.tables = ['w', 'w', 'more'];
    const query = this.either(
      () => this.join(),
      () => this.subquery(),
    );
    this.tables = TABLES;
    return `WITH w AS (${body}) ${query}`;
  }

  private select(names: string[], source: string): string {
    const columns = this.several(1, 3, () => this.column(names, COLUMNS));
    const measured = this.chance(0.6) ? [this.random.pick(names)] : names;
    const calls = this.several(1, 3, () => this.aggregate(measured));
    const described = this.random.pick(names);
    const keys = `${described}.id, ${described}.word, ${described}.price`;
    return this.random.pick([
      `SELECT ${columns} FROM ${source}`,
      `SELECT DISTINCT ${columns[0]} FROM ${source}`,
      `SELECT ${calls} FROM ${source}`,
      `SELECT ${columns[0]}, ${calls} FROM ${source} GROUP BY 1`,
      `SELECT ${columns}, ${calls} FROM ${source} GROUP BY ${columns}`,
      `SELECT ${keys}, ${calls} FROM ${source} GROUP BY ${keys}`,
    ]);
  }

  private aggregate(names: string[]): string {
    const [number, any] = [this.column(names, NUMBERS), this.column(names, COLUMNS)];
    return this.random.pick([
      'count(*)',
      `count(${any})`,
      `sum(${number})`,
      `sum(coalesce(${number}, 3))`,
      `min(${any})`,
      `max(${number})`,
      `count(DISTINCT ${any})`,
      `sum(DISTINCT ${number})`,
    ]);
  }

  private from(count: number): { from: string; names: string[] } {
    const names = [this.alias()];
    let from = `${this.table()} ${names[0]}`;
    while (names.length < count) {
      const name = this.alias();
      const type = this.random.pick([
        'JOIN',
        'JOIN',
        'JOIN',
        'JOIN',
        'LEFT JOIN',
        'LEFT JOIN',
        'RIGHT JOIN',
        'FULL JOIN',
      ]);
      const first = count === 2 ? this.link(names, name) : this.equality(names, name);
      const extra = this.chance(0.3)
        ? ` AND ${this.either(
            () => this.link(names, name),
            () => this.test([...names, name]),
          )}`
        : '';
      from += ` ${type} ${this.table()} ${name} ON ${first}${extra}`;
      names.push(name);
    }
    return { from, names };
  }

  private table(): string {
    return this.chance(0.8) ? this.random.pick(this.tables) : `(${this.derived()})`;
  }

  /** Has the columns of a table. */
  private derived(): string {
    const [table, name] = [this.random.pick(TABLES), this.alias()];
    return this.random.pick([
      `SELECT * FROM ${table} ${name} WHERE ${this.test([name])}`,
      `SELECT * FROM ${table} ORDER BY k, id LIMIT 12`,
      `SELECT * FROM ${table} UNION ALL SELECT * FROM few`,
      `SELECT id + 1 AS id, 3 AS dense, coalesce(k, 0) AS k, skewed, sparse, word, price, stamp FROM ${table}`,
      `SELECT id, dense, stamp - ${STAMP_ORIGIN} AS k, length(word) AS skewed, sparse, substring(word, 2) AS word, price, k + ${STAMP_ORIGIN} AS stamp FROM ${table}`,
      `SELECT k AS id, count(*) AS dense, min(id) AS k, max(skewed) AS skewed, min(sparse) AS sparse, max(word) AS word, sum(price) AS price, max(stamp) AS stamp FROM ${table} GROUP BY k`,
    ]);
  }

  private equality(names: string[], name: string): string {
    const family = this.random.pick(KEY_FAMILIES);
    return `${this.column(names, family)} = ${this.column([name], family)}`;
  }

  private link(names: string[], name: string): string {
    if (this.chance(0.65)) return this.equality(names, name);
    const [a, b] = [this.column(names, NUMBERS), this.column([name], NUMBERS)];
    return this.random.pick([
      `(${a} IS NOT DISTINCT FROM ${b})`,
      `${a} + 1 = ${b}`,
      `${this.column(names, ['stamp'])} - ${STAMP_ORIGIN} = ${b}`,
      `${a} = length(${this.column([name], ['word'])})`,
      `${a} < ${b}`,
      `${a} <> ${b}`,
      `(${a} = ${b} OR ${this.equality(names, name)})`,
    ]);
  }

  private test(names: string[]): string {
    const number = this.column(names, NUMBERS);
    const value = () => this.random.between(-2, 20);
    if (this.chance(0.15))
      return `(${this.test(names)} AND ${this.test(names)} OR ${this.test(names)} AND ${this.test(names)})`;
    return this.random.pick([
      `${number} < ${value()}`,
      `${number} >= ${value()}`,
      `${number} <> ${value()}`,
      `${number} IN (0, ${value()}, ${value()})`,
      `${number} IS NULL`,
      `${number} IS NOT NULL`,
      `coalesce(${number}, 0) < ${value()}`,
      `${number} <= ${this.column(names, NUMBERS)}`,
      `${this.column(names, ['word'])} LIKE '%a%'`,
    ]);
  }

  /** The FROM and WHERE of a subquery, which is usually correlated. */
  private inner(outer: string[], depth: number): { source: string; name: string } {
    const { from, names } = this.chance(0.15) ? this.innerJoin() : this.from(1);
    const tests = [
      ...this.several(this.chance(0.75) ? 1 : 0, this.random.between(1, 2), () =>
        this.link(outer, this.random.pick(names)),
      ),
      ...this.several(0, 1, () => this.test(this.chance(0.8) ? names : [...outer, ...names])),
      ...(depth > 0 && this.chance(0.2) ? [this.subqueryTest([...outer, ...names], depth - 1)] : []),
    ];
    return { source: `FROM ${from} WHERE ${tests.join(' AND ') || 'true'}`, name: names[0] };
  }

  private innerJoin(): { from: string; names: string[] } {
    const [a, b] = [this.alias(), this.alias()];
    return {
      from: `few ${a} ${this.random.pick(['JOIN', 'LEFT JOIN'])} some_rows ${b} ON ${this.equality([a], b)}`,
      names: [a, b],
    };
  }

  private subqueryTest(outer: string[], depth: number): string {
    if (this.chance(0.3))
      return `${this.column(outer, NUMBERS)} ${this.random.pick(['=', '<', '>='])} ${this.scalar(outer, depth)}`;
    const { source, name } = this.inner(outer, depth);
    const [not, family] = [this.random.pick(['', 'NOT']), this.random.pick(KEY_FAMILIES)];
    const [sought, offered] = [this.column(outer, family), this.column([name], family)];
    return this.random.pick([
      `${not} EXISTS (SELECT * ${source})`,
      `${not} EXISTS (SELECT 1 ${source} LIMIT 1)`,
      `${not} EXISTS (SELECT count(*) ${source} HAVING count(*) < 2)`,
      `${not} EXISTS (SELECT ${name}.k ${source} UNION ALL SELECT k FROM few WHERE few.k = ${this.column(outer, NUMBERS)})`,
      `${sought} ${not} IN (SELECT ${offered} ${source})`,
      `${sought} ${not} IN (SELECT DISTINCT ${offered} ${source})`,
      `${sought} ${not} IN (SELECT max(${offered}) ${source} GROUP BY ${name}.dense)`,
    ]);
  }

  private scalar(outer: string[], depth: number): string {
    const { source, name } = this.inner(outer, depth);
    const number = this.column([name], NUMBERS);
    return this.random.pick([
      `(SELECT count(*) ${source})`,
      `(SELECT count(DISTINCT ${number}) + ${this.column(outer, NUMBERS)} ${source})`,
      `(SELECT coalesce(sum(${number}), -1) ${source})`,
      `(SELECT min(${number}) ${source})`,
      `(SELECT max(${number} + ${this.column(outer, NUMBERS)}) ${source})`,
      `(SELECT count(*) ${source} HAVING count(*) <> 1)`,
      `(SELECT ${number} ${source} ORDER BY ${name}.k ${this.random.pick(['ASC', 'DESC'])}, ${number} LIMIT 1)`,
    ]);
  }

  private column(names: string[], family: string[]): string {
    return `${this.random.pick(names)}.${this.random.pick(family)}`;
  }

  private alias(): string {
    return `t${this.aliases++}`;
  }

  private chance(probability: number): boolean {
    return this.random.fraction() < probability;
  }

  private either(a: () => string, b: () => string): string {
    return this.chance(0.5) ? a() : b();
  }

  private several<T>(min: number, max: number, make: () => T): T[] {
    return Array.from({ length: this.random.between(min, max) }, make);
  }
}
