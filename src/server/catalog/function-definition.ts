// How the catalog's functions are declared.

import type { VirtualFunction } from '../../api/index.js';

/** `signature` is written 'a INT, b? BOOL', where the question mark lets a parameter be left out. */
export function define(signature: string, sql: string): VirtualFunction {
  const declared = signature === '' ? [] : signature.split(', ').map((parameter) => parameter.split(' '));
  return {
    parameters: declared.map(([name, type]) => ({ name: name.replace('?', ''), type })),
    required: declared.filter(([name]) => !name.endsWith('?')).length,
    sql,
  };
}

export function byOid(value: string, table: string): string {
  return `(SELECT ${value} FROM pg_catalog.${table} WHERE oid = arg.oid)`;
}
