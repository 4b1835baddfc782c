// The WINDOW clause. A window that names another is completed from it before anything is bound.

import { didYouMean } from '../../../core/suggest.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import type { NamedWindow, WindowSpec } from '../../parse/ast.js';
import { errorAt } from '../../parse/errors.js';

/** By name in lower case. None has a base. */
export type NamedWindows = ReadonlyMap<string, WindowSpec>;

/** Each may build on one before it. */
export function defineWindows(definitions: readonly NamedWindow[]): NamedWindows {
  const windows = new Map<string, WindowSpec>();
  for (const definition of definitions) {
    const key = definition.name.toLowerCase();
    if (windows.has(key))
      throw errorAt(definition, 'invalid', `window ${quoteForMessage(definition.name)} is defined twice`, '42P20');
    windows.set(key, completeWindow(definition.window, windows));
  }
  return windows;
}

export function completeWindow(window: WindowSpec, windows: NamedWindows | undefined): WindowSpec {
  const { base, partitionBy, orderBy, frame } = window;
  if (!base) return window;
  const shown = quoteForMessage(base.name);
  const inherited = windows?.get(base.name.toLowerCase());
  if (!inherited) {
    const hint = didYouMean(base.name, [...(windows?.keys() ?? [])]);
    throw errorAt(base, 'not_found', `window ${shown} does not exist${hint}`, '42704');
  }
  const overridden =
    (partitionBy.length > 0 && 'PARTITION BY') ||
    (orderBy.length > 0 && inherited.orderBy.length > 0 && 'ORDER BY') ||
    ((frame || orderBy.length > 0) && inherited.frame && 'frame');
  if (overridden) throw errorAt(base, 'invalid', `cannot override the ${overridden} of window ${shown}`, '42P20');
  return { ...inherited, ...(orderBy.length > 0 && { orderBy }), ...(frame && { frame }) };
}
