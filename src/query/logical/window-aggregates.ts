// An aggregate as a window function, and back.

import type { AggregateCall, AggregateName, SortKey, WindowCall, WindowOptions } from './plan.js';

type Details = Partial<Pick<AggregateCall, 'distinct' | 'fraction' | 'descending' | 'order'>>;

/** `values` are the aggregate's arguments. */
export function windowOperands(
  values: WindowCall['args'],
  { distinct, fraction, descending, order = [] }: Details,
): { readonly args: WindowCall['args']; readonly options: WindowOptions } {
  const directions = order.map(({ descending, nullsFirst }) => ({ descending, nullsFirst }));
  return {
    args: [...values, ...order.map(({ expr }) => expr)],
    options: {
      ...(distinct && { distinct }),
      ...(fraction !== undefined && { fraction }),
      ...(descending && { descending }),
      ...(order.length > 0 && { directions }),
    },
  };
}

/** Undefined for a function that no grouping computes. */
export function asAggregateCall({ column, name, args, frame, options = {} }: WindowCall): AggregateCall | undefined {
  if (!frame || name === 'first_value' || name === 'last_value' || name === 'string_agg') return undefined;
  const { directions = [], distinct = false, ...details } = options;
  const valueCount = args.length - directions.length;
  const order = directions.map((direction, i): SortKey => ({ ...direction, expr: args[valueCount + i] }));
  return {
    ...details,
    column,
    name: name as AggregateName,
    argument: args[0] ?? null,
    distinct,
    ...(valueCount > 1 && { paired: args[1] }),
    ...(order.length > 0 && { order }),
  };
}
