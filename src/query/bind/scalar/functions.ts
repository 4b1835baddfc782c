import { BitloomError } from '../../../core/errors.js';
import { didYouMean } from '../../../core/suggest.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import type { Expr } from '../../expr/expr.js';
import { functionsSpelled, isInternal, scalarFunctionNames } from '../../functions/catalogue.js';
import type { Call, Expression } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { aggregateNames, bindAggregate, isAggregate } from '../grouping/aggregates.js';
import { bindGroupingCall, isGroupingCall } from '../grouping/grouping-sets.js';
import { bindSetInSelect, isSetFunction, SET_FUNCTION_NAMES } from '../relational/set-functions.js';
import type { Scope } from '../scope.js';
import { bindWindowCall, needsWindow, windowFunctionNames } from '../windows/windows.js';
import { keepingRatio } from './arithmetic.js';
import { callOnArrays } from './arrays.js';
import { callFunction } from './call-function.js';
import { isJson } from './coercion.js';
import { bindCoalesce, bindIf, bindNullIf } from './conditionals.js';
import { bindOperand } from './expressions.js';
import { bindJsonContains, jsonForms } from './json.js';
import { jsonBuildingForms } from './json-building.js';
import { searchForm } from './like.js';
import { forRounding } from './plain-numeric.js';
import { roundedQuotient } from './quotients.js';
import { inlineFunction } from './sql-functions.js';
import { timeForms } from './time/time-functions.js';

export function bindCall(call: Call, scope: Scope): Expr {
  const { name } = call;
  if (call.over) return bindWindowCall(call, call.over, scope);
  if (isAggregate(name)) return bindAggregate(call, scope);
  if (isGroupingCall(name)) return bindGroupingCall(call, scope);
  if (MISSING_FUNCTIONS.test(name)) throw unsupported(call, `the function ${name}`);
  if (SEQUENCE_FUNCTIONS.includes(name))
    throw unsupported(call, `the function ${name}; use an identity column, RETURNING and ALTER COLUMN ... RESTART`);
  if (needsWindow(name)) throw errorAt(call, 'invalid', `${name} needs OVER (...)`, '42809');
  const form = SPECIAL_FORMS.get(name);
  const isBuiltIn = form || isSetFunction(name) || (functionsSpelled(name).length > 0 && !isInternal(name));
  const defined = isBuiltIn ? undefined : scope.binding.context.catalog.function?.(name);
  if (!isBuiltIn && !defined) throw unknownFunction(name);
  refuseAggregateSyntax(call);
  if (isSetFunction(name)) return bindSetInSelect(call, scope);
  if (!form) {
    const operands = call.args.map((arg) => bindOperand(arg, scope));
    if (defined) return inlineFunction(name, defined, operands, scope);
    const result = roundedQuotient(name, operands, scope) ?? callFunction(name, forRounding(name, operands));
    return name === 'abs' ? keepingRatio(result, 'abs', operands[0]) : result;
  }
  checkArgumentCount(call, form.fewest, form.most);
  return form.bind(call.args, scope);
}

export function refuseAggregateSyntax(call: Call): void {
  if (!call.star && !call.distinct && !call.filter && !call.orderBy) return;
  const message = `*, DISTINCT, ORDER BY and FILTER are for aggregates, and ${call.name} is not one`;
  throw errorAt(call, 'invalid', message, '42809');
}

export function checkArgumentCount(call: Call, fewest: number, most = fewest): void {
  if (call.args.length >= fewest && call.args.length <= most) return;
  throw errorAt(call, 'invalid', `${call.name} does not take ${call.args.length} arguments`, '42883');
}

export interface FunctionInfo {
  readonly name: string;
  readonly kind: 'scalar' | 'aggregate' | 'window' | 'set';
}

/** Every built-in function that is called by name. */
export function builtInFunctions(): FunctionInfo[] {
  const named = (kind: FunctionInfo['kind'], names: Iterable<string>): FunctionInfo[] =>
    [...new Set(names)].filter((name) => /^\w+$/.test(name)).map((name) => ({ name, kind }));
  return [
    ...named('scalar', [...scalarFunctionNames(), ...SPECIAL_FORMS.keys()]),
    ...named('aggregate', aggregateNames()),
    ...named('window', windowFunctionNames()),
    ...named('set', SET_FUNCTION_NAMES),
  ];
}

function unknownFunction(name: string): BitloomError {
  const names = builtInFunctions().map((each) => each.name);
  const message = `function ${quoteForMessage(name)} does not exist${didYouMean(name, names)}`;
  return new BitloomError('not_found', message, { sqlState: '42883' });
}

function bindContains(whole: Expression, part: Expression, scope: Scope): Expr {
  const [left, right] = [bindOperand(whole, scope), bindOperand(part, scope)];
  return isJson(left) || isJson(right) ? bindJsonContains(left, right) : callOnArrays('array.contains', left, right);
}

/** A function that does not simply take the values of its arguments. */
export interface SpecialForm {
  readonly fewest: number;
  readonly most?: number;
  bind(args: readonly Expression[], scope: Scope): Expr;
}

const SPECIAL_FORMS: ReadonlyMap<string, SpecialForm> = new Map<string, SpecialForm>([
  ['coalesce', { fewest: 1, most: Number.POSITIVE_INFINITY, bind: bindCoalesce }],
  ['ifnull', { fewest: 2, bind: bindCoalesce }],
  ['nullif', { fewest: 2, bind: bindNullIf }],
  ['if', { fewest: 3, bind: bindIf }],
  searchForm('contains', '%', ''),
  searchForm('ends_with'),
  ...timeForms(),
  ...jsonForms(),
  ...jsonBuildingForms(),
  ['@>', { fewest: 2, bind: ([whole, part], scope) => bindContains(whole, part, scope) }],
  ['<@', { fewest: 2, bind: ([part, whole], scope) => bindContains(whole, part, scope) }],
  [
    '&&',
    {
      fewest: 2,
      bind: ([a, b], scope) => callOnArrays('array.overlaps', bindOperand(a, scope), bindOperand(b, scope)),
    },
  ],
]);

const SEQUENCE_FUNCTIONS = ['nextval', 'currval', 'lastval', 'setval'];

const MISSING_FUNCTIONS =
  /^(?:group_concat|percentile\w*|approx_\w+|columns|struct_pack|(?:list|array)_(?:transform|filter|reduce|apply|map)|current_time|to_number|printf|skewness|kurtosis|yearweek|pg_\w*advisory\w*_shared)$/;
