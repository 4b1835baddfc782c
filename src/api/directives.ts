// Some statements concern what only a PostgreSQL server has: named cursors and statements, and the protocol's binary
// forms. The engine refuses them. Here they are taken apart, into statements that it does run.

import { sameName } from '../core/names.js';
import { typeName } from '../core/types.js';
import { resolveType } from '../query/bind/bind.js';
import type {
  CopyFrom,
  CopyTo,
  Expression,
  FetchRows,
  QueryExpression,
  SelectItem,
  Statement,
  StatementBody,
} from '../query/parse/ast.js';
import { errorAt } from '../query/parse/errors.js';
import { selectColumns } from '../query/parse/writes.js';

/** One item of a SELECT that calls `set_config`. If it `sets`, `values` gives the call's three arguments. */
interface SettingStep<Part> {
  readonly sets: boolean;
  readonly values: Part;
}

export type Directive<Part> =
  | FetchRows
  | { readonly kind: 'close'; readonly name: string }
  | { readonly kind: 'declare'; readonly name: string; readonly hold: boolean; readonly query: Part }
  | { readonly kind: 'prepare'; readonly name: string; readonly types: readonly string[]; readonly statement: Part }
  | { readonly kind: 'execute'; readonly name: string; readonly args: Part | undefined }
  | { readonly kind: 'binaryCopyTo'; readonly query: Part }
  /** `columns` is a query of the columns that are loaded. `load` takes the same rows in the text format. */
  | { readonly kind: 'binaryCopyFrom'; readonly columns: Part; readonly load: Part }
  | { readonly kind: 'setConfig'; readonly steps: readonly SettingStep<Part>[] };

const SET_CONFIG_TYPES = ['text', 'text', 'boolean'];

/** Each part takes the parameters of the whole statement, except the one that PREPARE names. */
export function directiveOf<Part>(whole: Statement, prepare: (part: Statement) => Part): Directive<Part> | undefined {
  const part = (body: StatementBody, parameterCount = whole.parameterCount): Part =>
    prepare({ ...body, text: whole.text, hints: whole.hints, parameterCount });
  const queryPart = (query: QueryExpression): Part => part({ kind: 'query', query });
  const selectPart = (expressions: readonly SelectItem['expression'][]): Part =>
    queryPart({ kind: 'select', items: expressions.map((expression) => ({ expression })) });

  switch (whole.kind) {
    case 'fetch':
    case 'move':
    case 'close':
      return whole;
    case 'declare':
      return { ...whole, query: queryPart(whole.query) };
    case 'prepare': {
      const statement = part(whole.statement, whole.statementParameterCount);
      return { ...whole, types: whole.types.map((type) => typeName(resolveType(type))), statement };
    }
    case 'execute':
      return { ...whole, args: whole.args.length > 0 ? selectPart(whole.args) : undefined };
    case 'copyTo':
      return isBinaryStream(whole) ? { kind: 'binaryCopyTo', query: queryPart(whole.query) } : undefined;
    case 'copyFrom': {
      if (!isBinaryStream(whole)) return undefined;
      const columns = queryPart(selectColumns(whole.table, whole.columns));
      return { kind: 'binaryCopyFrom', columns, load: part({ ...whole, options: [] }) };
    }
    case 'query': {
      const items = bareItems(whole.query);
      if (!items.some(setConfigArguments)) return undefined;
      const steps = items.map((item) => {
        const args = setConfigArguments(item);
        return { sets: args !== undefined, values: selectPart(args ?? [item.expression]) };
      });
      return { kind: 'setConfig', steps };
    }
    default:
      return undefined;
  }
}

function isBinaryStream({ file, options }: CopyFrom | CopyTo): boolean {
  const format = options.find(({ name, value }) => name === 'format' && sameName(value, 'binary'));
  if (file !== null || !format) return false;
  const other = options.find((option) => option !== format);
  if (other) throw errorAt(other, 'invalid', `binary COPY takes no other option, but ${other.name} is given`, '42601');
  return true;
}

/** The items of a SELECT that has no other clause, and so evaluates each just once. */
function bareItems(query: QueryExpression): readonly SelectItem[] {
  if (query.kind !== 'select' || query.from) return [];
  const hasClause = Object.entries(query).some(([key, value]) => value && !['kind', 'position', 'items'].includes(key));
  return hasClause ? [] : query.items;
}

function setConfigArguments({ expression }: SelectItem): Expression[] | undefined {
  if (expression.kind !== 'call' || expression.name !== 'set_config') return undefined;
  if (expression.args.length !== SET_CONFIG_TYPES.length) return undefined;
  return expression.args.map((operand, at) => ({
    kind: 'cast',
    operand,
    type: { name: SET_CONFIG_TYPES[at], modifiers: [] },
  }));
}
