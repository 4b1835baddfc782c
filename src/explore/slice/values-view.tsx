import type { VNode } from 'preact';
import { Empty, Loading } from '../shell/states.js';
import { moveByArrows } from './arrow-keys.js';
import { type ColumnViewProps, MAX_ENTRIES } from './columns.js';
import { NullRow, ValueRow } from './value-row.js';

export interface ValuesViewProps extends ColumnViewProps {
  readonly search: string | undefined;
  /** The search that the entries answer, which lags behind the typing. */
  readonly answered: string | undefined;
  onSearch(text: string | undefined): void;
}

export function ValuesView({ search, answered, onSearch, ...props }: ValuesViewProps): VNode {
  const { column, entries } = props;
  const isWithheld = (text: string | undefined): boolean => column.view === 'distinct' && text === undefined;
  const values = isWithheld(answered) ? undefined : entries?.filter(({ value }) => value !== null);
  return (
    <>
      <input
        type="search"
        placeholder="Search values"
        aria-label={`Search the values of ${column.name}`}
        value={search ?? ''}
        onInput={({ currentTarget }) => onSearch(currentTarget.value || undefined)}
      />
      {isWithheld(search) ? (
        <Empty>
          Few values repeat.{' '}
          <button type="button" onClick={() => onSearch('')}>
            Show top values
          </button>
        </Empty>
      ) : !values ? (
        <Loading what="values" />
      ) : values.length === 0 ? (
        <Empty>{answered ? 'No value matches.' : 'No values in this slice.'}</Empty>
      ) : (
        <ul class="values" onKeyDown={moveByArrows}>
          {values.map(({ value, count }, at) => (
            <ValueRow
              key={JSON.stringify(value)}
              {...props}
              value={value}
              count={count}
              most={values[0].count}
              isTabStop={at === 0}
            />
          ))}
          {values.length >= MAX_ENTRIES - 1 && <li class="more">Search to find rarer values.</li>}
        </ul>
      )}
      <NullRow {...props} isCounted={!answered} />
    </>
  );
}
