import { BitloomError, type CallOptions } from '../../../api/index.js';
import { columnWireType, parameterOid } from '../values/types.js';
import { asDeclared, decodeParameter } from '../values/values.js';
import { malformed } from '../wire/body-reader.js';
import { STALE_DESCRIPTION, type WireColumn } from '../wire/replies.js';
import { type Bind, type Format, formatAt } from '../wire/requests.js';
import type { Action, ResultShape, TextRow } from './action.js';

const UNSPECIFIED = 0;
const UNKNOWN = 705;

export function wireColumns({ columns, labels }: ResultShape, formats: readonly Format[]): WireColumn[] {
  return columns.map((column, at) => ({
    name: labels[at],
    format: formatAt(formats, at, columns.length),
    ...columnWireType(column),
  }));
}

/** One parsed statement, with what its client has said and been told about it. */
export class ClientStatement {
  /** All the text that the client sent, which the positions of errors refer to. */
  readonly sql: string;
  /** Undefined for an empty query. */
  readonly action: Action | undefined;
  /** One for each parameter. */
  private readonly declared: readonly number[];
  private inferred: readonly number[] | undefined;
  private promised: readonly WireColumn[] | undefined;

  constructor(sql: string, action: Action | undefined, oids: readonly number[] = []) {
    this.sql = sql;
    this.action = action;
    const declared = oids.map((oid) => (oid === UNKNOWN ? UNSPECIFIED : oid));
    while (declared.length < (this.action?.parameterCount ?? 0)) declared.push(UNSPECIFIED);
    this.declared = declared;
  }

  get isQuery(): boolean {
    return this.action?.isQuery ?? false;
  }

  get described(): boolean {
    return this.inferred !== undefined;
  }

  async describe(options: CallOptions): Promise<ResultShape & { readonly oids: readonly number[] }> {
    const nulls = this.used(this.declared.map((oid) => asDeclared(null, oid)));
    const { parameters = [], columns = [], labels = [] } = (await this.action?.describe(nulls, options)) ?? {};
    this.inferred = this.declared.map((oid, at) => oid || parameterOid(parameters[at] ?? null));
    return { oids: this.inferred, columns, labels };
  }

  /** Binary values of no declared type can be read only after `describe`. */
  needsTypesFor({ formats }: Bind): boolean {
    return !this.described && formats.includes('binary') && this.declared.includes(UNSPECIFIED);
  }

  parametersOf({ formats, values }: Bind): unknown[] {
    const { declared, inferred = declared } = this;
    if (values.length !== declared.length) {
      throw malformed(`it gives ${values.length} parameters, but the statement takes ${declared.length}`);
    }
    const decode = (bytes: Buffer | null, at: number): unknown =>
      asDeclared(decodeParameter(bytes, formatAt(formats, at, values.length), inferred[at]), declared[at]);
    return this.used(values.map(decode));
  }

  /** For EXECUTE. An argument keeps its own type, of `oids`, where the statement declares none. */
  argumentsOf(values: TextRow, oids: readonly number[]): unknown[] {
    const { declared } = this;
    if (values.length !== declared.length) {
      const message = `EXECUTE gives ${values.length} parameters, but the statement takes ${declared.length}`;
      throw new BitloomError('invalid', message, { sqlState: '42601' });
    }
    return this.used(values.map((value, at) => asDeclared(value, declared[at] || oids[at])));
  }

  /** Notes the columns that the client was told of. It may use that description for every later run. */
  promise(columns: readonly WireColumn[]): void {
    this.promised = columns;
  }

  /** Whether the client was told that this write returns rows. */
  get promisedReturning(): boolean {
    return Boolean(this.promised?.length && this.action?.writes);
  }

  requireAsPromised(columns: readonly WireColumn[]): void {
    const { promised = columns } = this;
    const same = ({ name, oid }: WireColumn, at: number): boolean =>
      name === columns[at].name && oid === columns[at].oid;
    if (promised.length !== columns.length || !promised.every(same))
      throw new BitloomError('unsupported', STALE_DESCRIPTION);
  }

  /** A client may declare more parameters than the text mentions. */
  private used(parameters: unknown[]): unknown[] {
    parameters.length = this.action?.parameterCount ?? 0;
    return parameters;
  }
}
