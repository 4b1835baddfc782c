import { inspect } from 'node:util';

export type ErrorCode =
  /** The SQL text does not parse. */
  | 'syntax'
  /** A table, column, index, function, setting or file does not exist. */
  | 'not_found'
  /** The request is well formed but wrong: mismatched types, a bad option, a name already taken. */
  | 'invalid'
  /** A feature, or a file format version, that this release does not implement. */
  | 'unsupported'
  /** A value cannot be read or computed: a bad field, an overflow, a division by zero. */
  | 'data'
  /** A write breaks NOT NULL or a primary key. */
  | 'constraint'
  /** Another writer holds the database, or it is open read-only. */
  | 'conflict'
  /** The memory limit or a stated size limit was reached. */
  | 'limit'
  | 'cancelled'
  /** A stored file is damaged. */
  | 'corrupt'
  | 'io'
  /** Any other failure: a fault in Bitloom, or in the caller's own callback. `cause` has what was thrown. */
  | 'internal';

export interface ErrorPlace {
  /** Offset into the SQL text, from 0. */
  readonly position?: number;
  readonly file?: string;
  /** From 1. */
  readonly line?: number;
  /** The name of the column that a bad field belongs to. */
  readonly column?: string;
}

export interface ErrorDetails extends ErrorPlace {
  /** PostgreSQL's five-character code, where it says more than `code` does. */
  readonly sqlState?: string;
}

export class BitloomError extends Error implements ErrorDetails {
  override readonly name = 'BitloomError';
  readonly code: ErrorCode;
  declare readonly position?: number;
  declare readonly file?: string;
  declare readonly line?: number;
  declare readonly column?: string;
  declare readonly sqlState?: string;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    Object.assign(this, details);
  }

  get details(): ErrorDetails {
    const { name, code, ...details } = this;
    return details as ErrorDetails;
  }
}

export function corrupt(file: string, reason: string): BitloomError {
  return new BitloomError('corrupt', `${file} is damaged: ${reason}`, { file });
}

export function divisionByZero(): BitloomError {
  return new BitloomError('data', 'division by zero', { sqlState: '22012' });
}

/** The SQLSTATE of work that does not fit. */
export const OUT_OF_MEMORY = '53200';

export function isOutOfMemory(error: unknown): error is BitloomError {
  return error instanceof BitloomError && error.sqlState === OUT_OF_MEMORY;
}

export function cancelled(): BitloomError {
  return new BitloomError('cancelled', 'the operation was cancelled');
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw signal.reason instanceof BitloomError ? signal.reason : cancelled();
}

/** How V8 and Node say that a stack, a string, an array or a heap can grow no more. */
const EXHAUSTED =
  /^Maximum call stack size|^Invalid (?:string|array|typed array|array buffer) length|allocation failed|maximum size exceeded|^Cannot create a string longer|reaching memory limit/i;

/** Whatever was thrown, as callers are to see it. */
export function asBitloomError(cause: unknown): BitloomError {
  if (cause instanceof BitloomError) return cause;
  if (!(cause instanceof Error)) return new BitloomError('internal', inspect(cause), {}, { cause });
  const { name, message, syscall, path } = cause as NodeJS.ErrnoException;
  if (name === 'AbortError') return cancelled();
  if (syscall) return new BitloomError('io', message, path ? { file: path } : {}, { cause });
  if (EXHAUSTED.test(message))
    return new BitloomError('limit', `the work is too large or too deeply nested: ${message}`, {}, { cause });
  return new BitloomError('internal', message, {}, { cause });
}

export function rethrow(cause: unknown): never {
  throw asBitloomError(cause);
}

/** Runs synchronous work at the edge of the API, which nothing but a `BitloomError` may cross. */
export function guarded<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    rethrow(error);
  }
}

export function closedError(): BitloomError {
  return new BitloomError('invalid', 'the database is closed');
}
