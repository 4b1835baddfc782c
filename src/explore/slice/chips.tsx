import type { VNode } from 'preact';
import { rangeLabel, ValueLabel } from './labels.js';
import {
  isElement,
  isRange,
  isSearch,
  type Selection,
  type Selections,
  type Side,
  type Term,
  toggled,
} from './selection.js';

interface Props {
  readonly selections: Selections;
  onSelect(name: string, selection: Selection): void;
}

const SIDES: readonly Side[] = ['chosen', 'excluded'];

export function Chips({ selections, onSelect }: Props): VNode {
  return (
    <ul class="chips" aria-label="Filters">
      {[...selections].flatMap(([name, selection]) =>
        SIDES.flatMap((side) =>
          selection[side].map((term) => (
            <li key={JSON.stringify([name, side, term])}>
              <button
                type="button"
                class={`chip ${side}`}
                title="Remove this filter"
                onClick={({ currentTarget }) => {
                  passFocusOn(currentTarget);
                  onSelect(name, toggled(selection, side, [term]));
                }}
              >
                <span>
                  <b>{name}:</b> {side === 'excluded' && 'not '}
                  <TermLabel term={term} />
                </span>
              </button>
            </li>
          )),
        ),
      )}
    </ul>
  );
}

/** A chip that is about to go would leave the keyboard at the top of the page. */
function passFocusOn(chip: HTMLElement): void {
  const item = chip.parentElement;
  (item?.nextElementSibling ?? item?.previousElementSibling)?.querySelector('button')?.focus();
}

function TermLabel({ term }: { readonly term: Term }): VNode {
  if (isRange(term)) return <>{rangeLabel(term)}</>;
  if (isSearch(term)) return <>“{term.match}”</>;
  if (isElement(term) && term.has === null)
    return (
      <>
        has a <ValueLabel value={null} />
      </>
    );
  return <ValueLabel value={isElement(term) ? term.has : term} />;
}
