import type { Snapshot } from '../catalog.js';
import type { DatabaseState } from './database-state.js';

/** Keeps a snapshot's files in place until it is released. Releasing twice is harmless. */
export interface Pin<State extends Snapshot = Snapshot> {
  readonly snapshot: State;
  release(): void;
}

/** The states that this process is reading. */
export class Pins {
  private readonly held = new Set<Pin<DatabaseState>>();
  private readonly onIdle: (() => void) | undefined;

  constructor(onIdle?: () => void) {
    this.onIdle = onIdle;
  }

  get isIdle(): boolean {
    return this.held.size === 0;
  }

  pin(snapshot: DatabaseState): Pin<DatabaseState> {
    const pin = {
      snapshot,
      release: (): void => {
        if (this.held.delete(pin) && this.isIdle) this.onIdle?.();
      },
    };
    this.held.add(pin);
    return pin;
  }

  states(): DatabaseState[] {
    return Array.from(this.held, (pin) => pin.snapshot);
  }
}

export function fileNamesIn(states: Iterable<DatabaseState>): Set<string> {
  return new Set([...new Set(states)].flatMap((state) => state.files().map((file) => file.name)));
}
