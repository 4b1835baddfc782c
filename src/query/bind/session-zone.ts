// The session's time zone, while a statement is bound. Any literal, cast or comparison may need it, and binding never
// waits, so it is held here and not handed to each of them. Plans name the zone in constants, and never read this.

import { type TimeZone, timeZone, UTC } from '../../core/values/time-zones.js';
import { holdsInstants, type SqlType, TEXT } from '../../core/values/types.js';
import type { Expr } from '../expr/expr.js';
import { constant } from '../expr/trees.js';
import type { BindContext } from './context.js';

let current = UTC;

export function sessionZone(): TimeZone {
  return current;
}

export function inSessionZone<T>(context: Pick<BindContext, 'timeZone'>, bind: () => T): T {
  const outer = current;
  current = context.timeZone === undefined ? UTC : timeZone(context.timeZone);
  try {
    return bind();
  } finally {
    current = outer;
  }
}

/** The session's zone, as an argument. */
export function sessionZoneName(): Expr {
  return constant(current.name, TEXT);
}

/** Whether a cast between two types differs from the one that is made in UTC. */
export function dependsOnZone(from: SqlType, to: SqlType): boolean {
  return current !== UTC && holdsInstants(from) !== holdsInstants(to);
}
