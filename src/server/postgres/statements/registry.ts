import { BitloomError } from '../../../api/index.js';

export interface RegistryRules {
  readonly noun: string;
  readonly maxCount: number;
  /** Of the messages that made the entries. */
  readonly maxBytes: number;
  readonly missingState: string;
  readonly duplicateState: string;
}

/** A connection's prepared statements or its portals, by name and within limits. */
export class Registry<T> {
  private readonly rules: RegistryRules;
  private readonly entries = new Map<string, { readonly item: T; readonly bytes: number }>();
  private bytes = 0;

  constructor(rules: RegistryRules) {
    this.rules = rules;
  }

  get size(): number {
    return this.entries.size;
  }

  get(name: string): T {
    const entry = this.entries.get(name);
    if (entry) return entry.item;
    const { noun, missingState } = this.rules;
    throw new BitloomError('not_found', `${noun} "${name}" does not exist`, { sqlState: missingState });
  }

  add(name: string, item: T, bytes: number): void {
    const { noun, maxCount, maxBytes, duplicateState } = this.rules;
    if (this.entries.has(name)) {
      throw new BitloomError('invalid', `${noun} "${name}" already exists`, { sqlState: duplicateState });
    }
    // The unnamed one replaces itself, so it needs no limit, and a connection that is at the limit can still work.
    if (name !== '' && (this.size >= maxCount || this.bytes + bytes > maxBytes)) {
      throw new BitloomError('limit', `a connection may keep ${maxCount} ${noun}s, of ${maxBytes} bytes in all`);
    }
    this.entries.set(name, { item, bytes });
    this.bytes += bytes;
  }

  remove(name: string): T | undefined {
    const entry = this.entries.get(name);
    this.entries.delete(name);
    this.bytes -= entry?.bytes ?? 0;
    return entry?.item;
  }

  removeNamed(): void {
    for (const name of this.entries.keys()) if (name !== '') this.remove(name);
  }

  list(): [name: string, item: T][] {
    return Array.from(this.entries, ([name, { item }]) => [name, item]);
  }
}
