import type { Call } from '../../parse/ast.js';
import type { Scope } from '../scope.js';
import type { AggregateForm, AggregateRecipe } from './form.js';
import { percentileForms } from './percentiles.js';
import { pickingForms } from './picking.js';
import { regressionForms } from './regression.js';
import { totalForms } from './totals.js';

let table: ReadonlyMap<string, AggregateForm> | undefined;

/** Every aggregate but those that collect their values. Made on first use, since the binder's modules import one another. */
export function aggregateForms(): ReadonlyMap<string, AggregateForm> {
  table ??= new Map(Object.entries({ ...totalForms(), ...regressionForms(), ...percentileForms(), ...pickingForms() }));
  return table;
}

export function bindSummary(call: Call, scope: Scope): AggregateRecipe {
  return (aggregateForms().get(call.name) as AggregateForm)(call, scope);
}
