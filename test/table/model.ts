import { expect } from 'vitest';
import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { BIGINT, DOUBLE, decimal, INT, LARGEINT, TEXT } from '../../src/core/values/types.js';
import { exact, type Value } from '../../src/core/values/values.js';
import type { TableModel } from '../../src/table/catalog.js';
import type { ColumnSpec, TableSpec } from '../../src/table/definitions.js';
import type { Store } from '../../src/table/store.js';
import { inPublic } from '../support/names.js';
import {
  alter,
  appendRows,
  bitmapOn,
  column,
  count,
  deleteWhere,
  insert,
  latest,
  load,
  printRows,
  type Row,
  remove,
  tableSpec,
} from './support.js';

/** A table as a plain list of rows. The first two columns are the key. */
interface ModelTable {
  readonly model: TableModel;
  readonly columns: readonly ColumnSpec[];
  readonly rows: readonly Row[];
}

export type Model = Readonly<Record<string, ModelTable>>;

function specOf(model: TableModel): TableSpec {
  const values =
    model === 'aggregate'
      ? [
          column('n', INT, { aggregation: 'sum' }),
          column('s', TEXT, { aggregation: 'max' }),
          column('low', LARGEINT, { aggregation: 'min' }),
          column('last', DOUBLE, { aggregation: 'replace' }),
          column('known', TEXT, { aggregation: 'replace_if_not_null' }),
        ]
      : [column('n', INT), column('s', TEXT)];
  const nullable = model !== 'primary';
  const keys = [column('k1', BIGINT, { nullable }), column('k2', TEXT, { nullable })];
  return tableSpec(model, [...keys, ...values], { model, keyColumns: ['k1', 'k2'], indexes: [bitmapOn('s')] });
}

const SPECS: readonly TableSpec[] = [
  ...(['duplicate', 'unique', 'aggregate', 'primary'] as const).map(specOf),
  { ...specOf('duplicate'), name: 'unkeyed', keyColumns: [] },
];

export const EMPTY_MODEL: Model = Object.fromEntries(
  SPECS.map(({ name, model, columns }) => [name, { model, columns, rows: [] }]),
);

export function createTables(store: Store) {
  return store.write((transaction) => {
    for (const spec of SPECS) transaction.createTable(spec);
  });
}

export function expected(model: Model) {
  return Object.fromEntries(Object.entries(model).map(([name, table]) => [name, printRows(table.rows)]));
}

function merge({ aggregation }: ColumnSpec, old: Value, fresh: Value): Value {
  if (!aggregation || aggregation === 'replace') return fresh;
  if (old === null || fresh === null) return fresh ?? old;
  if (aggregation === 'sum') return Number(old) + Number(fresh);
  if (aggregation === 'replace_if_not_null') return fresh;
  return fresh > old === (aggregation === 'max') ? fresh : old;
}

/** Undefined if the write must be refused. */
function written(table: ModelTable, fresh: readonly Row[]): ModelTable | undefined {
  if (table.model === 'duplicate') return { ...table, rows: [...table.rows, ...fresh] };
  const byKey = new Map<string, Row>();
  for (const row of [...table.rows, ...fresh]) {
    const key = `${row[0]}|${row[1]}`;
    const old = byKey.get(key);
    if (old && table.model === 'primary') return undefined;
    byKey.set(key, old ? row.map((value, place) => merge(table.columns[place], old[place], value)) : row);
  }
  return { ...table, rows: [...byKey.values()] };
}

function randomRows(random: RandomSequence, { columns, model }: ModelTable, length: number): Row[] {
  const spread = model === 'primary' ? 2000 : 25;
  const draw = ({ name, type, nullable }: ColumnSpec): Value => {
    if (nullable && random.between(0, 9) === 0) return null;
    if (type.kind === 'text') return random.pick(['', 'a', 'ab', 'é']);
    const wide = (name === 'k1' || name === 'low') && random.between(0, 9) === 0;
    return exact(BigInt(random.between(-spread, spread)) + (wide ? 2n ** 60n : 0n));
  };
  return count(length, () => columns.map(draw));
}

/** One statement, and what the database must hold once it has succeeded. */
export interface Step {
  readonly name: string;
  readonly after: Model;
  run(store: Store): Promise<unknown>;
}

type StepMaker = (random: RandomSequence, model: Model, name: string) => Omit<Step, 'name'>;

function writing(write: typeof insert, most: number): StepMaker {
  return (random, model, name) => {
    const rows = randomRows(random, model[name], random.between(1, most));
    const table = written(model[name], rows);
    if (table) return { after: { ...model, [name]: table }, run: (store) => write(store, name, rows) };
    const run = async (store: Store) => {
      const error = await write(store, name, rows).catch((reason) => reason);
      if (error?.code === 'io') throw error;
      expect(error).toMatchObject({ code: 'constraint' });
    };
    return { after: model, run };
  };
}

function randomTest(random: RandomSequence) {
  const [modulus, rest] = [random.between(2, 6), random.between(0, 1)];
  return (row: Row) => Math.abs(Number(row[0])) % modulus === rest;
}

function without(table: ModelTable, test: (row: Row) => boolean): ModelTable {
  return { ...table, rows: table.rows.filter((row) => !test(row)) };
}

const TO_DOUBLE = { kind: 'widenColumn', name: 'n', type: DOUBLE } as const;

export const STEPS = {
  insert: writing(insert, 4),
  insertMany: writing(insert, 30),
  load: writing(load, 40),
  delete(random, model, name) {
    const test = randomTest(random);
    return { after: { ...model, [name]: without(model[name], test) }, run: (store) => remove(store, name, test) };
  },
  transaction(random, model) {
    const test = randomTest(random);
    const [first, second] = [randomRows(random, model.unique, 5), randomRows(random, model.aggregate, 5)];
    const after = {
      ...model,
      unique: without(written(model.unique, first), test),
      aggregate: written(model.aggregate, second),
    };
    const run = (store: Store) =>
      store.write(async (transaction) => {
        await appendRows(transaction, 'unique', first);
        await appendRows(transaction, 'aggregate', second);
        await deleteWhere(store, transaction, 'unique', test);
      });
    return { after, run };
  },
  rollback(random, model) {
    const rows = randomRows(random, model.unique, 30);
    const run = async (store: Store) => {
      const transaction = await store.begin();
      await appendRows(transaction, 'unique', rows).finally(() => transaction.rollback());
    };
    return { after: model, run };
  },
  /** Puts a new table in the old one's place, converting a column between two writes. A savepoint undoes a drop. */
  rebuild(random, model, name) {
    const table = model[name];
    const added = written(table, randomRows(random, table, 30)) ?? table;
    const half = added.rows.length >> 1;
    const run = (store: Store) =>
      store.write(async (transaction) => {
        const spec = SPECS.find((each) => each.name === name);
        transaction.createTable({ ...spec, name: 'fresh', columns: table.columns });
        await appendRows(transaction, 'fresh', added.rows.slice(0, half));
        await transaction.alterTable(inPublic('fresh'), { kind: 'addIndex', index: bitmapOn('n') });
        await transaction.convertNow([await transaction.alterTable(inPublic('fresh'), TO_DOUBLE)]);
        await appendRows(transaction, 'fresh', added.rows.slice(half));
        const undo = transaction.checkpoint();
        transaction.dropTable(inPublic('fresh'));
        undo();
        transaction.dropTable(inPublic(name));
        await transaction.alterTable(inPublic('fresh'), { kind: 'rename', newName: name });
      });
    return { after: { ...model, [name]: added }, run };
  },
  /** Converts a column within a transaction, while jobs and merges of the table may be under way. */
  convertInPlace(random, model, name) {
    const commits = random.between(0, 1) === 0;
    const run = async (store: Store) => {
      const transaction = await store.begin();
      try {
        const aggregation = model[name].model === 'aggregate' ? 'sum' : undefined;
        const added = column('passing', INT, { defaultValue: 1, aggregation });
        await transaction.alterTable(inPublic(name), { kind: 'addColumn', column: added });
        await transaction.convertNow([await transaction.alterTable(inPublic(name), { ...TO_DOUBLE, name: 'passing' })]);
        await transaction.alterTable(inPublic(name), { kind: 'dropColumn', name: 'passing' });
        if (commits) await transaction.commit();
      } finally {
        transaction.rollback();
      }
    };
    return { after: model, run };
  },
  truncate: (_, model, name) => ({
    after: { ...model, [name]: { ...model[name], rows: [] } },
    run: (store) => store.write((transaction) => transaction.truncate(inPublic(name))),
  }),
  vacuum: (_, model, name) => ({ after: model, run: (store) => store.vacuum(inPublic(name)) }),
  toggleIndex(random, model, name) {
    const index = { ...bitmapOn(random.pick(['k1', 'k2', 'n'])), kind: random.pick(['bitmap', 'bloom'] as const) };
    const run = (store: Store) => {
      const present = latest(store)
        .table(inPublic(name))
        .schema.indexes.some((other) => other.name === index.name);
      return alter(store, name, present ? { kind: 'dropIndex', name: index.name } : { kind: 'addIndex', index });
    };
    return { after: model, run };
  },
  cancel: (_, model, name) => ({
    after: model,
    run: (store) => store.write((transaction) => transaction.cancelJobs(inPublic(name))),
  }),
  toggleColumn(random, model, name) {
    const { columns, rows } = model[name];
    if (columns.at(-1).name === 'extra') {
      const table = { ...model[name], columns: columns.slice(0, -1), rows: rows.map((row) => row.slice(0, -1)) };
      return {
        after: { ...model, [name]: table },
        run: (store) => alter(store, name, { kind: 'dropColumn', name: 'extra' }),
      };
    }
    const aggregation = model[name].model === 'aggregate' ? 'sum' : undefined;
    const extra = column('extra', INT, { defaultValue: random.pick([null, 7]), aggregation });
    const table = {
      ...model[name],
      columns: [...columns, extra],
      rows: rows.map((row) => [...row, extra.defaultValue]),
    };
    return {
      after: { ...model, [name]: table },
      run: (store) => alter(store, name, { kind: 'addColumn', column: extra }),
    };
  },
  /** INT to DOUBLE rewrites every segment, yet prints the same. So other steps need not know when its job ends. */
  widen(random, model, name) {
    const type = random.pick([DOUBLE, DOUBLE, BIGINT, decimal(20, 0)]);
    const run = async (store: Store) => {
      const error = await alter(store, name, { kind: 'widenColumn', name: 'n', type }).catch((reason) => reason);
      if (error instanceof Error && !/only be widened|still changing/.test(error.message)) throw error;
    };
    return { after: model, run };
  },
} satisfies Record<string, StepMaker>;

export type StepKind = keyof typeof STEPS;

export function makeStep(kind: StepKind, random: RandomSequence, model: Model, table = random.pick(SPECS).name): Step {
  return { name: `${kind} ${table}`, ...STEPS[kind](random, model, table) };
}

const WRITES: StepKind[] = ['insert', 'insert', 'insertMany', 'load', 'delete', 'transaction'];

export function randomStep(random: RandomSequence, model: Model): Step {
  return makeStep(random.pick([...WRITES, ...WRITES, ...(Object.keys(STEPS) as StepKind[])]), random, model);
}
