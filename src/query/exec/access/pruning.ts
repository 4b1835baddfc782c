import { isPoint } from '../../../core/values/value-set.js';
import type { Scalar } from '../../../core/values/values.js';
import { allPages, type PageMask, rowsInPages } from '../../../segment/rows/pages.js';
import { zoneCoverage } from '../../../segment/zone-maps.js';
import type { SegmentView } from '../../../table/read/segment-view.js';
import type { ColumnCondition } from './conditions.js';
import { type AccessStep, NO_PARTS } from './step.js';

/** With more keys than this, chance hits leave hardly a page out. */
const MAX_BLOOM_KEYS = 512;

/** The pages that a condition leaves, by zone map and then by Bloom filter. */
export function prunePages(condition: ColumnCondition, view: SegmentView, useBloom: boolean): AccessStep {
  const column = view.column(condition.definition);
  const ofSegment = zoneCoverage(condition, column.summary);
  const zones = ofSegment === 'some' ? column.zones : [];
  let zonePages: PageMask = ofSegment === 'all' ? allPages(view.rows) : 0;
  let exact = ofSegment !== 'all' || !condition.test;
  for (let page = 0; page < zones.length; page++) {
    const covered = zoneCoverage(condition, zones[page]);
    if (covered === 'none') continue;
    zonePages |= 1 << page;
    exact &&= covered === 'all' && !condition.test;
  }
  const bloomPages = useBloom && !exact ? pagesWithKeys(condition, view) : null;
  const pages = bloomPages === null ? zonePages : zonePages & bloomPages;
  const method = bloomPages !== null ? 'bloom' : exact || pages !== allPages(view.rows) ? 'zones' : 'scan';
  const rows = rowsInPages(pages, view.rows);
  return {
    condition,
    method,
    pages,
    zonePages,
    matches: null,
    hasBitmaps: false,
    rows,
    exact: exact || rows === 0,
    parts: NO_PARTS,
  };
}

function pagesWithKeys({ set, nulls, definition }: ColumnCondition, view: SegmentView): PageMask | null {
  if (nulls || set.length > MAX_BLOOM_KEYS) return null;
  const filter = view.bloomFilter(definition.id);
  if (!filter || !set.every(isPoint)) return null;
  return set.reduce((pages, { low }) => pages | filter.pagesWith(low as Scalar), 0);
}
