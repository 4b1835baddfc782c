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

/** One-off work has no warm-up, so it stands with the fresh figures. */
export function summaryTable(bars: readonly Bar[]): string {
  const cell = (label: string, ...modes: Mode[]): string =>
    formatRatio(bars.find((bar) => bar.label === label && modes.includes(bar.mode))?.ratio);
  const labels = new Set(bars.map(({ label }) => label));
  const rows = [...labels].map((label) => [label, cell(label, 'fresh', 'one-off'), cell(label, 'warm')]);
  return markdownTable(['Times faster than the best peer, scale 1', 'Fresh', 'Warm'], rows);
}

export function lossTable(results: readonly SuiteResults[]): string {
  const rows = results.flatMap(({ suite, scale, groups }) =>
    groups.flatMap((group) => {
      const ratios = group.measurements.flatMap((measurement) => {
        const ratio = measurement.unit === 'MB' ? undefined : ratioOf(measurement);
        return ratio === undefined ? [] : [{ name: measurement.name, ratio }];
      });
      const losses = ratios.filter(({ ratio }) => ratio < 1).sort((a, b) => a.ratio - b.ratio);
      if (losses.length === 0) return [];
      const [worst] = losses;
      const title = `\`${suite}\`${scale === 1 ? '' : ` at scale ${scale}`}: ${group.name}`;
      return [[title, `${losses.length}/${ratios.length}`, `${formatRatio(worst.ratio)} ${worst.name}`]];
    }),
  );
  return markdownTable(['Suite and group', 'Lost', 'Worst'], rows);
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
