import type { VNode } from 'preact';
import { formatCount } from '../shell/format.js';

/** As `EXPLAIN (FORMAT JSON)` gives it. */
export interface Explained {
  readonly Plan: PlanNode;
  readonly 'Execution Time': number;
}

interface PlanNode {
  readonly 'Node Type': string;
  readonly 'Plan Rows'?: number;
  readonly 'Actual Rows'?: number | null;
  readonly 'Actual Total Time'?: number;
  readonly 'Rows Removed'?: number;
  readonly Details: readonly string[];
  readonly Plans: readonly PlanNode[];
}

export function formatTime(milliseconds: number): string {
  const [amount, unit] = milliseconds < 1000 ? [milliseconds, 'ms'] : [milliseconds / 1000, 's'];
  return `${amount.toLocaleString(undefined, { maximumSignificantDigits: 3 })} ${unit}`;
}

export function formatRows(rows: number): string {
  return `${formatCount(rows)} ${rows === 1 ? 'row' : 'rows'}`;
}

export function PlanTree({ plan }: { readonly plan: Explained }): VNode {
  return (
    <ul class="plan" aria-label="Plan">
      <Branch node={plan.Plan} total={plan['Execution Time']} />
    </ul>
  );
}

function Branch({ node, total }: { readonly node: PlanNode; readonly total: number }): VNode {
  const { 'Actual Rows': rows, 'Plan Rows': estimate, 'Actual Total Time': time, 'Rows Removed': removed } = node;
  return (
    <li>
      <div class="plan-node">
        <div class="plan-head">
          <strong>{node['Node Type']}</strong>
          {rows !== undefined && <span class="plan-rows">{rows === null ? 'never ran' : formatRows(rows)}</span>}
          {estimate !== undefined && <span class="plan-estimate">expected {formatCount(estimate)}</span>}
          {removed !== undefined && <span class="plan-removed">removed {formatCount(removed)}</span>}
          {time !== undefined && <span class="plan-time">{formatTime(time)}</span>}
        </div>
        {node.Details.map((detail) => (
          <code key={detail}>{detail}</code>
        ))}
        {time !== undefined && <div class="plan-share" style={{ width: `${Math.min(time / total, 1) * 100}%` }} />}
      </div>
      {node.Plans.length > 0 && (
        <ul>
          {node.Plans.map((child, at) => (
            <Branch key={at} node={child} total={total} />
          ))}
        </ul>
      )}
    </li>
  );
}
