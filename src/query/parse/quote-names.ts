// Names as SQL text that the lexer reads back.
import type { RelationName } from '../../core/names.js';
import { RESERVED } from './keywords.js';

/** A spelling that reads back as this name, whatever it holds. */
export function quoteName(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

/** Quoted only if need be, and as other databases read it. A shell would run what backticks enclose. */
export function standardName(name: string): string {
  return /^[a-z_][a-z0-9_]*$/.test(name) && !RESERVED.has(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

/** For a statement that a person will paste. Names match in any case, so capitals need no quotes. */
export function plainName(name: string): string {
  return /^\w+$/.test(name) && standardName(name.toLowerCase())[0] !== '"' ? name : standardName(name);
}

/** A table's or view's name, with its schema unless that is `public`. */
export function quoteRelation({ name, schemaName }: RelationName, quote = quoteName): string {
  return (schemaName === undefined ? '' : `${quote(schemaName)}.`) + quote(name);
}
