import type { SingleBar } from 'cli-progress';
import { counted, formatBytes, formatDuration } from './quantities.js';
import { escapeControls } from './terminal.js';

export interface Progress {
  readonly done: number;
  /** Unknown for a stream. */
  readonly total?: number;
}

/** Work that ends sooner than this shows no bar. */
const REDRAW_MS = 200;
const BAR_WIDTH = 20;

function describe({ done, total }: Progress, unit: string, elapsedMs: number): string {
  const amount = (value: number): string => (unit === 'bytes' ? formatBytes(value) : counted(Math.round(value), unit));
  if (done === 0) return '';
  const parts = [amount(done), `${amount((done * 1000) / elapsedMs)}/s`];
  if (total !== undefined) {
    const secondsLeft = Math.ceil((elapsedMs * (total - done)) / done / 1000);
    if (secondsLeft > 0) parts.push(`${formatDuration(secondsLeft * 1000)} left`);
  }
  return parts.join('  ');
}

/** Runs `work`, showing what it reports as a bar on stderr, if that is a terminal. `unit` is a plural, such as 'bytes'. */
export async function withProgress<T>(
  label: string,
  unit: string,
  work: (report: (progress: Progress) => void) => Promise<T>,
): Promise<T> {
  if (!process.stderr.isTTY) return work(() => {});
  const { default: bars } = await import('cli-progress');
  let startedAt = performance.now();
  let latest: Progress | undefined;
  let bar: SingleBar | undefined;

  function report(progress: Progress): void {
    // A load starts again when it has to read its source a second time.
    if (progress.done < (latest?.done ?? 0)) startedAt = performance.now();
    latest = progress;
  }

  function draw(): void {
    if (latest === undefined) return;
    const { done, total } = latest;
    if (bar === undefined) {
      const format = total === undefined ? '{label}  {details}' : '{label} {bar} {percentage}%  {details}';
      const options = { format, barsize: BAR_WIDTH, clearOnComplete: true, linewrap: true };
      bar = new bars.SingleBar(options, bars.Presets.shades_classic);
      bar.start(total ?? Number.POSITIVE_INFINITY, done, { label: escapeControls(label), details: '' });
    }
    if (total !== undefined) bar.setTotal(total);
    bar.update(done, { details: describe(latest, unit, performance.now() - startedAt) });
  }

  const timer = setInterval(draw, REDRAW_MS);
  try {
    return await work(report);
  } finally {
    clearInterval(timer);
    bar?.stop();
  }
}
