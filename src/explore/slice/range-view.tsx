// A histogram of numbers, or a timeline. Bounds go back into the filter as the server spelled them, so they stay exact.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Bound, Bucket, ColumnProfile } from '../../api/index.js';
import { formatCount } from '../shell/format.js';
import type { ColumnViewProps } from './columns.js';
import { DraftInput } from './draft-input.js';
import { axisLabel, boundLabel, rangeLabel } from './labels.js';
import { isRange, type Range, withOnly } from './selection.js';
import { NullRow } from './value-row.js';

export function RangeView(props: ColumnViewProps): VNode {
  const { column, entries, selection, onSelect } = props;
  const { min, max, buckets, hasLowOutliers, hasHighOutliers } = column.range as NonNullable<ColumnProfile['range']>;
  const last = buckets.length;
  const hasInfinity = buckets.at(-1) === 'Infinity';
  const [cursor, setCursor] = useState<number>();
  const [anchor, setAnchor] = useState<number>();

  const counts = new Array<number>(last + 1).fill(0);
  for (const { value, count } of entries ?? [])
    if (value !== null) counts[buckets.indexOf((value as Bucket<Bound>).from as Bound) + 1] = count;
  const most = Math.max(...counts, 1);

  const between = (a: number, b: number): Range => ({ gte: buckets[Math.min(a, b) - 1], lt: buckets[Math.max(a, b)] });
  const chosen = selection.chosen.find(isRange) ?? {};
  const pointed = cursor === undefined ? undefined : between(anchor ?? cursor, cursor);
  const shown = anchor === undefined ? chosen : (pointed ?? {});
  const choose = ({ gte, lt }: Range): void =>
    onSelect(withOnly(selection, gte === undefined && lt === undefined ? undefined : { gte, lt }));
  const finish = (at: number): void => {
    const range = between(anchor ?? at, at);
    setAnchor(undefined);
    choose(range.gte === chosen.gte && range.lt === chosen.lt ? {} : range);
  };

  const clamped = (bar: number): number => Math.max(0, Math.min(bar, last));
  const barAt = ({ currentTarget, clientX }: PointerEvent): number => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    return clamped(Math.floor(((clientX - left) / width) * (last + 1)));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const at = cursor ?? 0;
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (next !== undefined) {
      setAnchor(event.shiftKey ? (anchor ?? at) : undefined);
      setCursor(clamped(next));
    } else if (event.key === 'Enter' || event.key === ' ') finish(at);
    else if (event.key === 'Escape') anchor === undefined ? choose({}) : setAnchor(undefined);
    else return;
    event.preventDefault();
  };
  const leave = (): void => {
    setAnchor(undefined);
    setCursor(undefined);
  };

  const rowsIn = (range: Range): number =>
    counts.reduce((rows, count, bar) => rows + (overlaps(between(bar, bar), range) ? count : 0), 0);
  const reading = pointed && `${rangeLabel(pointed)}: ${formatCount(rowsIn(pointed))}`;
  return (
    <>
      <div
        class="histogram"
        role="slider"
        tabIndex={0}
        aria-label={`Range of ${column.name}`}
        aria-description="Arrows move, Shift and arrows extend, Enter chooses, Escape clears"
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={cursor ?? 0}
        aria-valuetext={reading}
        onPointerDown={(event) => {
          if (event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setAnchor(barAt(event));
          setCursor(barAt(event));
        }}
        onPointerMove={(event) => setCursor(barAt(event))}
        onPointerUp={(event) => anchor !== undefined && finish(barAt(event))}
        onPointerLeave={leave}
        onFocus={() => setCursor((at) => at ?? 0)}
        onBlur={leave}
        onKeyDown={onKeyDown}
      >
        {counts.map((count, bar) => (
          <div key={bar} class={bar === cursor ? 'bar pointed' : 'bar'} data-count={count}>
            <div
              class={overlaps(between(bar, bar), shown) ? 'within' : undefined}
              style={{ height: count > 0 ? `max(2px, ${(100 * count) / most}%)` : 0 }}
            />
          </div>
        ))}
      </div>
      <p class="axis">
        {reading ? (
          <output>{reading}</output>
        ) : (
          <>
            <span title={String(min)}>{hasLowOutliers ? `< ${axisLabel(buckets[0])}` : axisLabel(min)}</span>
            <span title={String(max)}>
              {hasHighOutliers ? `≥ ${axisLabel(buckets[last - (hasInfinity ? 2 : 1)])}` : axisLabel(max)}
              {hasInfinity && ', then ∞ or NaN'}
            </span>
          </>
        )}
      </p>
      <div class="bounds">
        <DraftInput
          label={`${column.name} from`}
          placeholder="From"
          value={String(chosen.gte ?? '')}
          onCommit={(text) => choose({ ...chosen, gte: text || undefined })}
        />
        <DraftInput
          label={`${column.name} below`}
          placeholder="Below"
          value={String(chosen.lt ?? '')}
          onCommit={(text) => choose({ ...chosen, lt: text || undefined })}
        />
      </div>
      <NullRow {...props} />
    </>
  );
}

function overlaps(a: Range, b: Range): boolean {
  return isBelow(a.gte, b.lt) && isBelow(b.gte, a.lt);
}

/** Only for colouring bars. An open end is beyond everything, and dates and times sort as text. */
function isBelow(low: Bound | undefined, high: Bound | undefined): boolean {
  if (low === undefined || high === undefined) return true;
  const [a, b] = [boundLabel(low), boundLabel(high)];
  if (/^-?\d+$/.test(a) && /^-?\d+$/.test(b)) return BigInt(a) < BigInt(b);
  return Number.isNaN(Number(a) + Number(b)) ? a < b : Number(a) < Number(b);
}
