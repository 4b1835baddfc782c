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

const LONGEST_QUOTE = 80;

/** Users' text for a message: cut short, with control characters escaped. */
export function quoted(text: string): string {
  const shown = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}...` : text;
  return `"${shown.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`)}"`;
}
