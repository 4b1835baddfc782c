// The messages that the server sends.
import type { BitloomError, TransactionStatus } from '../../../api/index.js';
import type { ResultColumn } from '../../../api/results/result-column.js';
import { FatalError, sqlStateOf } from '../../errors.js';
import type { WireType } from '../values/types.js';
import { MessageWriter } from './message-writer.js';
import type { Format } from './requests.js';

export interface WireColumn extends WireType {
  readonly name: string;
  readonly format: Format;
}

/** Writes a value that is not NULL, after its length. */
export type Encoder = (writer: MessageWriter, column: ResultColumn, row: number) => void;

/** A cached description no longer holds. Drivers know the error by its routine, and prepare the statement again. */
export const STALE_DESCRIPTION = 'cached plan must not change result type';

const BARE = {
  parseComplete: '1',
  bindComplete: '2',
  closeComplete: '3',
  noData: 'n',
  emptyQuery: 'I',
  portalSuspended: 's',
  copyDone: 'c',
};
const FORMAT_CODES: Readonly<Record<Format, number>> = { text: 0, binary: 1 };
const AUTHENTICATION = { ok: 0, sasl: 10, saslContinue: 11, saslFinal: 12 };
const STATUS_LETTERS: Readonly<Record<TransactionStatus, string>> = { idle: 'I', open: 'T', failed: 'E' };

export class Replies extends MessageWriter {
  bare(message: keyof typeof BARE): void {
    this.begin(BARE[message]).end();
  }

  authentication(step: keyof typeof AUTHENTICATION, data = ''): void {
    this.begin('R').int32(AUTHENTICATION[step]).text(data).end();
  }

  negotiateVersion(version: number, unknownOptions: readonly string[]): void {
    this.begin('v').int32(version).int32(unknownOptions.length);
    for (const option of unknownOptions) this.string(option);
    this.end();
  }

  backendKey(id: number, secret: number): void {
    this.begin('K').int32(id).int32(secret).end();
  }

  parameterStatus(name: string, value: string): void {
    this.begin('S').string(name).string(value).end();
  }

  readyForQuery(status: TransactionStatus): void {
    this.begin('Z').letter(STATUS_LETTERS[status]).end();
  }

  parameterDescription(oids: readonly number[]): void {
    this.begin('t').int16(oids.length);
    for (const oid of oids) this.int32(oid);
    this.end();
  }

  rowDescription(columns: readonly WireColumn[]): void {
    this.begin('T').int16(columns.length);
    for (const { name, oid, length, modifier, format } of columns) {
      // The zeros are the source table and column, which are not tracked.
      this.string(name).int32(0).int16(0).int32(oid).int16(length).int32(modifier);
      this.int16(FORMAT_CODES[format]);
    }
    this.end();
  }

  dataRow(columns: readonly ResultColumn[], row: number, encoders: readonly Encoder[]): void {
    this.begin('D').values(columns, row, encoders).end();
  }

  /** A row as DataRow and binary COPY both hold it. */
  values(columns: readonly ResultColumn[], row: number, encoders: readonly Encoder[]): this {
    this.int16(columns.length);
    for (let at = 0; at < columns.length; at++) {
      if (columns[at].isNull(row)) this.int32(-1);
      else encoders[at](this, columns[at], row);
    }
    return this;
  }

  commandComplete(command: string, rowCount: number): void {
    this.begin('C').string(tagOf(command, rowCount)).end();
  }

  copyResponse(direction: 'in' | 'out', columnCount: number, format: Format): void {
    const code = FORMAT_CODES[format];
    this.begin(direction === 'in' ? 'G' : 'H');
    // The format of the whole, and of each column.
    this.letter(String.fromCharCode(code)).int16(columnCount);
    for (let column = 0; column < columnCount; column++) this.int16(code);
    this.end();
  }

  copyData(bytes: Uint8Array): void {
    this.begin('d').bytes(bytes).end();
  }

  /** `position` counts characters from 1. */
  error(error: BitloomError, position?: number): void {
    const severity = error instanceof FatalError ? 'FATAL' : 'ERROR';
    this.report('E', {
      S: severity,
      V: severity,
      C: sqlStateOf(error),
      M: error.message,
      P: position,
      c: error.column,
      R: error.message === STALE_DESCRIPTION ? 'RevalidateCachedQuery' : undefined,
    });
  }

  notice(message: string): void {
    this.report('N', { S: 'NOTICE', V: 'NOTICE', C: '00000', M: message });
  }

  private report(kind: 'E' | 'N', fields: Readonly<Record<string, string | number | undefined>>): void {
    this.begin(kind);
    for (const [letter, value] of Object.entries(fields))
      if (value !== undefined) this.letter(letter).string(`${value}`);
    this.letter('\0').end();
  }
}

function tagOf(command: string, rowCount: number): string {
  switch (command) {
    case 'INSERT':
      return `INSERT 0 ${rowCount}`;
    case 'SELECT':
    case 'UPDATE':
    case 'DELETE':
    case 'COPY':
    case 'FETCH':
    case 'MOVE':
      return `${command} ${rowCount}`;
    default:
      return command;
  }
}
