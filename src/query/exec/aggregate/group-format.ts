import { DOUBLE, isFloat, type SqlType } from '../../../core/values/types.js';
import { fitsInt64, type Layout } from '../../compile/layout.js';
import type { LayoutScope } from '../../compile/scope.js';
import type { Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { castTo } from '../../expr/trees.js';
import { sideOfPair } from '../../logical/aggregate-calls.js';
import type { AggregateCall, AggregateName } from '../../logical/plan.js';
import { slotCount } from '../key-slots.js';

/** A record is made of fields of this size. Places in it are given in bytes. */
export const FIELD_BYTES = 8;

/** How a field holds a value: as an integer or a code; as a float's bits; or as the address and length of its bytes. */
export type FieldForm = 'integer' | 'float' | 'bytes';

/** A grouping key that has a field of the record to itself. The field is zero for NULL. */
export interface KeyField {
  /** The key's place among the grouping's keys. */
  readonly key: number;
  readonly layout: Layout;
  readonly form: FieldForm;
  readonly at: number;
  /** The offset of the key's NULL flag in the record, or -1 if it has none. */
  readonly nullAt: number;
}

export type BitName = 'bit_and' | 'bit_or' | 'bit_xor';

/** An aggregate's running value, which starts at byte `at` of a group's record. */
export type State = { readonly at: number; readonly argument: Expr | null; readonly paired?: Expr } & (
  | { readonly kind: 'count' | 'floatSum' | 'moments' | 'comoments' | BitName }
  /** A sum of several 64-bit words: two's complement, lowest word first. */
  | { readonly kind: 'sum'; readonly words: number }
  | { readonly kind: 'min' | 'max'; readonly form: FieldForm }
);

/** How a call's result is read from the states. */
export interface AggregateResultFormat {
  readonly name: AggregateName;
  readonly type: SqlType;
  readonly argument: Layout | null;
  readonly state: State;
  /** Whether a group may have seen no value. */
  readonly mayBeEmpty: boolean;
  /** The count of values seen. Absent if the result can be read without it. */
  readonly count: State | null;
  /**
   * If a variance is read from the state of a covariance: which argument of that covariance, 1 or 2, it is the variance
   * of.
   */
  readonly side?: number;
}

/** A group is a record: its keys, then its states. Plain data, and the same on every thread. */
export interface GroupFormat {
  readonly keyLayouts: readonly Layout[];
  /**
   * The places of the keys that are packed into one number, the slot (see key-slots.ts). A direct table is indexed by
   * the slot, and a hashed one stores it as a record's first field.
   */
  readonly slotted: readonly number[];
  /** The keys that are not packed into the slot. */
  readonly keys: readonly KeyField[];
  readonly states: readonly State[];
  readonly results: readonly AggregateResultFormat[];
  /** A record's bytes. */
  readonly stride: number;
  /** The number of possible keys, if a table has a slot for each; else 0, and keys are hashed. */
  readonly directSlots: number;
}

/** Enough for 2^64 values of 128 bits, and a sign. */
export const WIDE_SUM_WORDS = 4;

export function fieldsOf(state: State): number {
  if (state.kind === 'sum') return state.words;
  if (state.kind === 'moments') return 4;
  if (state.kind === 'comoments') return 8;
  return holdsBytes(state) ? 2 : 1;
}

export function holdsBytes(state: State): boolean {
  return 'form' in state && state.form === 'bytes';
}

function formOf(layout: Layout): FieldForm {
  if (isFloat(layout.type)) return 'float';
  return layout.dictionary || fitsInt64(layout) ? 'integer' : 'bytes';
}

/** These states hold a count of their own. */
const COUNTING: readonly State['kind'][] = ['count', 'moments', 'comoments'];

export interface GroupLimits {
  /** No more rows than this can arrive, on all threads together. */
  readonly maxRows: number;
  readonly maxDirectSlots: number;
}

/** No argument may be volatile, since calls that have the same one share states. */
export function groupFormat(
  scope: LayoutScope,
  keyExprs: readonly Expr[],
  calls: readonly AggregateCall[],
  limits: GroupLimits,
): GroupFormat {
  let stride = 0;
  const take = (fields: number): number => {
    stride += fields * FIELD_BYTES;
    return stride - fields * FIELD_BYTES;
  };
  const keyLayouts = keyExprs.map((expr) => scope.layoutOf(expr));
  const slots = slotCount(keyLayouts);
  const directSlots = slots <= limits.maxDirectSlots ? slots : 0;
  const slotted = slottedKeys(keyLayouts);
  if (!directSlots && slotted.length > 0) take(1);
  const keys = keyLayouts.flatMap((layout, key): KeyField[] =>
    slotted.includes(key)
      ? []
      : [{ key, layout, form: formOf(layout), at: take(1), nullAt: layout.nullable ? take(1) : -1 }],
  );

  const states = new Map<string, State>();
  const stateOf = (kind: State['kind'], argument: Expr | null, paired?: Expr): State => {
    const layout = argument && scope.layoutOf(argument);
    const counted = kind === 'count' && !layout?.nullable ? null : argument;
    const name = `${kind} ${counted && exprKey(counted)} ${paired && exprKey(paired)}`;
    let state = states.get(name);
    if (!state) {
      state = { ...newState(kind, stride, counted, layout, limits.maxRows), paired };
      take(fieldsOf(state));
      states.set(name, state);
    }
    return state;
  };
  const sides = sidesOfPairs(calls);
  const results = calls.map(({ name, argument, paired, column: { type } }): AggregateResultFormat => {
    const layout = argument && scope.layoutOf(argument);
    const kind = stateKind(name, layout);
    const mayBeEmpty = layout?.nullable === true || keyExprs.length === 0;
    const pair = kind === 'moments' && sides.get(exprKey(argument as Expr));
    if (pair)
      return {
        name,
        type,
        argument: layout,
        state: stateOf('comoments', ...pair.operands),
        mayBeEmpty,
        count: null,
        side: pair.side,
      };
    const counts = !COUNTING.includes(kind) && !showsEmptiness(kind, layout) && (name === 'avg' || mayBeEmpty);
    return {
      name,
      type,
      argument: layout,
      state: stateOf(kind, kind === 'moments' && argument ? castTo(DOUBLE, argument) : argument, paired),
      mayBeEmpty,
      count: counts ? stateOf('count', argument) : null,
    };
  });
  return { keyLayouts, slotted, keys, states: [...states.values()], results, stride, directSlots };
}

/**
 * Whether the state itself shows that a group had no values, so that no count is needed. A min or max starts at an
 * extreme 64-bit integer, which tells as much if no real value can be that extreme.
 */
function showsEmptiness(kind: State['kind'], argument: Layout | null): boolean {
  if ((kind !== 'min' && kind !== 'max') || !argument || formOf(argument) !== 'integer') return false;
  return Boolean(argument.dictionary) || Math.max(-argument.min, argument.max) < 2 ** 62;
}

/** For each expression that is an argument of a covariance: the covariance, and which argument it is. */
function sidesOfPairs(calls: readonly AggregateCall[]): Map<string, { operands: [Expr, Expr]; side: number }> {
  const sides: ReturnType<typeof sidesOfPairs> = new Map();
  for (const { argument, paired } of calls) {
    if (!argument || !paired) continue;
    sides.set(exprKey(sideOfPair(argument, paired)), { operands: [argument, paired], side: 1 });
    sides.set(exprKey(sideOfPair(paired, argument)), { operands: [argument, paired], side: 2 });
  }
  return sides;
}

function slottedKeys(layouts: readonly Layout[]): number[] {
  const slotted: number[] = [];
  let slots = 1;
  for (const [key, layout] of layouts.entries()) {
    const more = slots * slotCount([layout]);
    if (!Number.isSafeInteger(more)) continue;
    slotted.push(key);
    slots = more;
  }
  return slotted;
}

function stateKind(name: AggregateName, argument: Layout | null): State['kind'] {
  if (name === 'count' || name === 'min' || name === 'max') return name;
  if (name === 'bit_and' || name === 'bit_or' || name === 'bit_xor') return name;
  if (name === 'covar_pop' || name === 'covar_samp') return 'comoments';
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
  if (kind === 'min' || kind === 'max') return { kind, at, argument, form: formOf(layout as Layout) };
  if (kind !== 'sum') return { kind, at, argument };
  const largest = Math.max(-(layout as Layout).min, (layout as Layout).max);
  const words = !fitsInt64(layout as Layout) ? WIDE_SUM_WORDS : largest * maxRows < 2 ** 62 ? 1 : 2;
  return { kind, at, argument, words };
}
