import { isFloat } from '../../core/types.js';
import { CHARACTER_COST, spend } from '../../core/work-meter.js';
import type { CallExpr, Expr } from '../expr/expr.js';
import { scalarFunction } from '../functions/catalogue.js';
import { isNarrow } from './layout.js';
import { anyOf, NEVER, type Operand, orIfNull, type Source, viewSpan } from './operand.js';
import { writeTextRead } from './read-text.js';
import type { RowWriter } from './row-writer.js';

type Inliner = (writer: RowWriter, expr: CallExpr, operands: readonly Operand[]) => Operand | undefined;

function dateField(helper: string): Inliner {
  return (writer, { args: [date] }, [operand]) => {
    if (date.type.kind !== 'date') return undefined;
    const value = writer.constant('field', `${helper}(${writer.asScalar(operand, date.type)})`);
    return { form: 'number', isNull: operand.isNull, value };
  };
}

/** Functions that can work on a value where it lies, making no string or object. Each may decline. */
const INLINERS: Readonly<Record<string, Inliner>> = {
  extract_year: dateField('yearOf'),
  extract_month: dateField('monthOf'),
  extract_day: dateField('dayOf'),
  try_cast(writer, expr, [text]) {
    if (text.form !== 'bytes' || expr.args[0].type.kind !== 'text') return undefined;
    const read = writeTextRead(writer, text, expr.type, true);
    return read === undefined ? undefined : operandOfValue(writer, expr, orIfNull(text.isNull, 'null', read));
  },
  length(writer, _, [text]) {
    if (text.form !== 'bytes') return undefined;
    return {
      form: 'number',
      isNull: text.isNull,
      value: writer.constant('length', `countCharacters(${viewSpan(text)})`),
    };
  },
  substring(writer, { args: [, ...limits] }, [text]) {
    const [from, length] = limits.map((limit) =>
      limit.kind === 'constant' && typeof limit.value === 'number' ? limit.value : -1,
    );
    if (text.form !== 'bytes' || from < 1 || length < 0) return undefined;
    const skip = (start: Source, characters: number): Source =>
      writer.constant(
        'offset',
        `skipCharacters(${text.view()}, ${start}, ${text.end}, ${writer.argument('characters', characters)})`,
      );
    const start = skip(text.start, from - 1);
    return {
      form: 'bytes',
      isNull: text.isNull,
      bytes: text.bytes,
      view: text.view,
      start,
      end: length === undefined ? text.end : skip(start, length),
    };
  },
};

export function writeCall(writer: RowWriter, expr: CallExpr, operands: readonly Operand[]): Operand {
  const inlined = Object.hasOwn(INLINERS, expr.name) && INLINERS[expr.name](writer, expr, operands);
  if (inlined) return inlined;
  const definition = scalarFunction(expr.name);
  if (!definition) throw new Error(`function ${expr.name} is not in the catalogue`);
  const types = expr.args.map((arg) => arg.type);
  // Naming the function gives each its own compiled loop, which V8 can then inline it into.
  const implementation = writer.argument(expr.name.replace(/\W/g, '_'), definition.implement(types, expr.type));
  const scalars = operands.map((operand, i) => writer.asScalar(operand, types[i]));
  const lengths = scalars.filter((_, i) => types[i].kind === 'text').map((text) => `${text}.length`);
  if (lengths.length > 0)
    writer.line(`${writer.argument('spend', spend)}((${lengths.join(' + ')}) * ${CHARACTER_COST});`);
  const values = definition.acceptsNull
    ? scalars.map((value, i) => orIfNull(operands[i].isNull, 'null', value))
    : scalars;
  const skipped = definition.acceptsNull ? NEVER : anyOf(operands.map((operand) => operand.isNull));
  return operandOfValue(writer, expr, orIfNull(skipped, 'null', `${implementation}(${values.join(', ')})`));
}

function operandOfValue(writer: RowWriter, expr: Expr, value: Source): Operand {
  const result = writer.constant('result', value);
  return operandOfScalar(writer, expr, result, `(${result} === null)`);
}

/** The operand for a `Scalar` that is computed only when `isNull` is false. */
export function operandOfScalar(writer: RowWriter, expr: Expr, scalar: Source, isNull: Source): Operand {
  const value = writer.constant('value', orIfNull(isNull, expr.type.kind === 'text' ? "''" : '0', scalar));
  return { form: isFloat(expr.type) || isNarrow(writer.scope.layoutOf(expr)) ? 'number' : 'scalar', isNull, value };
}
