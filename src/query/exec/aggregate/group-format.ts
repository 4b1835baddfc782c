import type { SqlType } from '../../../core/types.js';
import { isFloat } from '../../../core/types.js';
import { isNarrow, type Layout } from '../../compile/layout.js';
import type { Scope } from '../../compile/scope.js';
import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import type { AggregateCall, AggregateName } from '../../logical/plan.js';
import { slotCount } from '../key-slots.js';

/** A key in a group's record. A NULL leaves its fields zero. */
export interface KeyField {
  readonly layout: Layout;
  /** One number; the low and the high word of a 64-bit integer; or the start and end of its bytes in the heap. */
  readonly form: 'number' | 'words' | 'heap';
  readonly at: number;
  /** Where its NULL flag is, or -1. */
  readonly nullAt: number;
}

/** A running value in a group's record, from field `at` on. */
export type State = { readonly at: number; readonly argument: Expr | null } & (
  | { readonly kind: 'count' | 'floatSum' | 'moments' }
  /** In base 2^32, lowest limb first, though a limb may run up to 2^52 before it is carried. */
  | { readonly kind: 'sum'; readonly limbs: number }
  | { readonly kind: 'min' | 'max'; readonly inHeap: boolean }
);

/** How a call's result is read from the states. */
export interface ResultFormat {
  readonly name: AggregateName;
  readonly type: SqlType;
  readonly argument: Layout | null;
  readonly state: State;
  /** The count of values seen. Absent if it is not needed and every group has some. */
  readonly count: State | null;
}

/** A group is a record of doubles: its keys, then its states. Plain data, and the same on every thread. */
export interface GroupFormat {
  readonly keyLayouts: readonly Layout[];
  /** None in a direct table, where a group's slot says what its keys are. */
  readonly keys: readonly KeyField[];
  readonly states: readonly State[];
  readonly results: readonly ResultFormat[];
  readonly stride: number;
  /** The number of possible keys, if a table has a slot for each; else 0, and keys are hashed. */
  readonly directSlots: number;
}

/** A limb may take one more value as long as both are within this. */
export const LIMB_LIMIT = 2 ** 51;
/** Enough for 2^32 values of 128 bits. */
const WIDE_LIMBS = 5;

export function stateWidth(state: State): number {
  if (state.kind === 'sum') return state.limbs;
  if (state.kind === 'moments') return 3;
  return 'inHeap' in state && state.inHeap ? 4 : 1;
}

function isBytes(layout: Layout): boolean {
  return !layout.dictionary && !isNarrow(layout) && !isFloat(layout.type);
}

function keyForm(layout: Layout): KeyField['form'] {
  if (!isBytes(layout)) return 'number';
  // Bounds this large are rounded, so they get a margin.
  return layout.type.kind === 'bigint' || Math.max(-layout.min, layout.max) < 2 ** 62 ? 'words' : 'heap';
}

export interface Limits {
  /** No more rows than this can arrive, on all threads together. */
  readonly maxRows: number;
  readonly maxDirectSlots: number;
}

export function groupFormat(
  scope: Scope,
  keyExprs: readonly Expr[],
  calls: readonly AggregateCall[],
  limits: Limits,
): GroupFormat {
  let stride = 0;
  const take = (width: number): number => {
    stride += width;
    return stride - width;
  };
  const keyLayouts = keyExprs.map((expr) => scope.layoutOf(expr));
  const slots = slotCount(keyLayouts);
  const directSlots = slots <= limits.maxDirectSlots ? slots : 0;
  const keys = (directSlots ? [] : keyLayouts).map((layout): KeyField => {
    const form = keyForm(layout);
    return { layout, form, at: take(form === 'number' ? 1 : 2), nullAt: layout.nullable ? take(1) : -1 };
  });
  const states = new Map<string, State>();
  const stateOf = (kind: State['kind'], argument: Expr | null): State => {
    const layout = argument && scope.layoutOf(argument);
    const counted = kind === 'count' && !layout?.nullable ? null : argument;
    // Each call draws its own values of a volatile argument, so it shares no state.
    const name = counted && isVolatile(counted) ? `at ${stride}` : `${kind} ${counted && exprKey(counted)}`;
    let state = states.get(name);
    if (!state) {
      state = newState(kind, stride, counted, layout, limits.maxRows);
      take(stateWidth(state));
      states.set(name, state);
    }
    return state;
  };
  const results = calls.map(({ name, argument, column: { type } }): ResultFormat => {
    const layout = argument && scope.layoutOf(argument);
    const kind = stateKind(name, layout);
    const counts =
      kind !== 'moments' && kind !== 'count' && (name === 'avg' || layout?.nullable || keyExprs.length === 0);
    return {
      name,
      type,
      argument: layout,
      state: stateOf(kind, argument),
      count: counts ? stateOf('count', argument) : null,
    };
  });
  return { keyLayouts, keys, states: [...states.values()], results, stride, directSlots };
}

function stateKind(name: AggregateName, argument: Layout | null): State['kind'] {
  if (name === 'count' || name === 'min' || name === 'max') return name;
  if (name !== 'sum' && name !== 'avg') return 'moments';
  return argument && isFloat(argument.type) ? 'floatSum' : 'sum';
}

function newState(
  kind: State['kind'],
  at: number,
  argument: Expr | null,
  layout: Layout | null,
  maxRows: number,
): State {
  if (kind === 'min' || kind === 'max') return { kind, at, argument, inHeap: isBytes(layout as Layout) };
  if (kind !== 'sum') return { kind, at, argument };
  const largest = Math.max(-(layout as Layout).min, (layout as Layout).max);
  return { kind, at, argument, limbs: largest * maxRows <= LIMB_LIMIT ? 1 : largest <= LIMB_LIMIT ? 2 : WIDE_LIMBS };
}
