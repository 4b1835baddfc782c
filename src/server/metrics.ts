import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Database } from '../api/index.js';
import type { LoginGate } from './login-gate.js';

export type Protocol = 'postgres' | 'http';

const SECONDS = [0.0001, 0.0005, 0.001, 0.005, 0.02, 0.1, 0.5, 2, 10, 60];

/** No label takes a value that a client chose, so the number of series is bounded. */
export class Metrics {
  readonly registry = new Registry();
  readonly connections = new Gauge(this.named('bitloom_connections', 'Open client connections.', 'protocol'));
  readonly refusals = new Counter(this.named('bitloom_refusals_total', 'Clients turned away.', 'protocol', 'reason'));
  readonly errors = new Counter(this.named('bitloom_errors_total', 'Errors sent to clients.', 'protocol', 'code'));
  private readonly durations = new Histogram({
    ...this.named('bitloom_statement_seconds', 'Time to run a statement and send its result.', 'protocol'),
    buckets: SECONDS,
  });

  constructor(db: Database, loginGate: LoginGate) {
    new Gauge({
      ...this.named('bitloom_jobs', 'Index builds and other schema changes.', 'state'),
      collect(): void {
        this.reset();
        for (const { state } of db.jobs()) this.inc({ state });
      },
    });
    this.sample('bitloom_logins_waiting', 'Logins held up by wrong passwords.', () => loginGate.waiting);
    this.sample('process_resident_memory_bytes', 'Resident memory.', () => process.memoryUsage.rss());
    this.sample('nodejs_heap_size_used_bytes', "The main thread's live heap.", () => process.memoryUsage().heapUsed);
    this.sample('process_start_time_seconds', 'When the process started.', () => performance.timeOrigin / 1000);
  }

  /** `started` is a reading of `performance.now()`. */
  statementEnded(protocol: Protocol, started: number): void {
    this.durations.observe({ protocol }, (performance.now() - started) / 1000);
  }

  private sample(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({ ...this.named(name, help), collect: () => gauge.set(read()) });
  }

  private named<Label extends string>(name: string, help: string, ...labelNames: Label[]): MetricNaming<Label> {
    return { name, help, labelNames, registers: [this.registry] };
  }
}

interface MetricNaming<Label> {
  readonly name: string;
  readonly help: string;
  readonly labelNames: Label[];
  readonly registers: Registry[];
}
