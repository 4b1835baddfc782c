// From what DDL says to what the table layer is asked for.

import { BitloomError } from '../../../core/errors.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import type { Field } from '../../../core/values/types.js';
import { exact } from '../../../core/values/values.js';
import type { Identity, IndexKind } from '../../../table/catalog.js';
import type { ColumnSpec, IndexSpec, TableSpec } from '../../../table/definitions.js';
import { resolveType } from '../../bind/bind.js';
import { constantValue } from '../../bind/scalar/coercion.js';
import { bindDefault, bindingForDefaults } from '../../bind/writes/defaults.js';
import { isVolatile } from '../../expr/effects.js';
import type * as ast from '../../parse/ast.js';
import { placed, unsupported } from '../../parse/errors.js';
import { booleanOption, listOption, unsupportedOption } from '../options.js';
import { PLACEMENT_PROPERTIES } from './placement-properties.js';

const INDEX_METHODS = new Map<string, IndexKind>([
  // PostgreSQL's default, which ORMs spell out. A bitmap index serves the same equalities and ranges.
  ['btree', 'bitmap'],
  ['bitmap', 'bitmap'],
  ['inverted', 'bitmap'],
  ['bloom', 'bloom'],
  ['bloomfilter', 'bloom'],
]);

const PARSERS = new Map<string, IndexKind>([
  ['unicode', 'words'],
  ['none', 'bitmap'],
]);

const BLOOM_PROPERTY = 'bloom_filter_columns';

/** What an index of words always does, so Doris's properties for it may only be true. */
const WORD_INDEX_FLAGS: readonly string[] = ['lower_case', 'support_phrase'];

export function columnSpec(column: ast.ColumnDeclaration, timeZone: string): ColumnSpec {
  const type = resolveType(column.type);
  return {
    name: column.name,
    type,
    nullable: !column.notNull && !column.identity,
    ...(column.default ? defaultSpec(column.default, { name: column.name, type }, timeZone) : { defaultValue: null }),
    ...(column.identity && { identity: identityOf(column.identity) }),
    comment: column.comment ?? '',
    ...(column.aggregation && { aggregation: column.aggregation }),
  };
}

/** A constant is stored as its value. `backfill` is today's value of a default that reads only the clock. */
export function defaultSpec(
  { expression, text }: ast.DefaultSpec,
  column: Field,
  timeZone: string,
): Pick<ColumnSpec, 'defaultValue' | 'defaultExpression' | 'backfill'> {
  const binding = bindingForDefaults(timeZone);
  const expr = bindDefault(expression, column, binding);
  if (isVolatile(expr)) return { defaultValue: null, defaultExpression: text };
  try {
    const value = constantValue(expr);
    return binding.startTime
      ? { defaultValue: null, defaultExpression: text, backfill: value }
      : { defaultValue: value };
  } catch (error) {
    throw placed(error, expression);
  }
}

export function identityOf({ kind, name, start, increment = 1n, min, max }: ast.IdentitySpec): Identity {
  const stated = {
    increment: exact(increment),
    ...(min !== undefined && { min: exact(min) }),
    ...(max !== undefined && { max: exact(max) }),
    ...(name !== undefined && { name }),
  };
  const first = start ?? (increment > 0 ? (min ?? 1n) : (max ?? -1n));
  return { kind, sequence: { ...stated, start: exact(first) } };
}

export function indexSpec({ name, column, method, properties, comment = '' }: ast.IndexDeclaration): IndexSpec {
  let kind = INDEX_METHODS.get(method?.name ?? 'bitmap');
  if (!kind) {
    const message = `index method "${method?.name}" is not supported; use BITMAP or INVERTED, or BLOOM for a near-unique column`;
    throw new BitloomError('unsupported', message, { position: method?.position });
  }
  for (const property of properties) {
    if (WORD_INDEX_FLAGS.includes(property.name)) {
      if (booleanOption(property)) continue;
      throw unsupported(property, `turning off the index property "${property.name}"`);
    }
    if (property.name !== 'parser') throw unsupportedOption(property, 'index property', ['parser']);
    if (method?.name !== 'inverted')
      throw new BitloomError('invalid', 'only an index USING INVERTED takes a parser', { position: property.position });
    kind = PARSERS.get(property.value.toLowerCase());
    if (!kind) throw unsupported(property, `the parser ${quoteForMessage(property.value)}; use unicode or none`);
  }
  return { name, kind, column: column.name, comment };
}

/** Checks a table's properties, and gives the columns that they put Bloom filters on, if they speak of that. */
export function bloomColumns(properties: readonly ast.Option[]): string[] | undefined {
  let columns: string[] | undefined;
  for (const property of properties) {
    if (property.name === BLOOM_PROPERTY) columns = listOption(property);
    else if (!PLACEMENT_PROPERTIES.includes(property.name)) {
      throw unsupportedOption(property, 'table property', [BLOOM_PROPERTY, ...PLACEMENT_PROPERTIES]);
    }
  }
  return columns;
}

export function tableSpec(create: ast.CreateTable | ast.CreateTableAs, columns: readonly ColumnSpec[]): TableSpec {
  const declared = create.kind === 'createTable' ? create.indexes.map(indexSpec) : [];
  const blooms = bloomColumns(create.properties) ?? [];
  return {
    name: create.table.name,
    comment: create.comment ?? '',
    columns,
    model: create.key?.model ?? 'duplicate',
    keyColumns: create.key?.columns.map(({ name }) => name) ?? [],
    keyName: create.key?.name,
    indexes: [...declared, ...blooms.map((column): IndexSpec => ({ kind: 'bloom', column, comment: '' }))],
  };
}
