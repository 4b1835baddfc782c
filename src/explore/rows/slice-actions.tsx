import type { VNode } from 'preact';
import type { Filter, Ordering } from '../../api/index.js';
import { download, request } from '../shell/client.js';
import { CopyButton } from '../shell/copy-button.js';

export interface SliceActionsProps {
  readonly slice: { readonly table: string; readonly filter: Filter; readonly orderBy: Ordering | undefined };
  readonly onError: (error: Error | undefined) => void;
}

const FORMATS = { csv: 'CSV', parquet: 'Parquet' };

export function SliceActions({ slice, onError }: SliceActionsProps): VNode {
  const sql = async (): Promise<string> => (await request<{ sql: string }>('sql', slice)).sql;
  const save = (format: string): void => {
    onError(undefined);
    // A refused download would replace the page, so the server is first asked whether it takes the slice.
    sql().then(() => download('export', { ...slice, format }), onError);
  };
  return (
    <>
      <fieldset>
        <span>Download</span>
        {Object.entries(FORMATS).map(([format, name]) => (
          <button key={format} type="button" aria-label={`Download as ${name}`} onClick={() => save(format)}>
            {name}
          </button>
        ))}
      </fieldset>
      <fieldset>
        <span>Copy</span>
        <CopyButton label="Copy as SQL" text={sql} onError={onError}>
          SQL
        </CopyButton>
        <CopyButton
          label="Copy as a filter object"
          text={() => JSON.stringify(slice.filter, null, 2)}
          onError={onError}
        >
          Filter
        </CopyButton>
      </fieldset>
    </>
  );
}
