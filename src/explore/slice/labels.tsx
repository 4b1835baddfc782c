import type { VNode } from 'preact';
import type { Bound } from '../../api/index.js';
import { formatValue } from '../shell/format.js';
import type { Range } from './selection.js';

/** NULL and blank text are set apart from any text that spells them. */
export function ValueLabel({ value }: { readonly value: unknown }): VNode {
  if (value === null) return <span class="null">NULL</span>;
  const text = formatValue(value);
  return text.trim() === '' ? <span class="null">{text ? 'blank' : 'empty'}</span> : <bdi>{text}</bdi>;
}

/** Leaves out a time of midnight, and a decimal's last zeros. */
export function boundLabel(bound: Bound): string {
  return String(bound)
    .replace(/[ T]00:00:00Z?$/, '')
    .replace(/^(-?\d+)(?:\.0+|(\.\d*[1-9])0+)$/, '$1$2');
}

/** An end of an axis, rounded to fit. */
export function axisLabel(bound: Bound): string {
  if (typeof bound === 'number' && !Number.isInteger(bound)) return String(Number(bound.toPrecision(6)));
  return boundLabel(bound).replace(/[ T](\d\d:\d\d):.*/, ' $1');
}

export function rangeLabel({ gte, lt }: Range): string {
  if (gte === undefined) return lt === undefined ? 'any value' : `< ${boundLabel(lt)}`;
  return lt === undefined ? `≥ ${boundLabel(gte)}` : `${boundLabel(gte)} to < ${boundLabel(lt)}`;
}
