// What testing a condition on a segment's columns would cost, as far as that is known without opening them.

import type { SqlType } from '../../../core/values/types.js';
import { isString } from '../../../core/values/types.js';
import { ValueRows } from '../../../index/bitmap/value-rows.js';
import {
  columnCost,
  PICK_ROW,
  PICK_TEXT,
  packedTestCost,
  TEST_DOCUMENT,
  TEST_LIST,
  TEST_NUMBER,
  TEST_TEXT,
  USUAL_WIDTH,
} from '../../../segment/costs.js';
import { MAX_INTERVALS } from '../../../segment/encoding/test-numbers.js';
import { readsWords } from '../../compile/terms/words.js';
import type { Expr } from '../../expr/expr.js';
import type { ColumnCondition, ScanCondition } from './conditions.js';
import type { AccessStep } from './step.js';

export function valueTestCost(test: Expr, type: SqlType): number {
  if (type.kind === 'json' || readsWords(test)) return TEST_DOCUMENT;
  return isString(type) ? TEST_TEXT : TEST_NUMBER;
}

/** Text and wide integers are stored as codes only where they repeat, which the index of a planned `step` shows. */
function isStoredAsBytes(step: AccessStep | undefined): boolean {
  const index = step?.matches instanceof ValueRows ? step.matches.index : undefined;
  return index !== undefined && !index.file.footer.dictionary.numeric && 2 * index.distinctCount > index.rows;
}

/** Whether kernels are likely to be able to test the condition. */
export function isForKernels(condition: ScanCondition, step?: AccessStep): boolean {
  return condition.isPlain && !isStoredAsBytes(step);
}

export function conditionCost(
  condition: ScanCondition,
  candidates: number,
  segmentRows: number,
  step?: AccessStep,
): number {
  if (condition.kind === 'opaque') return columnCost(candidates, segmentRows);
  if (condition.kind !== 'column') {
    return condition.children.reduce((cost, child) => cost + conditionCost(child, candidates, segmentRows), 0);
  }
  if (isForKernels(condition, step)) {
    return Math.max(condition.set.length, 1) * packedTestCost(candidates, segmentRows, USUAL_WIDTH);
  }
  const pickCost = isStoredAsBytes(step) ? PICK_TEXT : PICK_ROW;
  return columnCost(candidates, segmentRows, pickCost) + candidates * rowTestCost(condition);
}

/** What a compiled scan pays for each row, beyond a comparison. A join filter is a bit table, so it costs none. */
function rowTestCost({ column, set, test, joinFilter }: ColumnCondition): number {
  return (
    (test ? valueTestCost(test, column.type) : 0) + (set.length > MAX_INTERVALS && joinFilter === null ? TEST_LIST : 0)
  );
}
