/** A time limit that is cheap enough to start and stop for every message. */
export class Alarm {
  private readonly timer: NodeJS.Timeout | undefined;
  private armed = false;

  /** With zero `milliseconds` it never rings. */
  constructor(milliseconds: number, ring: () => void) {
    this.timer = milliseconds > 0 ? setTimeout(() => this.armed && ring(), milliseconds).unref() : undefined;
  }

  /** Does not put off an alarm that is already running. */
  start(): void {
    if (!this.armed) this.timer?.refresh();
    this.armed = true;
  }

  stop(): void {
    this.armed = false;
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}
