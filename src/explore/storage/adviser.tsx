import type { VNode } from 'preact';
import type { Advice } from '../../api/index.js';
import { CopyButton } from '../shell/copy-button.js';
import { formatBytes } from '../shell/format.js';
import { Empty, Failed, Loading } from '../shell/states.js';
import { useAnswer } from '../shell/use-answer.js';

export function Adviser({ table }: { readonly table: string }): VNode {
  const { value, error, loading } = useAnswer<{ advice: Advice[] }>('advise', { table });
  const advised = value?.advice.filter(({ statement }) => statement !== null) ?? [];
  return (
    <section class="card notes" aria-label="Advice" aria-busy={loading}>
      <header>
        <h2>Advice</h2>
        {advised.length > 1 && (
          <CopyButton text={() => advised.map(({ statement }) => `${statement};`).join('\n')}>Copy all</CopyButton>
        )}
      </header>
      {loading && <Loading what="the advice" />}
      {error && <Failed error={error} />}
      {value && advised.length === 0 && <Empty>No further index would help this table.</Empty>}
      {advised.length > 0 && (
        <small>
          This page changes nothing. Paste these at the prompt of <code>bitloom sql</code>.
        </small>
      )}
      <ul>
        {advised.map(({ column, statement, reason, expectedBytes }) => (
          <li key={column}>
            <code>{statement}</code>
            <small>
              About {formatBytes(expectedBytes)} · {reason}
            </small>
            <CopyButton label={`Copy the statement for ${column}`} text={() => `${statement};`}>
              Copy
            </CopyButton>
          </li>
        ))}
      </ul>
    </section>
  );
}
