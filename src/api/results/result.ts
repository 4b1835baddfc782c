import type { Table } from 'apache-arrow';
import { guarded } from '../../core/errors.js';
import type { TimeZone } from '../../core/values/time-zones.js';
import { catalogTypeName, type Field, typeName } from '../../core/values/types.js';
import type { Batch } from '../../core/vectors/vector.js';
import type { QueryStats } from '../../query/exec/execute.js';
import { uniquelyNamed } from '../../query/statements/field-names.js';
import type { Outcome } from '../../query/statements/outcome.js';
import { asJsonValue, asRowValue, asText, type Presenter, presentVector, type RowValue } from '../values/row-values.js';
import { type Row, rowMaker } from './row-objects.js';

export interface Column {
  readonly name: string;
  /** As SQL spells it: 'INT', 'DECIMAL(15,2)'. */
  readonly type: string;
  /** The type of PostgreSQL's catalog that it stands for, if any, such as 'OID'. */
  readonly catalogType?: string;
}

/** What a statement gave. The rows stay in column form until they are asked for. */
export class Result<R = Row> {
  /** The statement's tag, as PostgreSQL spells it: 'SELECT', 'INSERT', 'CREATE INDEX'. */
  readonly command: string;
  /** Empty if the statement is not one that returns rows. */
  readonly columns: readonly Column[];
  /** Rows returned or changed. */
  readonly rowCount: number;
  readonly stats: QueryStats;
  readonly #outcome: Outcome;
  readonly #zone: TimeZone;
  #rows: R[] | undefined;

  constructor(command: string, outcome: Outcome, zone: TimeZone) {
    this.command = outcome.command ?? command;
    this.columns = columnsOf(outcome.fields);
    this.rowCount = outcome.rowCount;
    this.stats = outcome.stats;
    this.#outcome = outcome;
    this.#zone = zone;
  }

  /** What a COPY passed over or converted, in sentences for the user. */
  get notes(): readonly string[] {
    return this.#outcome.notes ?? [];
  }

  get rows(): R[] {
    this.#rows ??= this.#objects(asRowValue) as R[];
    return this.#rows;
  }

  /** Each row as an array of its values' text. A TIMESTAMPTZ is in the session's time zone. */
  textRows(): (string | null)[][] {
    const rows: (string | null)[][] = [];
    for (const batch of this.#outcome.batches) {
      const columns = this.#presented(batch, (type) => asText(type, this.#zone));
      for (let row = 0; row < batch.length; row++) rows.push(columns.map((values) => values[row]));
    }
    return rows;
  }

  async toArrow(): Promise<Table> {
    const { toArrowTable } = await import('../../formats/arrow/to-arrow.js');
    return guarded(() => toArrowTable(uniquelyNamed(this.#outcome.fields), this.#outcome.batches));
  }

  /** Values that a JSON number cannot hold exactly, such as those of a BIGINT column, are strings. */
  toJSON(): Pick<Result, 'command' | 'columns' | 'rows' | 'rowCount' | 'stats'> {
    const { command, columns, rowCount, stats } = this;
    return { command, columns, rows: this.#objects(asJsonValue), rowCount, stats };
  }

  [Symbol.for('nodejs.util.inspect.custom')](): object {
    return { ...this, rows: this.rows };
  }

  #objects(presenter: Presenter<RowValue>): Row[] {
    const names = this.columns.map(({ name }) => name);
    const makeRows = rowMaker(names, this.rowCount);
    const rows: Row[] = [];
    for (const batch of this.#outcome.batches) makeRows(names, this.#presented(batch, presenter), batch.length, rows);
    return rows;
  }

  #presented<T>({ columns }: Batch, presenter: Presenter<T>): (T | null)[][] {
    const { fields } = this.#outcome;
    return guarded(() => columns.map((vector, at) => presentVector(vector, fields[at].type, presenter)));
  }
}

export function columnsOf(fields: readonly Field[]): Column[] {
  return uniquelyNamed(fields).map(({ name, type }) => {
    const column = { name, type: typeName(type) };
    const catalogType = catalogTypeName(type);
    return catalogType ? { ...column, catalogType } : column;
  });
}
