// WITH RECURSIVE name AS (start UNION [ALL] step), where the step reads, as `name`, the rows that were last added.

import { sameName } from '../../../core/names.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import { decimal, MAX_DECIMAL_PRECISION, type SqlType, sameType, typeName } from '../../../core/values/types.js';
import type { CommonTable, SetOperation } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import type { BoundQuery } from '../binding.js';
import { renamed } from '../namespace.js';
import { cast, unifiedType } from '../scalar/coercion.js';
import { checkHeldOneWay } from '../scalar/compared-as.js';
import type { CommonRows, Surroundings } from '../scope.js';
import { bindQueryIn, withCommonTables } from './queries.js';
import { converted, outputAt } from './set-operations.js';

/** A step's types depend on those that it reads, so it is bound again, up to this often, until they widen no more. */
const MAX_WIDENINGS = 4;

/** Within WITH RECURSIVE, a name never means a table, even where its query cannot be read yet. */
export function withNameReserved(surroundings: Surroundings, definition: CommonTable): Surroundings {
  const read = (): never => {
    const shown = quoteForMessage(definition.name);
    const message = `${shown} can be read only by later WITH queries, and after the last UNION of its own`;
    throw errorAt(definition, 'invalid', message, '42P19');
  };
  return withRows(surroundings, definition, { names: [], read });
}

function withRows(surroundings: Surroundings, { name }: CommonTable, query: CommonRows): Surroundings {
  return { ...surroundings, commonTable: { key: name.toLowerCase(), query, previous: surroundings.commonTable } };
}

/** A query that does not read itself is bound as any other. */
export function bindRecursive(definition: CommonTable, surroundings: Surroundings): BoundQuery {
  const { query } = definition;
  const isUnion = query.kind === 'setOperation' && query.operator === 'union';
  return (isUnion && bindSteps(definition, query, surroundings)) || bindQueryIn(query, surroundings);
}

function bindSteps(definition: CommonTable, union: SetOperation, outside: Surroundings): BoundQuery | undefined {
  const { binding } = outside;
  const { operands, all, position } = union;
  const surroundings = union.with ? withCommonTables(union.with, outside) : outside;
  if (union.with?.some(({ name }) => sameName(name, definition.name))) return undefined;
  const first = operands.slice(0, -1);
  const start = bindQueryIn(
    first.length === 1 ? first[0] : { kind: 'setOperation', operator: 'union', all, operands: first, position },
    surroundings,
  );
  const names = renamed(
    start.columns.map(({ name }) => name),
    definition,
  );
  const id = binding.newId();
  let types = start.columns.map(({ type }) => type);
  const newColumns = (): BoundQuery['columns'] => types.map((type, i) => binding.newColumn(names[i], type));
  let readsItself = false;
  const read = (): BoundQuery => {
    readsItself = true;
    const columns = newColumns();
    return { columns, build: () => ({ kind: 'previous', inputs: [], id, columns }) };
  };

  for (let widenings = 0; ; widenings++) {
    binding.countSubquery();
    const step = bindQueryIn(operands[first.length], withRows(surroundings, definition, { names, read }));
    if (!readsItself) return undefined;
    if (step.columns.length !== types.length)
      throw errorAt(union, 'syntax', 'each side of UNION must have the same number of columns');
    const wider = types.map((type, i) => widened(type, step, i));
    const changed = wider.findIndex((type, i) => !sameType(type, types[i]));
    if (changed >= 0 && widenings === MAX_WIDENINGS) {
      const message = `the type of ${quoteForMessage(names[changed])} grows with each step; cast it after UNION`;
      throw errorAt(union, 'invalid', `${message}, to a type such as ${typeName(wider[changed])} or DOUBLE`, '42804');
    }
    types = wider;
    if (changed >= 0) continue;

    if (union.orderBy || union.limit || union.offset)
      throw unsupported(union, 'ORDER BY, LIMIT or OFFSET on a recursive UNION; put it in the query that reads it');
    if (!all) for (const type of types) checkHeldOneWay('a recursive UNION without ALL', type);
    const sides = [start, step].map((side) => converted(side, (output, i) => cast(output, types[i]), binding));
    const [columns, sources] = [newColumns(), sides.map((side) => side.columns)];
    return {
      columns,
      build: () => ({
        kind: 'recursive',
        inputs: [sides[0].build(), sides[1].build()],
        id,
        columns,
        sources,
        distinct: !all,
      }),
    };
  }
}

/** A type for both a column's rows so far and the step's. A decimal that must grow gets every digit at once. */
function widened(type: SqlType, step: BoundQuery, place: number): SqlType {
  const common = unifiedType([{ ...step.columns[place], type }, outputAt(step, place)], 'UNION');
  return common.kind === 'decimal' && !sameType(common, type) ? decimal(MAX_DECIMAL_PRECISION, common.scale) : common;
}
