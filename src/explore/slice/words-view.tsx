import type { VNode } from 'preact';
import { Empty } from '../shell/states.js';
import type { ColumnViewProps } from './columns.js';
import { DraftInput } from './draft-input.js';
import { isSearch, withOnly } from './selection.js';
import { NullRow } from './value-row.js';

export function WordsView(props: ColumnViewProps): VNode {
  const { column, selection, onSelect } = props;
  return (
    <>
      <DraftInput
        label={`Search the words of ${column.name}`}
        placeholder="Search words"
        value={selection.chosen.find(isSearch)?.match ?? ''}
        onCommit={(match) => onSelect(withOnly(selection, match ? { match } : undefined))}
      />
      <Empty>Press Enter to keep the rows that have all the words.</Empty>
      <NullRow {...props} />
    </>
  );
}
