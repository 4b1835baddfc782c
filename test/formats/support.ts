import { writeFileSync } from 'node:fs';
import { afterAll, beforeAll } from 'vitest';
import type { Database, LoadOptions, OpenOptions } from '../../src/api/index.js';
import { lines, Sandbox } from '../support/databases.js';

/** One database for a whole test file, so that its workers start once. Each load gets a table of its own. */
export class Loader {
  db: Database;
  private box: Sandbox;
  private count = 0;

  constructor(options: OpenOptions = {}) {
    beforeAll(async () => {
      this.box = new Sandbox();
      this.db = await this.box.open({ threads: 2, ...options });
    });
    afterAll(() => this.box.remove());
  }

  path(name: string): string {
    return this.box.path(`${this.count++}-${name}`);
  }

  file(name: string, content: string | Uint8Array): string {
    const path = this.path(name);
    writeFileSync(path, content);
    return path;
  }

  /** A new table's name. With a `definition`, the table exists. */
  async table(definition?: string): Promise<string> {
    const name = `t${this.count++}`;
    if (definition) await this.db.query(`CREATE TABLE ${name} (${definition})`);
    return name;
  }

  async loadFrom(source, { into, ...options }: LoadOptions & { into?: string } = {}) {
    const table = await this.table(into);
    const result = await this.db.load(table, source, options);
    const schema = result.columns.map(({ name, type }) => `${name} ${type}`).join(', ');
    return { ...result, table, schema, lines: await lines(this.db, `SELECT * FROM ${table}`) };
  }

  load(
    content: string | Uint8Array,
    { name = 'data.csv', ...options }: LoadOptions & { into?: string; name?: string } = {},
  ) {
    return this.loadFrom(this.file(name, content), options);
  }
}

export async function* inChunks(content: Uint8Array, size: number) {
  for (let at = 0; at < content.length; at += size) yield content.subarray(at, at + size);
}

/** Enough lines to reach far past the sample that types are first guessed from. */
export function manyLines(line: (row: number) => string, count = 30_000): string {
  return Array.from({ length: count }, (_, row) => `${line(row)}\n`).join('');
}
