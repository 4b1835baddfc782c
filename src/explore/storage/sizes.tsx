import type { VNode } from 'preact';
import { formatBytes } from '../shell/format.js';
import { Empty } from '../shell/states.js';

export interface SizesProps {
  readonly title: string;
  readonly empty: string;
  readonly parts: readonly { readonly name: string; readonly detail: string; readonly bytes: number }[];
}

/** Largest first. */
export function Sizes({ title, empty, parts }: SizesProps): VNode {
  const sorted = parts.toSorted((a, b) => b.bytes - a.bytes);
  return (
    <section class="card sizes" aria-label={title}>
      <h2>{title}</h2>
      {sorted.length === 0 && <Empty>{empty}</Empty>}
      <ul>
        {sorted.map(({ name, detail, bytes }) => (
          <li key={name}>
            <span title={`${name}: ${detail}`}>
              <b>{name}</b> <small>{detail}</small>
            </span>
            <span class="size-bar" style={{ width: `${(100 * bytes) / (sorted[0].bytes || 1)}%` }} />
            <data value={bytes}>{formatBytes(bytes)}</data>
          </li>
        ))}
      </ul>
    </section>
  );
}
