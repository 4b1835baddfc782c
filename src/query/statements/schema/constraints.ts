// From the actions of ALTER TABLE on defaults, identities and constraints to what the table layer is asked for.

import { sameName } from '../../../core/names.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import { exact } from '../../../core/values/values.js';
import { keyConstraintName, type TableSchema } from '../../../table/catalog.js';
import type { ConstraintChange } from '../../../table/definitions.js';
import { findColumn } from '../../bind/bind.js';
import type { ConstraintAction } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { defaultSpec, identityOf } from './specs.js';

/** Undefined if there is nothing to do. */
export function constraintChange(
  action: ConstraintAction,
  schema: TableSchema,
  timeZone: string,
): ConstraintChange | undefined {
  switch (action.kind) {
    case 'addPrimaryKey': {
      const columns = action.key.columns.map((name) => findColumn(schema, name).name);
      return { kind: 'addPrimaryKey', columns, name: action.key.name };
    }
    case 'dropConstraint': {
      const { constraint } = action;
      const exists = schema.model !== 'duplicate' && sameName(constraint.name, keyConstraintName(schema));
      if (exists && schema.model === 'primary') return { kind: 'dropPrimaryKey' };
      if (exists) throw unsupported(constraint, `dropping the ${schema.model.toUpperCase()} KEY of a table`);
      if (action.ifExists) return undefined;
      const message = `table ${quoteForMessage(schema.name)} has no constraint ${quoteForMessage(constraint.name)}`;
      throw errorAt(constraint, 'not_found', message, '42704');
    }
    default:
      return columnChange(action, schema, timeZone);
  }
}

function columnChange(
  action: Exclude<ConstraintAction, { kind: 'addPrimaryKey' | 'dropConstraint' }>,
  schema: TableSchema,
  timeZone: string,
): ConstraintChange | undefined {
  const column = findColumn(schema, action.column);
  const { name } = column;
  const identity = column.identity?.kind === 'serial' ? undefined : column.identity;
  const refusal = (fault: string): Error =>
    errorAt(action.column, 'invalid', `column ${quoteForMessage(name)} ${fault}`, '55000');
  switch (action.kind) {
    case 'setDefault': {
      if (!action.default) return { kind: 'setDefault', name };
      // The rows that exist keep their values.
      const { backfill: _, ...to } = defaultSpec(action.default, column, timeZone);
      return { kind: 'setDefault', name, to };
    }
    case 'setNullable':
      return action.nullable === column.nullable ? undefined : { kind: 'setNullable', name, nullable: action.nullable };
    case 'restart':
      return { kind: 'restart', name, next: action.next === undefined ? undefined : exact(action.next) };
    case 'addIdentity':
      if (identity) throw refusal('is an identity column already');
      if (column.identity || column.defaultExpression || column.defaultValue !== null) throw refusal('has a default');
      return { kind: 'setIdentity', name, identity: identityOf(action.identity) };
    case 'setGenerated':
      if (!identity) throw refusal('is not an identity column');
      return { kind: 'setIdentity', name, identity: { ...identity, kind: action.generation } };
    case 'dropIdentity':
      if (!identity && !action.ifExists) throw refusal('is not an identity column');
      return identity && { kind: 'setIdentity', name };
  }
}
