import { quoteForMessage } from '../../../core/text/characters.js';
import type { SqlType } from '../../../core/values/types.js';
import { passThrough, project } from '../../logical/nodes.js';
import type { CommonTable, QueryClauses, QueryExpression } from '../../parse/ast.js';
import { errorAt, placed } from '../../parse/errors.js';
import { attachAll } from '../attachments.js';
import type { BoundQuery } from '../binding.js';
import { NameIndex, renamed } from '../namespace.js';
import { bindExpression } from '../scalar/expressions.js';
import { Scope, type Surroundings } from '../scope.js';
import { limited, orderItems, outputsReferredTo, sorted, sortKey } from './ordering.js';
import { bindRecursive, withNameReserved } from './recursive.js';
import { querySource } from './relations.js';
import { ReusableQuery } from './reusable-query.js';
import { bindSelect } from './select.js';
import { bindSetOperation } from './set-operations.js';
import { bindValues } from './values.js';

/** `storedAs` are the types of the columns that an INSERT puts the outputs in. */
export function bindQueryIn(query: QueryExpression, outside: Surroundings, storedAs?: readonly SqlType[]): BoundQuery {
  try {
    const { result, height } = outside.binding.measure(() => {
      const surroundings = query.with ? withCommonTables(query.with, outside) : outside;
      // A row that a limit drops is not stored, so it need not fit.
      const types = query.limit || query.offset ? undefined : storedAs;
      return limited(bindOrdered(query, surroundings, types), query, surroundings);
    });
    outside.binding.standOn(height);
    return result;
  } catch (error) {
    throw placed(error, query);
  }
}

function bindOrdered(query: QueryExpression, surroundings: Surroundings, storedAs?: readonly SqlType[]): BoundQuery {
  switch (query.kind) {
    case 'select':
      return bindSelect(query, surroundings, storedAs);
    case 'values':
      return ordered(bindValues(query.rows, surroundings), query, surroundings);
    case 'setOperation':
      return ordered(bindSetOperation(query, surroundings), query, surroundings);
    case 'nested':
      return ordered(bindQueryIn(query.query, surroundings), query, surroundings);
  }
}

/** Each WITH query sees those before it. */
export function withCommonTables(definitions: readonly CommonTable[], outside: Surroundings): Surroundings {
  let surroundings = definitions[0].recursive ? definitions.reduce(withNameReserved, outside) : outside;
  const keys = new Set<string>();
  for (const definition of definitions) {
    const key = definition.name.toLowerCase();
    if (keys.has(key)) {
      throw errorAt(definition, 'invalid', `WITH names ${quoteForMessage(definition.name)} twice`, '42712');
    }
    keys.add(key);
    const query = new ReusableQuery(definition.query, surroundings, (body, around) =>
      definition.recursive ? bindRecursive(definition, around) : bindQueryIn(body, around),
    );
    query.names = renamed(query.names, definition);
    surroundings = { ...surroundings, commonTable: { key, query, previous: surroundings.commonTable } };
  }
  return surroundings;
}

/** The ORDER BY of anything but a SELECT, which sees only the outputs. */
function ordered(query: BoundQuery, clauses: QueryClauses, surroundings: Surroundings): BoundQuery {
  if (!clauses.orderBy) return query;
  const { columns } = query;
  const scope = new Scope(surroundings, 'ORDER BY', querySource(query, undefined, surroundings.binding).namespace);
  const names = new NameIndex(columns.map(({ name }) => name));
  const keys = orderItems(clauses, columns.length).map((item) => {
    const places = outputsReferredTo(item.expression, names, 'ORDER BY');
    return sortKey(places.length === 1 ? columns[places[0]] : bindExpression(item.expression, scope), item);
  });
  return {
    columns,
    build: () => project(sorted(attachAll(query.build(), scope.attachments), keys), columns.map(passThrough)),
  };
}
