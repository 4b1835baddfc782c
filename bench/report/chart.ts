import type { Bar } from './headlines.js';

const WIDTH = 720;
const LABEL_WIDTH = 270;
const MARGIN = 96;
const ROW_HEIGHT = 28;
const BAR_HEIGHT = 18;
const TOP = 44;
const TICKS = [0.1, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000];

/** Bars on a logarithmic axis that start at 1x, so that a loss points the other way. Warm ones are pale. */
export function drawChart(bars: readonly Bar[]): string {
  const ratios = bars.map(({ ratio }) => ratio);
  const [low, high] = [Math.min(1, ...ratios), Math.max(2, ...ratios)];
  const x = (ratio: number): number =>
    Math.round(LABEL_WIDTH + ((WIDTH - LABEL_WIDTH - MARGIN) * Math.log(ratio / low)) / Math.log(high / low));
  const bottom = TOP + bars.length * ROW_HEIGHT;

  const grid = TICKS.filter((tick) => tick >= low && tick <= high).flatMap((tick) => [
    `<path d="M${x(tick)} ${TOP - 4}V${bottom}" stroke="${tick === 1 ? '#57606a' : '#e1e4e8'}"/>`,
    `<text x="${x(tick)}" y="${bottom + 18}" text-anchor="middle" fill="#57606a">${tick}x</text>`,
  ]);
  const rows = bars.flatMap(({ label, mode, ratio, text }, i) => {
    const y = TOP + i * ROW_HEIGHT;
    const [left, right] = [x(Math.min(1, ratio)), x(Math.max(1, ratio))];
    return [
      ...(label === bars[i - 1]?.label
        ? []
        : [`<text x="${LABEL_WIDTH - 12}" y="${y + 14}" text-anchor="end">${label}</text>`]),
      `<rect x="${left}" y="${y}" width="${right - left}" height="${BAR_HEIGHT}" fill="${ratio < 1 ? '#cf222e' : '#0969da'}" opacity="${mode === 'warm' ? 0.4 : 1}"/>`,
      `<text x="${right + 6}" y="${y + 14}" font-weight="${mode === 'warm' ? 'normal' : 'bold'}">${text}</text>`,
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${bottom + 32}" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    '<title>Speed of Bitloom over its fastest peer</title>',
    '<rect width="100%" height="100%" fill="#fff"/>',
    '<text x="16" y="24" font-weight="bold">Times faster than the fastest peer (geometric means, logarithmic axis)</text>',
    ...grid,
    ...rows,
    '</svg>\n',
  ].join('\n');
}
