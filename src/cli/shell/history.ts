import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { note } from '../output/terminal.js';

export const HISTORY_SIZE = 1000;
/** Statements can hold private data. */
const OWNER_ONLY = { mode: 0o600 };

/** Joins a statement's lines so that one key recalls it whole, unless a comment or a quote makes a line break matter. */
function entriesOf(lines: readonly string[]): string[] {
  const breakMatters = (line: string): boolean => /--|['"`]/.test(line.replace(/'[^']*'|"[^"]*"|`[^`]*`/g, ''));
  return lines.slice(0, -1).some(breakMatters) ? [...lines] : [lines.map((line) => line.trim()).join(' ')];
}

/** What the user typed, in this shell and earlier ones. */
export class History {
  /** Newest first, as readline wants them. */
  readonly entries: string[] = [];
  private path = process.env.BITLOOM_HISTORY ?? join(homedir(), '.bitloom_history');

  constructor() {
    this.useFile(() => {
      const lines = existsSync(this.path) ? readFileSync(this.path, 'utf8').split('\n').filter(Boolean) : [];
      const kept = lines.slice(-HISTORY_SIZE);
      if (lines.length > 2 * HISTORY_SIZE) writeFileSync(this.path, `${kept.join('\n')}\n`, OWNER_ONLY);
      this.entries.push(...kept.reverse());
    });
  }

  add(lines: readonly string[]): void {
    for (const entry of entriesOf(lines)) {
      if (entry === '' || entry === this.entries[0]) continue;
      this.entries.unshift(entry);
      this.useFile(() => appendFileSync(this.path, `${entry}\n`, OWNER_ONLY));
    }
  }

  /** A shell still works where the file cannot be used. */
  private useFile(action: () => void): void {
    try {
      if (this.path !== '') action();
    } catch (error) {
      note(`History will not be saved: ${(error as Error).message}`);
      this.path = '';
    }
  }
}
