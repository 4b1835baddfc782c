import { BitloomError } from '../../../core/errors.js';
import { characterCount } from '../../../core/text/characters.js';
import { BOOLEAN, TEXT, typeName } from '../../../core/values/types.js';
import { range, setOfComparison, type ValueSet } from '../../../core/values/value-set.js';
import type { Expr } from '../../expr/expr.js';
import { isWithin } from '../../expr/predicates.js';
import { constant, UNKNOWN } from '../../expr/trees.js';
import type { Expression, Like } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import type { Scope } from '../scope.js';
import { callFunction } from './call-function.js';
import { fold, isArray } from './coercion.js';
import { bindExpression, bindOperand } from './expressions.js';
import type { SpecialForm } from './functions.js';

const BACKSLASH = '\\';
const LAST_CODE_POINT = 0x10ffff;
const FIRST_SURROGATE = 0xd800;
const AFTER_SURROGATES = 0xe000;

export function bindLike(node: Like, scope: Scope): Expr {
  const { ignoreCase } = node;
  const text = bindText(node.operand, scope);
  const pattern = bindText(node.pattern, scope);
  const escapeWith = node.escape ? bindText(node.escape, scope) : constant(BACKSLASH, TEXT);
  if (escapeWith.kind !== 'constant') throw unsupported(node, 'an ESCAPE that is not a constant');
  if (escapeWith.value === null || (pattern.kind === 'constant' && pattern.value === null)) return UNKNOWN;
  if (pattern.kind !== 'constant') {
    if (escapeWith.value !== BACKSLASH) throw unsupported(node, 'ESCAPE with a pattern that is not a constant');
    return { kind: 'like', type: BOOLEAN, args: [text, pattern], ignoreCase };
  }
  return matchParts(text, splitPattern(pattern.value as string, escapeWith.value as string), ignoreCase);
}

/** `contains` and `ends_with`. A constant is sought by LIKE's kernels, with a `%` before it and these parts after. */
export function searchForm(name: string, ...after: string[]): [string, SpecialForm] {
  const bind = (args: readonly Expression[], scope: Scope): Expr => {
    const operands = args.map((arg) => bindOperand(arg, scope));
    if (name === 'contains' && isArray(operands[0])) return callFunction('array_contains', operands);
    const call = callFunction(name, operands);
    const [text, sought] = call.args as readonly Expr[];
    if (sought?.kind !== 'constant' || sought.value === null) return call;
    return matchParts(text, ['', '%', sought.value as string, ...after], false);
  };
  return [name, { fewest: 2, bind }];
}

/** The parts are as `splitPattern` gives them. */
function matchParts(text: Expr, parts: readonly string[], ignoreCase: boolean): Expr {
  const set = ignoreCase ? undefined : setOfPattern(parts);
  if (set) return isWithin(text, set);
  const spelled = parts.map((part, i) => (i % 2 === 1 ? part : part.replace(/[\\%_]/g, '\\$&'))).join('');
  return fold({ kind: 'like', type: BOOLEAN, args: [text, constant(spelled, TEXT)], ignoreCase });
}

function bindText(node: Expression, scope: Scope): Expr {
  const expr = bindExpression(node, scope);
  if (expr.type.kind === 'text') return expr;
  throw errorAt(node, 'invalid', `LIKE takes text, not ${typeName(expr.type)}`, '42883');
}

/** Plain text, which may be empty, at even places, and one wildcard at each odd place. */
function splitPattern(pattern: string, escapeWith: string): string[] {
  const badEscape = (message: string): BitloomError => new BitloomError('data', message, { sqlState: '22025' });
  if (characterCount(escapeWith) > 1) throw badEscape('ESCAPE takes one character, or none');
  const parts = [''];
  let escaped = false;
  for (const char of pattern) {
    const isEscape: boolean = !escaped && char === escapeWith;
    if (!escaped && !isEscape && (char === '%' || char === '_')) parts.push(char, '');
    else if (!isEscape) parts[parts.length - 1] += char;
    escaped = isEscape;
  }
  if (escaped) throw badEscape('a LIKE pattern must not end with its escape character');
  return parts;
}

/** The texts that match a pattern, as a set. Only an exact text, or a prefix followed by `%`, has one. */
function setOfPattern([prefix, ...rest]: readonly string[]): ValueSet | undefined {
  if (rest.length === 0) return setOfComparison('=', prefix);
  if (!rest.every((part, i) => part === (i % 2 === 0 ? '%' : ''))) return undefined;
  return [range(prefix, true, firstTextAfter(prefix), false)];
}

/** The least text that is above all those with the prefix, if there is one. */
function firstTextAfter(prefix: string): string | null {
  const chars = Array.from(prefix);
  for (let last = chars.pop(); last !== undefined; last = chars.pop()) {
    const next = (last.codePointAt(0) as number) + 1;
    if (next > LAST_CODE_POINT) continue;
    return chars.join('') + String.fromCodePoint(next === FIRST_SURROGATE ? AFTER_SURROGATES : next);
  }
  return null;
}
