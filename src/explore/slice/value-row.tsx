import type { VNode } from 'preact';
import { formatCount, formatValue } from '../shell/format.js';
import { type ColumnViewProps, termsOf } from './columns.js';
import { ValueLabel } from './labels.js';
import { includes, type Scalar, toggled } from './selection.js';

interface Props extends ColumnViewProps {
  readonly value: unknown;
  readonly count: number | undefined;
  /** The count that fills the row. */
  readonly most?: number;
  readonly isTabStop?: boolean;
}

/** A value with its count, to choose or to exclude. */
export function ValueRow({
  column,
  selection,
  onSelect,
  value,
  count,
  most = Infinity,
  isTabStop = true,
}: Props): VNode {
  const tabIndex = isTabStop ? 0 : -1;
  const terms = termsOf(column, value as Scalar);
  const isExcluded = includes(selection.excluded, terms[0]);
  const text = value === null ? 'NULL' : formatValue(value);
  // A filter cannot name a whole JSON object.
  const disabled = typeof value === 'object' && value !== null;
  return (
    <li class={isExcluded ? 'value excluded' : 'value'}>
      <button
        type="button"
        class="choose"
        tabIndex={tabIndex}
        title={text}
        disabled={disabled}
        aria-pressed={includes(selection.chosen, terms[0])}
        onClick={() => onSelect(toggled(selection, 'chosen', terms))}
      >
        <span class="share" style={{ width: `${(100 * (count ?? 0)) / most}%` }} />
        <span class="label">
          <ValueLabel value={value} />
        </span>
        <span class="count">{count === undefined ? '' : formatCount(count)}</span>
      </button>
      <button
        type="button"
        class="exclude"
        tabIndex={tabIndex}
        title="Exclude"
        disabled={disabled}
        aria-label={`Exclude ${text}`}
        aria-pressed={isExcluded}
        onClick={() => onSelect(toggled(selection, 'excluded', terms))}
      >
        −
      </button>
    </li>
  );
}

/** Stays at the foot of a view, however rare NULL is. `isCounted` is false if the entries do not cover NULL. */
export function NullRow({ isCounted = true, ...props }: ColumnViewProps & { isCounted?: boolean }): VNode | null {
  const { column, entries, selection } = props;
  const count = entries?.find(({ value }) => value === null)?.count;
  const isSelected = includes([...selection.chosen, ...selection.excluded], null);
  if (!column.hasNulls && !count && !isSelected) return null;
  return (
    <ul class="nulls">
      <ValueRow {...props} value={null} count={count ?? (entries && isCounted ? 0 : undefined)} />
    </ul>
  );
}
