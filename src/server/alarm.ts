/** A time limit that is cheap enough to start and stop for every message. */
export class Alarm {
  private readonly timer: NodeJS.Timeout | undefined;
  private readonly milliseconds: number;
  private readonly ring: () => void;
  private armed = false;
  private started = 0;

  /** With zero `milliseconds` it never rings. */
  constructor(milliseconds: number, ring: () => void) {
    this.milliseconds = milliseconds;
    this.ring = ring;
    this.timer = milliseconds > 0 ? setTimeout(() => this.armed && ring(), milliseconds).unref() : undefined;
  }

  /** Does not put off an alarm that is already running. */
  start(): void {
    if (this.armed) return;
    this.timer?.refresh();
    this.started = performance.now();
    this.armed = true;
  }

  /** Rings if it is due. For work that holds the thread, and so keeps the timer from firing. */
  check(): void {
    if (this.timer && this.armed && performance.now() - this.started >= this.milliseconds) this.ring();
  }

  stop(): void {
    this.armed = false;
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}
