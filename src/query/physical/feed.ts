// An operator's feed is the scan whose rows reach it in one pipeline, without being held on the way.

import type { Expr } from '../expr/expr.js';
import { substitute } from '../expr/trees.js';
import { withId } from '../logical/columns.js';
import type { Join, ScanColumn } from '../logical/plan.js';
import type { Operator, ScanOperator } from './operators.js';

/** Whether rows of the build side are output once the probe is over. */
export function outputsBuildRows({ type, build }: Join): boolean {
  return type === 'full' || (build === 'left' && type !== 'inner');
}

/** The place of the input whose rows pass straight through the operator, or -1. */
export function streamedPlace(operator: Operator): number {
  if (operator.kind === 'filter' || operator.kind === 'project') return 0;
  if (operator.kind !== 'join' || outputsBuildRows(operator.plan)) return -1;
  return operator.plan.build === 'left' ? 1 : 0;
}

export interface Feed {
  readonly scan: ScanOperator;
  /** The operators that the scan's rows pass through, from the top. */
  readonly path: readonly Operator[];
}

export function feedOf(top: Operator): Feed | undefined {
  const path: Operator[] = [];
  let operator = top;
  while (operator.kind !== 'scan') {
    const place = streamedPlace(operator);
    if (place < 0) return undefined;
    path.push(operator);
    operator = operator.inputs[place] as Operator;
  }
  return { scan: operator, path };
}

/** The top of the feed, with another scan at its bottom. */
export function withScan({ path }: Feed, scan: ScanOperator): Operator {
  return path.reduceRight<Operator>((input, operator) => withInput(operator, streamedPlace(operator), input), scan);
}

export function withInput(operator: Operator, place: number, input: Operator): Operator {
  return { ...operator, inputs: (operator.inputs as readonly Operator[]).with(place, input) } as Operator;
}

/** An expression over an operator's output, with each column that is only renamed as its input knows it. */
export function beneath(expr: Expr, operator: Operator): Expr {
  if (operator.kind !== 'project') return expr;
  return substitute(expr, (id) => {
    const source = withId(operator.outputs, id)?.expr;
    return source?.kind === 'column' ? source : undefined;
  });
}

/** The scan's column that an expression over the top of the feed is, if it is one. */
export function scannedAs(feed: Feed, expr: Expr): ScanColumn | undefined {
  const source = feed.path.reduce(beneath, expr);
  return source.kind === 'column' ? withId(feed.scan.columns, source.id) : undefined;
}
