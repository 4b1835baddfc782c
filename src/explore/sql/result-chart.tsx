import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import type { ChartData } from './chart-data.js';

const HEIGHT = 220;
const LABEL_LENGTH = 14;
const BAR_GROUP_WIDTH = 0.7;
/** Each can be seen on both the light and the dark card. */
const COLOURS = ['#5b7cf0', '#e08a1e', '#23a58a', '#d65a9a', '#8f6ad8', '#8a9427'];
const GRID = { stroke: '#88888830', width: 1 };

export function ResultChart({ data }: { readonly data: ChartData }): VNode {
  const host = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = host.current as HTMLDivElement;
    const plot = new uPlot(optionsFor(data, element), [data.xs, ...data.series.map(({ ys }) => ys)], element);
    const observer = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
    observer.observe(element);
    const scheme = matchMedia('(prefers-color-scheme: dark)');
    const redraw = (): void => plot.redraw(false);
    scheme.addEventListener('change', redraw);
    return () => {
      scheme.removeEventListener('change', redraw);
      observer.disconnect();
      plot.destroy();
    };
  }, [data]);
  const label = `${data.kind === 'categories' ? 'Bars' : 'Lines'} of ${data.series.map(({ name }) => name).join(', ')} by ${data.name}`;
  return <div class="sql-chart" role="img" aria-label={label} ref={host} />;
}

function optionsFor({ kind, name, labels, series }: ChartData, element: HTMLElement): uPlot.Options {
  const hasBars = kind === 'categories';
  const axis = { stroke: () => getComputedStyle(element).color, grid: GRID, ticks: GRID };
  const categories: uPlot.Axis = {
    grid: { show: false },
    space: 16 + 7 * Math.max(...labels.map((label) => Math.min(label.length, LABEL_LENGTH))),
    incrs: [1, 2, 5, 10, 20, 50, 100],
    values: (_, places) => places.map((at) => shorten(labels[at] ?? '')),
  };
  const bars: uPlot.Scales = {
    x: { time: false, range: [-0.5, labels.length - 0.5] },
    y: { range: (_, min, max) => uPlot.rangeNum(Math.min(min, 0), Math.max(max, 0), 0.1, true) },
  };
  const compact = new Intl.NumberFormat(undefined, { notation: 'compact', maximumSignificantDigits: 5 });
  return {
    width: element.clientWidth,
    height: HEIGHT,
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), 'Etc/UTC'),
    cursor: { y: false, drag: { x: !hasBars }, points: hasBars ? { show: false } : {} },
    scales: hasBars ? bars : { x: { time: kind === 'time' } },
    axes: [
      { ...axis, ...(hasBars && categories) },
      { ...axis, size: 64, values: (_, ticks) => ticks.map((tick) => compact.format(tick)) },
    ],
    series: [
      { label: name, value: legendOf(labels) },
      ...series.map((one, at) => ({
        label: one.name,
        value: legendOf(one.labels),
        stroke: COLOURS[at],
        width: hasBars ? 0 : 2,
        ...(hasBars && { fill: COLOURS[at], points: { show: false }, paths: barsInGroup(at, series.length) }),
      })),
    ],
  };
}

/** The legend shows the answer's own text, which keeps digits that a drawn number loses. */
function legendOf(labels: readonly string[]): uPlot.Series.Value {
  return (_plot, _value, _series, at) => (at === null ? '–' : labels[at]);
}

function barsInGroup(place: number, bars: number): uPlot.Series.PathBuilder | undefined {
  const width = BAR_GROUP_WIDTH / bars;
  const offset = place * width - BAR_GROUP_WIDTH / 2;
  return uPlot.paths.bars?.({
    disp: {
      x0: { unit: 1, values: ({ data }) => Array.from(data[0], (x) => x + offset) },
      size: { unit: 1, values: () => [width] },
    },
  });
}

function shorten(label: string): string {
  const characters = [...label];
  return characters.length > LABEL_LENGTH ? `${characters.slice(0, LABEL_LENGTH - 1).join('')}…` : label;
}
