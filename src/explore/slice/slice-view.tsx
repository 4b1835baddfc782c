import type { VNode } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import type { Profile } from '../../api/index.js';
import { RowsPanel } from '../rows/rows-panel.js';
import type { ViewProps } from '../shell/app.js';
import { formatCount } from '../shell/format.js';
import { go } from '../shell/place.js';
import { Empty, Failed, Loading } from '../shell/states.js';
import { useAnswer } from '../shell/use-answer.js';
import { Chips } from './chips.js';
import { type Entry, facetOf, MAX_ENTRIES, sliceColumns } from './columns.js';
import { RangeView } from './range-view.js';
import { NOTHING, parseSelections, type Selection, type Selections, toFilter } from './selection.js';
import { useOnScreen } from './use-on-screen.js';
import { ValuesView } from './values-view.js';
import { WordsView } from './words-view.js';
import './slice.css';

interface Counts {
  readonly total: number;
  readonly facets: Readonly<Record<string, readonly Entry[]>>;
}

const COLUMN_VIEWS = { values: ValuesView, distinct: ValuesView, range: RangeView, words: WordsView };

function clearFilters(): void {
  go({ filter: undefined });
}

function skipToRows(): void {
  document.querySelector<HTMLElement>('.slice-rows :is(button:enabled, [tabindex])')?.focus();
}

export function SliceView(props: ViewProps): VNode {
  const { filter } = props.place;
  const selections = useMemo(() => parseSelections(filter), [filter]);
  if (selections) return <Slice key={props.table.name} {...props} selections={selections} />;
  return (
    <p class="state failed" role="alert">
      The filter in this link cannot be read.{' '}
      <button type="button" onClick={clearFilters}>
        Clear filters
      </button>
    </p>
  );
}

function Slice({ table, place, selections }: ViewProps & { readonly selections: Selections }): VNode {
  const filter = useMemo(() => toFilter(selections), [selections]);
  const profile = useAnswer<Profile>('profile', { table: table.name });
  const [wanted, setWanted] = useState('');
  const [searches, setSearches] = useState<ReadonlyMap<string, string | undefined>>(new Map());
  const columns = useMemo(
    () =>
      sliceColumns(profile.value?.columns ?? [], table).filter(({ name }) =>
        name.toLowerCase().includes(wanted.trim().toLowerCase()),
      ),
    [profile.value, wanted],
  );
  const grid = useRef<HTMLDivElement>(null);
  const onScreen = useOnScreen(grid, columns);

  // One request serves every view on screen, so that they all show one snapshot.
  const counts = useAnswer<Counts>('facets', {
    table: table.name,
    filter,
    columns: columns.flatMap(
      (column) => (onScreen?.has(column.name) && facetOf(column, searches.get(column.name))) || [],
    ),
    limit: MAX_ENTRIES,
    multiSelect: true,
  });
  // A writer may have changed the table since the page opened.
  const whole = useAnswer<{ count: number }>('count', { table: table.name }, filter);
  const rows = whole.value?.count ?? table.rows;
  const answered = useRef(searches);
  if (!counts.loading) answered.current = searches;
  const facets = new Map(Object.entries(counts.value?.facets ?? {}));
  const error = profile.error ?? counts.error;

  const select = (name: string, selection: Selection): void => {
    const text = JSON.stringify(toFilter(new Map(selections).set(name, selection)));
    if (text !== JSON.stringify(filter)) go({ filter: text === '{}' ? undefined : text });
  };

  return (
    <div class="slice" aria-busy={profile.loading || !onScreen || counts.loading || whole.loading}>
      <div class="summary">
        <p class="total" role="status">
          <strong>{counts.value ? formatCount(counts.value.total) : '…'}</strong>
          {selections.size > 0 && ` of ${formatCount(rows)}`} {rows === 1 ? 'row' : 'rows'}
        </p>
        <Chips selections={selections} onSelect={select} />
        {selections.size > 0 && (
          <button type="button" onClick={clearFilters}>
            Clear filters
          </button>
        )}
        <input
          type="search"
          placeholder="Find a column"
          aria-label="Find a column"
          value={wanted}
          onInput={({ currentTarget }) => setWanted(currentTarget.value)}
        />
      </div>
      {error && <Failed error={error} />}
      <button type="button" class="skip" onClick={skipToRows}>
        Skip to the rows
      </button>
      <div class="columns" ref={grid}>
        {profile.loading && <Loading what="the columns" />}
        {profile.value && columns.length === 0 && <Empty>No column has such a name.</Empty>}
        {columns.map((column) => {
          const { name, type, view } = column;
          const View = COLUMN_VIEWS[view];
          return (
            <section
              key={name}
              class={selections.has(name) ? 'card filtered' : 'card'}
              data-column={name}
              aria-label={name}
            >
              <header>
                <h2 title={name}>{name}</h2>
                <span>{type}</span>
              </header>
              <View
                column={column}
                entries={facets.get(name)}
                selection={selections.get(name) ?? NOTHING}
                onSelect={(selection: Selection) => select(name, selection)}
                search={searches.get(name)}
                answered={answered.current.get(name)}
                onSearch={(text: string | undefined) => setSearches(new Map(searches).set(name, text))}
              />
            </section>
          );
        })}
      </div>
      <div class="slice-rows">
        <RowsPanel table={table} filter={filter} place={place} total={counts.value?.total} />
      </div>
    </div>
  );
}
