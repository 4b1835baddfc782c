// Some of a file's values can be read as more than one type. The column that they go to decides which.
import { arrayOf, BYTEA, INTERVAL, JSON_TYPE, type SqlType, TEXT, TIMESTAMP, UUID } from '../../core/values/types.js';

/** The type that a new table gives a file's values, and how the file holds them if that leaves a choice. */
export type FileType = SqlType & { readonly held?: 'text' | 'bytes' | 'sixteen bytes' };

export const JSON_AS_TEXT: FileType = { ...JSON_TYPE, held: 'text' };
export const INTERVAL_AS_TEXT: FileType = { ...INTERVAL, held: 'text' };
/** Many writers leave their text unmarked, so bytes are text until one value is not UTF-8. */
export const UNMARKED_BYTES: FileType = { ...TEXT, held: 'bytes' };
export const BYTEA_AS_BYTES: FileType = { ...BYTEA, held: 'bytes' };
/** Arrow had no mark for UUIDs until lately. */
export const SIXTEEN_BYTES: FileType = { ...BYTEA, held: 'sixteen bytes' };

/**
 * The type that a reader is to give, for a column of the type `to`. A nested value that is read as TEXT is JSON too,
 * in which each innermost value is also read as it would be for TEXT.
 */
export function typeToRead(declared: FileType, to: SqlType): SqlType {
  if (declared.held === 'text') return TEXT;
  if (declared.held && to.kind === 'bytea') return BYTEA;
  if (declared.held) return declared.held === 'bytes' ? TEXT : UUID;
  switch (declared.kind) {
    case 'array':
      if (to.kind === 'array') return arrayOf(typeToRead(declared.element, to.element));
      return to.kind === 'json' ? JSON_TYPE : to.kind === 'text' ? TEXT : declared;
    case 'json':
      return to.kind === 'text' ? TEXT : declared;
    case 'timestamptz':
      return to.kind === 'timestamptz' ? declared : TIMESTAMP;
    default:
      return declared;
  }
}

/** What a new table's column of the type `chosen` must become if one of the file's values is not UTF-8. */
export function typeIfNotText(declared: FileType, chosen: SqlType): SqlType | undefined {
  if (declared.kind !== 'array') return declared.held === 'bytes' && chosen.kind === 'text' ? BYTEA : undefined;
  return chosen.kind === 'array' && typeIfNotText(declared.element, chosen.element) ? arrayOf(BYTEA) : undefined;
}
