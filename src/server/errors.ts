import { BitloomError, type ErrorCode } from '../api/index.js';

const SQL_STATES: Readonly<Record<ErrorCode, string>> = {
  syntax: '42601',
  not_found: '42704',
  invalid: '42000',
  unsupported: '0A000',
  data: '22000',
  constraint: '23000',
  conflict: '55000',
  limit: '54000',
  cancelled: '57014',
  corrupt: 'XX001',
  io: '58030',
  internal: 'XX000',
};

export function sqlStateOf(error: BitloomError): string {
  return error.sqlState ?? SQL_STATES[error.code];
}

/** An error that ends the connection. */
export class FatalError extends BitloomError {
  constructor(code: ErrorCode, message: string, sqlState: string) {
    super(code, message, { sqlState });
  }
}

export function shuttingDown(): FatalError {
  return new FatalError('cancelled', 'the server is shutting down', '57P01');
}

export function clientGone(): FatalError {
  return new FatalError('cancelled', 'the client has gone', '08006');
}

export function clientStalled(limit: number): FatalError {
  return new FatalError('cancelled', `the client kept the server waiting for over ${limit} ms`, '57P05');
}

export function tooManyConnections(limit: number): FatalError {
  return new FatalError('limit', `the server already has its limit of ${limit} connections`, '53300');
}

export function statementTimedOut(limit: number): BitloomError {
  return new BitloomError('cancelled', `the statement ran for over ${limit} ms, the server's limit`);
}

export function protocolViolation(message: string): FatalError {
  return new FatalError('invalid', message, '08P01');
}
