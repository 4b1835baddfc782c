import { BitloomError, type ErrorCode } from '../../core/errors.js';
import type { Located } from './ast.js';

/** An error that points at a place in the SQL text, if the node came from text. */
export function errorAt({ position }: Located, code: ErrorCode, message: string, sqlState?: string): BitloomError {
  return new BitloomError(code, message, {
    ...(position !== undefined && { position }),
    ...(sqlState && { sqlState }),
  });
}

export function unsupported(place: Located, feature: string): BitloomError {
  return errorAt(place, 'unsupported', `Bitloom does not support ${feature}`);
}

/** Gives a place to an error that has none yet. */
export function placed(error: unknown, { position }: Located): unknown {
  if (!(error instanceof BitloomError) || error.position !== undefined || position === undefined) return error;
  return new BitloomError(error.code, error.message, { ...error.details, position });
}
