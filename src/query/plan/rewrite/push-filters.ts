import { partition } from '../../../core/partition.js';
import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { tellsZerosApart } from '../../expr/signed-zeros.js';
import { isFalse, simplifyFilters } from '../../expr/simplify.js';
import { readsOnly, renaming } from '../../expr/trees.js';
import { outputIds } from '../../logical/columns.js';
import { filter } from '../../logical/nodes.js';
import type { Aggregate, Filter, Plan, Project, Scan, Union } from '../../logical/plan.js';
import { mapInputs, SharedInputs } from '../../logical/traverse.js';
import type { Planning } from '../planning.js';
import { collapseIfEmpty, emptied } from './empty-plans.js';
import { Inliner } from './inliner.js';
import { type Pushdown, pushIntoJoin } from './push-into-join.js';

/** Moves each filter as near to the scans as it can go, and turns the equalities of joins into keys. */
export function pushFilters(plan: Plan, planning: Planning): Plan {
  return new FilterPushdown(planning).push(plan, []);
}

class FilterPushdown implements Pushdown {
  readonly planning: Planning;
  private readonly sharedInputs = new SharedInputs();

  constructor(planning: Planning) {
    this.planning = planning;
  }

  push(plan: Plan, filters: readonly Expr[], later: readonly Expr[] = []): Plan {
    if (filters.some(isFalse)) return emptied(plan);
    return collapseIfEmpty(this.pushInto(plan, filters, later));
  }

  private pushInto(plan: Plan, filters: readonly Expr[], later: readonly Expr[]): Plan {
    switch (plan.kind) {
      case 'scan':
        return filters.length === 0 ? plan : intoScan(plan, simplifyFilters([...plan.filters, ...filters]));
      case 'filter':
        return this.absorb(plan, filters, later);
      case 'join':
        return pushIntoJoin(plan, simplifyFilters(filters), later, this);
      case 'project':
      case 'aggregate':
        return this.throughComputed(plan, filters);
      case 'union':
        return this.intoUnion(plan, filters);
      case 'sort':
        return mapInputs(plan, (input) => this.push(input, filters));
      case 'expand': {
        const passed = outputIds(plan.inputs[0]);
        const [below, above] = partition(filters, (term) => readsOnly(term, passed));
        return filter(
          mapInputs(plan, (input) => this.push(input, below)),
          withoutRepeats(simplifyFilters(above)),
        );
      }
      default:
        return filter(
          this.sharedInputs.map(plan, (input) => this.push(input, [])),
          withoutRepeats(simplifyFilters(filters)),
        );
    }
  }

  /** Volatile filters stay where they were written, and so do those that read an enclosing query. */
  private absorb(plan: Filter, filters: readonly Expr[], later: readonly Expr[]): Plan {
    const available = outputIds(plan);
    const isMovable = (term: Expr): boolean => readsOnly(term, available) && !isVolatile(term);
    const [movable, fixed] = partition(simplifyFilters(plan.filters), isMovable);
    const [input] = plan.inputs;
    // The commonest case needs no second round of simplifying.
    const isSettled = input.kind === 'scan' && input.filters.length === 0 && filters.length === 0;
    return filter(isSettled ? intoScan(input, movable) : this.push(input, [...movable, ...filters], later), fixed);
  }

  private throughComputed(plan: Project | Aggregate, filters: readonly Expr[]): Plan {
    if (filters.length === 0) return mapInputs(plan, (input) => this.push(input, filters));
    const inliner = new Inliner(plan.kind === 'project' ? plan.outputs : plan.keys);
    // An aggregate with no keys gives a row even when its input has none.
    const isOpen = plan.kind === 'project' || plan.keys.length > 0;
    const splitsGroups = (term: Expr): boolean => plan.kind === 'aggregate' && tellsZerosApart(term);
    const [below, above] = partition(filters, (term) => isOpen && inliner.accepts(term) && !splitsGroups(term));
    const inlined = below.map((term) => inliner.inline(term));
    return filter(
      mapInputs(plan, (input) => this.push(input, inlined)),
      simplifyFilters(above),
    );
  }

  private intoUnion(plan: Union, filters: readonly Expr[]): Plan {
    return mapInputs(plan, (input, place) =>
      this.push(input, filters.map(renaming(plan.columns, plan.sources[place]))),
    );
  }
}

/** `filters` are simplified, and replace the scan's own. */
export function intoScan(scan: Scan, filters: Expr[]): Plan {
  return filters.some(isFalse) ? emptied(scan) : { ...scan, filters: withoutRepeats(filters) };
}

/** A derived filter can arrive twice. Repeats of a `within` have been merged already. */
function withoutRepeats(filters: Expr[]): Expr[] {
  if (filters.length < 2 || filters.filter(({ kind }) => kind !== 'within').length < 2) return filters;
  return [...new Map(filters.map((term, place) => [term.kind === 'within' ? place : exprKey(term), term])).values()];
}
