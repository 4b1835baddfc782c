import type { VNode } from 'preact';
import type { ViewProps } from '../shell/app.js';

export function SqlView({ table }: ViewProps): VNode {
  return <h2>{table.name}</h2>;
}
