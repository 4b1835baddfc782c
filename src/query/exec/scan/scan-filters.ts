import { GUESSED_PASS_RATE } from '../../../segment/costs.js';
import type { Frame } from '../../compile/frame.js';
import { RowFilter } from '../../compile/row-filter.js';
import type { Expr } from '../../expr/expr.js';
import { joinRowFilter } from '../join/join-filter.js';
import type { Workspace } from '../pipeline/pipeline.js';
import { type JoinFilterProfile, recordJoinFilter, type ScanProfile } from './scan-profile.js';
import type { ScanSpec } from './scan-spec.js';

/** A guess at a filter's pass rate counts as this many observed rows. */
const GUESS_WEIGHT = 256;

interface Test {
  readonly filter: RowFilter;
  /** Quick and unable to fail, so it may run ahead of its place in the plan. */
  readonly movable: boolean;
  readonly join?: { readonly profile: JoinFilterProfile; readonly required: boolean };
  tested: number;
  passed: number;
}

/** The tests that a scan runs on decoded columns, most selective first by what they have passed so far. */
export class DecodedFilters {
  private readonly spec: ScanSpec;
  private readonly workspace: Workspace;
  private readonly profile: ScanProfile;
  private readonly known = new Map<Expr | number, Test>();
  private active: Test[] = [];
  private cutoff: RowFilter | undefined;

  constructor(spec: ScanSpec, workspace: Workspace, profile: ScanProfile) {
    this.spec = spec;
    this.workspace = workspace;
    this.profile = profile;
  }

  /** Takes up what a segment's indexes and packed tests left: these filters, and the join filters with these numbers. */
  choose(recheck: readonly Expr[], joinFilters: readonly number[]): void {
    this.active = [...joinFilters, ...recheck].map((key) => {
      const test = this.known.get(key) ?? this.createTest(key);
      this.known.set(key, test);
      return test;
    });
    this.reorder();
  }

  /** Drops, ahead of all other tests, the rows that a top N above has no use for. */
  limitTo(condition: Expr): void {
    this.cutoff = RowFilter.of(this.workspace.scope, condition);
  }

  apply(frame: Frame): Frame {
    let kept = this.cutoff?.apply(frame, this.workspace.scratch.allocate) ?? frame;
    for (const test of this.active) {
      if (kept.count === 0) break;
      const before = kept.count;
      kept = test.filter.apply(kept, this.workspace.scratch.allocate);
      this.record(test, before, kept.count);
    }
    this.reorder();
    return kept;
  }

  private createTest(key: Expr | number): Test {
    const { scope } = this.workspace;
    if (typeof key !== 'number') {
      return {
        filter: RowFilter.of(scope, key),
        movable: isQuick(key),
        tested: GUESS_WEIGHT,
        passed: GUESS_WEIGHT * GUESSED_PASS_RATE,
      };
    }
    const { filter, columns, required, passRate } = this.spec.joinFilters[key];
    const join = { profile: this.profile.joinFilters[key], required };
    return {
      filter: joinRowFilter(scope, filter, columns),
      movable: filter.kind !== 'hashed',
      join,
      tested: GUESS_WEIGHT,
      passed: GUESS_WEIGHT * passRate,
    };
  }

  private record(test: Test, tested: number, passed: number): void {
    test.tested += tested;
    test.passed += passed;
    if (test.join) recordJoinFilter(test.join.profile, test.join.required, tested, passed);
    else this.profile.access.removedByFilter += tested - passed;
  }

  private reorder(): void {
    const rank = ({ movable, passed, tested }: Test): number => (movable ? passed / tested : 2);
    this.active = this.active.filter((test) => !test.join?.profile.dropped).sort((a, b) => rank(a) - rank(b));
  }
}

function isQuick(expr: Expr): boolean {
  if (expr.kind === 'not') return isQuick(expr.args[0]);
  const isPlainTest = expr.kind === 'within' || expr.kind === 'compare' || expr.kind === 'isNull';
  return isPlainTest && expr.args.every((arg) => arg.kind === 'column');
}
