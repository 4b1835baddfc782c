import type { SingleBar } from 'cli-progress';
import { counted, formatBytes, formatDuration } from './quantities.js';
import { escapeControls } from './terminal.js';

export interface Progress {
  readonly done: number;
  /** Unknown for a stream. */
  readonly total?: number;
}

/** Work that ends sooner than this shows no bar. */
const QUIET_MS = 200;
const BAR_WIDTH = 20;

function describe({ done, total }: Progress, unit: string, elapsedMs: number): string {
  const amount = (value: number): string => (unit === 'bytes' ? formatBytes(value) : counted(Math.round(value), unit));
  const parts = [amount(done), `${amount((done * 1000) / elapsedMs)}/s`];
  if (total !== undefined && done > 0) {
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
  let latest: Progress = { done: 0 };
  let bar: SingleBar | undefined;

  function report(progress: Progress): void {
    // A load starts again when it has to read its source a second time.
    if (progress.done < latest.done) startedAt = performance.now();
    latest = progress;
    const elapsedMs = performance.now() - startedAt;
    if (elapsedMs < QUIET_MS) return;
    const { done, total } = progress;
    const payload = { label: escapeControls(label), details: describe(progress, unit, elapsedMs) };
    if (bar === undefined) {
      const format = total === undefined ? '{label}  {details}' : '{label} {bar} {percentage}%  {details}';
      bar = new bars.SingleBar(
        { format, barsize: BAR_WIDTH, clearOnComplete: true, linewrap: true },
        bars.Presets.shades_classic,
      );
      bar.start(total ?? Number.POSITIVE_INFINITY, done, payload);
    }
    if (total !== undefined) bar.setTotal(total);
    bar.update(done, payload);
  }

  try {
    return await work(report);
  } finally {
    bar?.stop();
  }
}
