import { BitloomError, throwIfAborted } from '../../core/errors.js';
import { type RelationName, relationName, sameName } from '../../core/names.js';
import { BlockPool } from '../../formats/blocks.js';
import { splitFileName } from '../../formats/input/detect-format.js';
import { Input, type InputSource } from '../../formats/input/input.js';
import { usualIndexKind } from '../../index/kinds.js';
import {
  hasComputedDefault,
  hasIndexOfKind,
  type SegmentEntry,
  type Snapshot,
  type Table,
  type TableSchema,
} from '../catalog.js';
import type { TableSpec } from '../definitions.js';
import { defineSchema } from '../schema/rules.js';
import type { SegmentTarget } from '../seal/segment-target.js';
import type { Store } from '../store.js';
import type { Transaction } from '../transaction.js';
import type { DefaultMaker } from '../write/computed-defaults.js';
import type { Staging } from '../write/staging.js';
import { Destination } from './destination.js';
import { discardStreams, earlierResult } from './labels.js';
import { formatOf, openSources, wakeWorkers } from './open-sources.js';
import {
  checkLoadOptions,
  type LoadOptions,
  type LoadSource,
  type StandardSchemas,
  type TableLoadResult,
} from './options.js';
import { Pass } from './pass.js';
import { checkRejectsPath } from './rejects.js';
import type { Load, RowSource } from './row-source.js';
import { survey } from './text-layout.js';

export interface LoadScope {
  readonly store: Store;
  /** Without one, the load commits by itself, and other writers go on until then. */
  readonly transaction?: Transaction;
  readonly standardSchemas?: StandardSchemas;
  /** True for COPY FROM, which must read back exactly what COPY TO writes, and so guesses less. */
  readonly copying?: boolean;
  /** The name of the session's time zone. */
  readonly timeZone?: string;
  /** Computes defaults, which are SQL. A table that has such a default needs it. */
  readonly defaultMaker?: (table: Pick<Table, 'schema' | 'counters'>, timeZone: string | undefined) => DefaultMaker;
}

/** Adds all of the source's rows to a table, or none. A missing table is created. */
export async function loadTable(
  scope: LoadScope,
  table: RelationName,
  source: LoadSource,
  options: LoadOptions = {},
): Promise<TableLoadResult> {
  checkLoadOptions(options);
  const given: readonly InputSource[] = Array.isArray(source) ? source : [source];
  if (given.length === 0) throw new BitloomError('invalid', 'there is no file to load');
  const inputs: Input[] = [];
  const closeInputs = (): Promise<unknown> => Promise.allSettled(inputs.map((input) => input.close()));
  // Closing wakes a read that is waiting on a silent stream.
  options.signal?.addEventListener('abort', closeInputs);
  try {
    const snapshot = snapshotOf(scope);
    // One snapshot answers both, so a retry that finds the table that its first attempt made finds the label too.
    const exists = snapshot.table(table) !== undefined;
    const earlier = earlierResult(snapshot, table, options.label);
    if (earlier) {
      await discardStreams(given, options.signal);
      return earlier;
    }
    for (const each of given) inputs.push(await Input.open(each, options.encoding));
    throwIfAborted(options.signal);
    const paths = inputs.map((input) => input.name);
    if (options.rejects !== undefined)
      await checkRejectsPath(options.rejects, paths, scope.store.pool.context.directory);
    return await new TableLoad(scope, relationName(table), options).run(inputs, exists);
  } catch (error) {
    throwIfAborted(options.signal);
    throw error;
  } finally {
    options.signal?.removeEventListener('abort', closeInputs);
    await closeInputs();
  }
}

/** For its catalog alone: its files are not pinned. */
function snapshotOf({ store, transaction }: LoadScope): Snapshot {
  const pin = (transaction ?? store).pin();
  pin.release();
  return pin.snapshot;
}

/** A load whose segments are on disk, and wait for a commit to name them. */
interface WrittenLoad {
  readonly load: Load;
  readonly created: boolean;
  addTo(writer: Transaction): Promise<void>;
}

/** Writes segments under a staging, which needs no writer's turn, and then takes the turn to add them to the table. */
class TableLoad {
  private readonly scope: LoadScope;
  private readonly table: RelationName;
  private readonly options: LoadOptions;
  private sources: readonly RowSource[] = [];
  private lastPass: Pass | undefined;

  constructor(scope: LoadScope, table: RelationName, options: LoadOptions) {
    this.scope = scope;
    this.table = table;
    this.options = options;
  }

  async run(inputs: readonly Input[], exists: boolean): Promise<TableLoadResult> {
    const { store, transaction } = this.scope;
    wakeWorkers(store.pool, inputs);
    const table = exists ? this.currentTable() : undefined;
    const staging = transaction?.staging ?? store.stage(table?.id);
    try {
      const written = await (table ? this.append(inputs, staging, table) : this.create(inputs, staging));
      const add = (writer: Transaction): Promise<TableLoadResult> => this.add(writer, written);
      return await (transaction
        ? transaction.atomically(() => add(transaction))
        : store.write(add, this.options.signal));
    } finally {
      if (!transaction) staging.release();
    }
  }

  /** Looked up again, since the table may have changed while the inputs were being opened. */
  private currentTable(): Table {
    const table = snapshotOf(this.scope).table(this.table);
    if (table) return table;
    throw new BitloomError('not_found', `table "${this.table.name}" was dropped or renamed as the load began`);
  }

  /** Runs in the writer's turn, so of several loads with one label only the first to get here adds its rows. */
  private async add(writer: Transaction, written: WrittenLoad): Promise<TableLoadResult> {
    const { label } = this.options;
    const earlier = earlierResult(writer.snapshot, this.table, label);
    if (earlier) return earlier;
    await written.addTo(writer);
    const result = this.resultOf(written);
    const { rows, rejected, created, notes } = result;
    if (label !== undefined) writer.recordLoad(this.table, { label, rows, rejected, created, notes: [...notes] });
    return result;
  }

  private resultOf({ load: { destination }, created }: WrittenLoad): TableLoadResult {
    const { rows, rejected, blankRows } = this.lastPass as Pass;
    const notes = [...this.sources.flatMap((source) => source.notes), ...destination.notes()];
    if (blankRows > 0) {
      const count = blankRows === 1 ? 'a row' : `${blankRows} rows`;
      notes.push(`passed over ${count} of empty fields; --keep-blank-rows loads such rows as NULLs`);
    }
    const columns = destination.plans.map(({ name, type }) => ({ name, type }));
    return { rows, rejected, created, columns, notes };
  }

  private async append(inputs: readonly Input[], staging: Staging, table: Table): Promise<WrittenLoad> {
    const { id, schema, counters } = table;
    const target = staging.target(schema);
    this.requireIndexes(schema);
    const load = await this.open(inputs, new Destination(schema.columns, this.options));
    // With the types fixed, only a doubtful spelling can call for a second reading.
    if (!load.destination.plans.some((plan) => plan.examineAll)) for (const input of inputs) input.stored.forget();
    const maker = schema.columns.some(hasComputedDefault) ? this.scope.defaultMaker : undefined;
    const makeDefaults = maker?.({ schema, counters }, this.scope.timeZone);
    const segments = await this.write({ ...load, makeDefaults }, () => target);
    return { load, created: false, addTo: (writer) => writer.addSegments(id, schema, segments) };
  }

  private async create(inputs: readonly Input[], staging: Staging): Promise<WrittenLoad> {
    const standard = await this.standardSpec(inputs[0]);
    const load = await this.open(inputs, new Destination(standard?.columns, this.options));
    const segments = await this.write(load, () => staging.target(defineSchema(this.spec(load, standard))));
    const spec = this.spec(load, standard);
    const addTo = (writer: Transaction): Promise<void> => {
      writer.createTable(spec);
      return writer.addSegments(this.table, defineSchema(spec), segments);
    };
    return { load, created: true, addTo };
  }

  private async open(inputs: readonly Input[], destination: Destination): Promise<Load> {
    const { store, copying, timeZone } = this.scope;
    const { pool } = store;
    const load = { pool, blocks: pool.context.local(BlockPool), options: this.options, destination, copying, timeZone };
    this.sources = await openSources(inputs, load);
    return load;
  }

  /** Reads the inputs again whenever a pass disproves its guess of a type or spelling. Evidence only grows, so this ends. */
  private async write(load: Load, target: () => SegmentTarget): Promise<SegmentEntry[]> {
    for (;;) {
      this.lastPass = new Pass(load, this.sources);
      const segments = await this.lastPass.run(target());
      if (segments) return segments;
      const file = this.sources.find(({ input }) => !input.stored.repeatable)?.input.name;
      if (file === undefined) continue;
      const reason =
        'spells its later dates or numbers in a way that its first rows did not show, and cannot be read twice';
      throw new BitloomError('data', `${file} ${reason}; load it from a file, or pass --date-order or --decimal`, {
        file,
      });
    }
  }

  /** The schema that a .tbl file's name stands for, if the file has that many fields. */
  private async standardSpec(input: Input): Promise<TableSpec | undefined> {
    const { stem, extension } = splitFileName(input.name);
    // A stream has no name, so that of the table stands in.
    const spec = this.scope.standardSchemas?.(extension === 'tbl' ? stem : this.table.name.toLowerCase());
    if (!spec || this.options.columns || (await formatOf(input, this.options)) !== 'tbl') return undefined;
    const { width, filledWidth } = await survey(input, 'tbl', undefined, this.options, this.scope.store.pool);
    const count = spec.columns.length;
    return (filledWidth <= count && count <= width) || width === 0 ? spec : undefined;
  }

  private spec({ destination }: Load, standard: TableSpec | undefined): TableSpec {
    const columns = destination.plans.map(({ name, type }) => ({
      name,
      type,
      nullable: true,
      defaultValue: null,
      comment: '',
    }));
    const base = standard ?? { comment: '', columns, model: 'duplicate', keyColumns: [], indexes: [] };
    const indexes = [...new Set(this.options.index)].map((column) => ({
      kind: 'bitmap' as const,
      column,
      comment: '',
    }));
    return { ...base, ...this.table, indexes: [...base.indexes, ...indexes] };
  }

  /** An existing table's indexes are built in the same pass anyway, but a load adds none to it. */
  private requireIndexes(schema: TableSchema): void {
    const { columns, name } = schema;
    for (const wanted of this.options.index ?? []) {
      const column = columns.find((each) => sameName(each.name, wanted));
      if (column && hasIndexOfKind(schema, column, usualIndexKind(column.type))) continue;
      throw new BitloomError(
        'invalid',
        `table ${name} exists and has no bitmap index on ${wanted}; add one with CREATE INDEX`,
      );
    }
  }
}
