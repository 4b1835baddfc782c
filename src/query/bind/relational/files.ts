import { BitloomError } from '../../../core/errors.js';
import type { Expr } from '../../expr/expr.js';
import type { FileReference, Parameter, StringLiteral } from '../../parse/ast.js';
import { errorAt } from '../../parse/errors.js';
import type { Binding } from '../binding.js';
import type { BindContext } from '../context.js';
import { FromSource, NameIndex, renamed } from '../namespace.js';
import type { BoundFrom } from './relations.js';

export function bindFiles(reference: FileReference, binding: Binding): BoundFrom {
  const { context } = binding;
  if (!context.files) throw new BitloomError('unsupported', 'files cannot be read here');
  const paths = reference.paths.map((path) => pathOf(path, context));
  const files = context.files.find(reference, paths);
  const columns = files.fields.map(({ name, type }, place) => ({ column: binding.newColumn(name, type), place }));
  const label = reference.alias ?? { name: reference.name, position: reference.position };
  const names = renamed(
    files.fields.map(({ name }) => name),
    label,
  );
  const columnAt = (place: number): Expr => {
    files.named.add(place);
    return binding.columnFor(columns[place].column, names[place]);
  };
  return {
    // A file's columns are all nullable already, so an outer join changes nothing.
    namespace: new FromSource(label, new NameIndex(names), columnAt, () => undefined),
    build: () => ({ kind: 'files', inputs: [], files, columns }),
  };
}

function pathOf(path: StringLiteral | Parameter, { parameters, standIns }: BindContext): string {
  const value = path.kind === 'string' ? path.value : (parameters ?? standIns)?.[path.index];
  if (typeof value === 'string' && value !== '' && !value.includes('\0')) return value;
  const unknown = path.kind === 'parameter' && !parameters;
  const message = unknown
    ? "a file's columns are not known until its path is"
    : 'a path must be text that names a file';
  throw errorAt(path, 'invalid', message, '22023');
}
