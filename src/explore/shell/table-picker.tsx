import type { VNode } from 'preact';
import type { TableInfo, ViewInfo } from '../../api/index.js';
import { firstRowsSql } from '../sql/names.js';
import { go } from './place.js';
import { useAnswer } from './use-answer.js';

interface TablePickerProps {
  readonly tables: readonly TableInfo[];
  readonly chosen: TableInfo | undefined;
}

/** Only stored tables can be sliced, so a view is opened as a query. */
export function TablePicker({ tables, chosen }: TablePickerProps): VNode {
  const views = useAnswer<{ views: ViewInfo[] }>('views').value?.views ?? [];
  const choose = (name: string): void => {
    const view = views.find((each) => each.name === name);
    go(view ? { view: 'sql', sql: firstRowsSql(view) } : { table: name, filter: undefined, sort: undefined });
  };
  const optionOf = ({ name }: TableInfo | ViewInfo): VNode => (
    <option key={name} value={name}>
      {name}
    </option>
  );
  return (
    <select aria-label="Table" value={chosen?.name ?? ''} onChange={({ currentTarget }) => choose(currentTarget.value)}>
      {!chosen && (
        <option value="" disabled>
          Choose a table
        </option>
      )}
      {tables.map(optionOf)}
      {views.length > 0 && <optgroup label="Views">{views.map(optionOf)}</optgroup>}
    </select>
  );
}
