import { compareScalars, type Scalar } from '../../../core/values/values.js';
import type { ZoneMap } from '../../../segment/segment.js';

/** Ranks a scan's pages, by their zone maps, for a top N that is ordered first by one column. */
export class TopOrder {
  private readonly zoneOf: (morsel: number) => ZoneMap | undefined;
  private readonly descending: boolean;

  constructor(zoneOf: TopOrder['zoneOf'], descending: boolean) {
    this.zoneOf = zoneOf;
    this.descending = descending;
  }

  /** Puts the most promising first. Segments keep their pages together, so that each is opened once. */
  sort(morsels: number[], segmentOf: readonly number[]): void {
    const best = new Map(morsels.map((morsel) => [morsel, this.bound(morsel, true)]));
    morsels.sort((a, b) => this.compare(best.get(a), best.get(b)));
    const leaders = new Map<number, number>();
    for (const morsel of morsels) if (!leaders.has(segmentOf[morsel])) leaders.set(segmentOf[morsel], leaders.size);
    morsels.sort((a, b) => Number(leaders.get(segmentOf[a])) - Number(leaders.get(segmentOf[b])));
  }

  /**
   * The pages that must be read even if the most promising page fills the top N. They are few if the column is in
   * order.
   */
  contenders(morsels: number): number[] {
    const best = Array.from({ length: morsels }, (_, morsel) => this.bound(morsel, true));
    const leader = best.reduce<number>(
      (first, bound, morsel) => (this.compare(bound, best[first]) < 0 ? morsel : first),
      0,
    );
    const worst = morsels > 0 ? this.bound(leader, false) : undefined;
    return [...best.keys()].filter((morsel) => this.compare(best[morsel], worst) <= 0);
  }

  private bound(morsel: number, isBest: boolean): Scalar | undefined {
    return this.zoneOf(morsel)?.bounds?.[this.descending === isBest ? 'max' : 'min'];
  }

  /** Pages with no bounds come last. */
  private compare(a: Scalar | undefined, b: Scalar | undefined): number {
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    return compareScalars(a, b) * (this.descending ? -1 : 1);
  }
}
