/** The contender that the figures are about. All others are its peers. */
export const SUBJECT = 'bitloom';

export interface Figure {
  /** For times, the warm median, or the geometric mean of fresh queries. */
  readonly value: number;
  readonly first?: number;
}

export interface Goal {
  /** The least acceptable ratio of the best peer's figure to Bitloom's. */
  readonly target?: number;
  /** The most that Bitloom's own figure may be. */
  readonly limit?: number;
  /** For fresh queries: the least share of them whose own ratio must be over a floor. */
  readonly most?: { readonly share: number; readonly over: number };
}

export interface Taken {
  readonly figures: Readonly<Record<string, Figure>>;
  /** For fresh queries: each one's ratio, against the peer that was best at it. */
  readonly ratios?: readonly number[];
}

/** In every unit, less is better. */
export interface Measurement extends Goal, Taken {
  readonly name: string;
  readonly unit: string;
  /** Why there are no figures: an error or a wrong answer. */
  readonly failure?: string;
}

export interface GroupGoal {
  /** The target for the geometric mean of the ratios. */
  readonly mean?: number;
  /** The target of each workload that has none of its own. */
  readonly floor?: number;
  /** By workload: targets that replace the floor. */
  readonly targets?: Readonly<Record<string, number>>;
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
  if (measurement.ratios) return geometricMean(measurement.ratios);
  const peer = bestPeer(measurement);
  return peer && peer[1].value / measurement.figures[SUBJECT].value;
}

export function meanRatio(group: Group): number | undefined {
  const ratios = group.measurements.flatMap((measurement) => ratioOf(measurement) ?? []);
  return ratios.length === 0 ? undefined : geometricMean(ratios);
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

function shareVerdict({ most, ratios }: Measurement): string {
  if (most === undefined || ratios === undefined) return '';
  const over = ratios.filter((ratio) => ratio > most.over).length;
  const goal = `${formatNumber(100 * most.share)}% over ${formatRatio(most.over)}`;
  return `${judged(goal, over / ratios.length >= most.share)} (${over} of ${ratios.length})`;
}

export function verdict(measurement: Measurement): string {
  return [figureVerdict(measurement), shareVerdict(measurement)].filter(Boolean).join('; ');
}

function figureVerdict(measurement: Measurement): string {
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

export function geometricMean(values: readonly number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
