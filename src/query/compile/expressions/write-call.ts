import { isExact } from '../../../core/values/types.js';
import type { CallExpr } from '../../expr/expr.js';
import { ARRAY_INLINERS } from '../calls/arrays.js';
import { callingBack } from '../calls/call-back.js';
import { CHARACTER_INLINERS } from '../calls/characters.js';
import { CLOCK_INLINERS } from '../calls/clock.js';
import { TEMPLATE_INLINERS } from '../calls/date-templates.js';
import { EXTREME_INLINERS } from '../calls/extremes.js';
import type { Inlined } from '../calls/inlined.js';
import { INTERVAL_INLINERS } from '../calls/intervals.js';
import { JSON_INLINERS } from '../calls/json.js';
import { CASE_INLINERS } from '../calls/letter-case.js';
import { MD5_INLINERS } from '../calls/md5.js';
import { NEW_TEXT_INLINERS } from '../calls/new-text.js';
import { NUMBER_INLINERS } from '../calls/numbers.js';
import { POSITION_INLINERS } from '../calls/positions.js';
import { REGEXP_INLINERS } from '../calls/regexp.js';
import { ROUNDING_INLINERS } from '../calls/rounding.js';
import { TEXT_INLINERS } from '../calls/text.js';
import { ZONE_INLINERS } from '../calls/time-zones.js';
import { boundedLayout, fitsInt64, type Layout } from '../layout.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { anyNull, type LoopOperand } from '../loops/operand.js';
import type { LayoutScope } from '../scope.js';

const INLINERS = new Map(
  [
    TEXT_INLINERS,
    NEW_TEXT_INLINERS,
    ARRAY_INLINERS,
    CASE_INLINERS,
    CHARACTER_INLINERS,
    MD5_INLINERS,
    NUMBER_INLINERS,
    EXTREME_INLINERS,
    ROUNDING_INLINERS,
    CLOCK_INLINERS,
    TEMPLATE_INLINERS,
    POSITION_INLINERS,
    JSON_INLINERS,
    REGEXP_INLINERS,
    ZONE_INLINERS,
    INTERVAL_INLINERS,
  ].flatMap((table) => Object.entries(table)),
);

/** Whether a loop can evaluate at least some calls of the function. */
export function hasInliner(name: string): boolean {
  return INLINERS.has(name);
}

/** How a loop evaluates a call, and the layout of its results. Undefined if no loop can. */
export function inlinedCall(scope: LayoutScope, call: CallExpr): (Inlined & { readonly layout: Layout }) | undefined {
  const layouts = call.args.map((arg) => scope.layoutOf(arg));
  const inlined = INLINERS.get(call.name)?.(call, layouts) ?? callingBack(call);
  if (!inlined) return undefined;
  const { min, max } = inlined.bounds ?? { min: -Infinity, max: Infinity };
  const nullable = layouts[inlined.skipsNulls ? 'every' : 'some']((layout) => layout.nullable);
  const layout = boundedLayout(call.type, nullable || inlined.givesNull === true, min, max);
  return isExact(call.type) && !fitsInt64(layout) ? undefined : { ...inlined, layout };
}

export function writeCall(writer: LoopWriter, call: CallExpr, operands: readonly LoopOperand[]): LoopOperand {
  return (inlinedCall(writer.scope, call) as Inlined).write(writer, operands, anyNull(operands));
}
