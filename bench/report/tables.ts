import {
  formatFigure,
  formatRatio,
  type Group,
  groupVerdict,
  meanRatio,
  ratioOf,
  SUBJECT,
  type SuiteResults,
  verdict,
} from '../harness/results.js';
import type { Bar, Mode } from './headlines.js';

function markdownTable(heading: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replace(/\s+/g, ' ').replaceAll('|', '\\|')).join(' | ')} |`;
  return [heading, heading.map(() => '---'), ...rows].map(line).join('\n');
}

function groupTable(group: Group): string {
  const { name, measurements, mean } = group;
  const contenders = [...new Set([SUBJECT, ...measurements.flatMap(({ figures }) => Object.keys(figures))])];
  const rows = measurements.map((measurement) => [
    measurement.name,
    ...contenders.map((contender) => formatFigure(measurement.figures[contender], measurement.unit)),
    formatRatio(ratioOf(measurement)),
    verdict(measurement),
  ]);
  if (mean !== undefined)
    rows.push([
      '**Geometric mean**',
      ...contenders.map(() => ''),
      `**${formatRatio(meanRatio(group))}**`,
      groupVerdict(group),
    ]);
  return markdownTable([name, ...contenders, 'Ratio', 'Target'], rows);
}

/** The queries' headlines, with warm figures beside the fresh ones. */
export function headlineTable(bars: readonly Bar[]): string {
  const labels = new Set(bars.filter(({ mode }) => mode !== 'one-off').map(({ label }) => label));
  const cell = (label: string, mode: Mode): string =>
    formatRatio(bars.find((bar) => bar.label === label && bar.mode === mode)?.ratio);
  const rows = [...labels].map((label) => [label, cell(label, 'fresh'), cell(label, 'warm')]);
  return markdownTable(['Times faster than the best peer, scale 1', 'Fresh', 'Warm'], rows);
}

export function resultTables(results: readonly SuiteResults[]): string {
  return results
    .flatMap(({ suite, title, scale, machine, groups }) => [
      `### ${title}, scale ${scale}`,
      `\`npm run bench -- ${suite} --scale ${scale}\` on ${machine}.`,
      ...groups.map(groupTable),
    ])
    .join('\n\n');
}
