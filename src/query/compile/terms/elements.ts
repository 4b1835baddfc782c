import { NULL_ELEMENT } from '../../../core/values/array-values.js';
import { complement, setOfValues } from '../../../core/values/value-set.js';
import { asElementTest } from '../../expr/element-tests.js';
import type { Expr } from '../../expr/expr.js';
import { anyTerm, everyOf, everyTerm, FINDS_NOTHING, NULL_ROWS, someOf, type TermTest, without } from './finding.js';

/** A NULL element equals nothing. It makes only `= ANY` unknown. */
export function elementTest(expr: Expr): TermTest | undefined {
  const test = asElementTest(expr);
  if (!test) return undefined;
  const values = test.elements.filter((element) => element !== NULL_ELEMENT);
  switch (test.kind) {
    case 'hasAll':
      return { isTrue: values.length < test.elements.length ? FINDS_NOTHING : everyTerm(values), isUnknown: NULL_ROWS };
    case 'hasAny':
      return { isTrue: anyTerm(setOfValues(values)), isUnknown: NULL_ROWS };
    case 'hasOnly':
      return {
        isTrue: without(someOf([anyTerm(complement(setOfValues(values))), NULL_ROWS], true)),
        isUnknown: NULL_ROWS,
      };
    case 'has': {
      const isTrue = everyTerm(values);
      return { isTrue, isUnknown: someOf([NULL_ROWS, everyOf([everyTerm([NULL_ELEMENT]), without(isTrue)])], true) };
    }
  }
}
