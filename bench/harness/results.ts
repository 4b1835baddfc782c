/** The contender that the figures are about. All others are its peers. */
export const SUBJECT = 'bitloom';

export interface Figure {
  /** For times, the warm median. */
  readonly value: number;
  readonly first?: number;
}

export interface Goal {
  /** The least acceptable ratio of the best peer's figure to Bitloom's. */
  readonly target?: number;
  /** The most that Bitloom's own figure may be. */
  readonly limit?: number;
}

/** In every unit, less is better. */
export interface Measurement extends Goal {
  readonly name: string;
  readonly unit: string;
  readonly figures: Readonly<Record<string, Figure>>;
  /** Why there are no figures: an error or a wrong answer. */
  readonly failure?: string;
}

export interface GroupGoal {
  /** The target for the geometric mean of the ratios. */
  readonly mean?: number;
  /** The target of each workload that has none of its own. */
  readonly floor?: number;
}

export interface Group extends GroupGoal {
  readonly name: string;
  readonly measurements: Measurement[];
}

export interface SuiteResults {
  readonly suite: string;
  readonly title: string;
  readonly scale: number;
  readonly machine: string;
  readonly groups: readonly Group[];
}

export function bestPeer({ figures }: Measurement): [name: string, figure: Figure] | undefined {
  return Object.entries(figures)
    .filter(([name]) => name !== SUBJECT)
    .sort(([, a], [, b]) => a.value - b.value)[0];
}

export function ratioOf(measurement: Measurement): number | undefined {
  const peer = bestPeer(measurement);
  return peer && peer[1].value / measurement.figures[SUBJECT].value;
}

export function meanRatio(group: Group): number | undefined {
  const ratios = group.measurements.flatMap((measurement) => ratioOf(measurement) ?? []);
  if (ratios.length === 0) return undefined;
  return Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
}

export function formatNumber(value: number): string {
  return value.toLocaleString('en-US', value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

export function formatRatio(ratio: number | undefined): string {
  return ratio === undefined ? '' : `${formatNumber(ratio)}x`;
}

export function formatFigure(figure: Figure | undefined, unit: string): string {
  if (figure === undefined) return '';
  return `${formatNumber(figure.value)} ${unit}${figure.first === undefined ? '' : ` (${formatNumber(figure.first)})`}`;
}

function judged(goal: string, met: boolean): string {
  return `${goal}: ${met ? 'met' : 'MISSED'}`;
}

export function verdict(measurement: Measurement): string {
  const { failure, target, limit, unit, figures } = measurement;
  if (failure !== undefined) return `FAILED: ${failure}`;
  if (limit !== undefined) return judged(`at most ${formatNumber(limit)} ${unit}`, figures[SUBJECT].value <= limit);
  const ratio = ratioOf(measurement);
  if (ratio === undefined) return '';
  if (target !== undefined) return judged(formatRatio(target), ratio >= target);
  return ratio < 1 ? 'a loss' : '';
}

export function groupVerdict(group: Group): string {
  if (group.mean === undefined) return '';
  const whole = group.measurements.every(({ failure }) => failure === undefined);
  return judged(formatRatio(group.mean), whole && (meanRatio(group) ?? 0) >= group.mean);
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
