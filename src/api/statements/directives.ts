// Some statements concern what only a PostgreSQL server has: named cursors and statements, and the protocol's binary
// forms. The engine refuses them. Here they are taken apart, into statements that it does run.

import { sameName } from '../../core/names.js';
import { typeName } from '../../core/values/types.js';
import { resolveType } from '../../query/bind/bind.js';
import type {
  CopyFrom,
  CopyTo,
  FetchRows,
  QueryExpression,
  SelectItem,
  Statement,
  StatementBody,
} from '../../query/parse/ast.js';
import { errorAt } from '../../query/parse/errors.js';
import { selectColumns } from '../../query/parse/statements/writes.js';
import { type SessionStep, sessionSteps } from './session-calls.js';

export type DirectiveOf<Part> =
  | FetchRows
  | { readonly kind: 'close'; readonly name: string }
  | { readonly kind: 'declare'; readonly name: string; readonly hold: boolean; readonly query: Part }
  | { readonly kind: 'prepare'; readonly name: string; readonly types: readonly string[]; readonly statement: Part }
  | { readonly kind: 'execute'; readonly name: string; readonly args: Part | undefined }
  | { readonly kind: 'binaryCopyTo'; readonly query: Part }
  /** `columns` is a query of the columns that are loaded. `load` takes the same rows in the text format. */
  | { readonly kind: 'binaryCopyFrom'; readonly columns: Part; readonly load: Part }
  | { readonly kind: 'sessionCalls'; readonly steps: readonly SessionStep<Part | undefined>[] };

/** Each part takes the parameters of the whole statement, except the one that PREPARE names. */
export function directiveOf<Part>(whole: Statement, prepare: (part: Statement) => Part): DirectiveOf<Part> | undefined {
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
      const steps = sessionSteps(whole.query)?.map((step) => ({
        ...step,
        values: step.values.length > 0 ? selectPart(step.values) : undefined,
      }));
      return steps && { kind: 'sessionCalls', steps };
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
