// Reads Arrow's metadata without the Arrow library, which trusts what it is given and is slow to load.
import { bytesOf, dataViewOf, decodeText } from '../../core/bytes.js';
import { MAX_VALUE_NESTING } from '../limits.js';

/** A flatbuffer table's members that hold vectors or lead to them, by slot, as in Message.fbs and File.fbs. */
type Shape = Readonly<
  Record<number, { readonly itemBytes: number } | { readonly table: string } | { readonly tables: string }>
>;

const KEY_VALUES = { itemBytes: 4 };
export const BLOCKS = { itemBytes: 24 };
const SHAPES: Readonly<Record<string, Shape>> = {
  Footer: { 1: { table: 'Schema' }, 2: BLOCKS, 3: BLOCKS, 4: KEY_VALUES },
  Message: { 4: KEY_VALUES },
  Schema: { 1: { tables: 'Field' }, 2: KEY_VALUES },
  Field: { 5: { tables: 'Field' }, 6: KEY_VALUES },
  DictionaryBatch: { 1: { table: 'RecordBatch' } },
  RecordBatch: { 1: { itemBytes: 16 }, 2: { itemBytes: 16 }, 4: { itemBytes: 8 } },
};

/** Reading outside the buffer throws. */
export class Flatbuffer {
  readonly view: DataView;
  readonly root: number;
  /** How many more tables may be visited. This ends the walk of a damaged buffer whose tables form a cycle. */
  private tablesLeft: number;

  constructor(bytes: Uint8Array) {
    this.view = dataViewOf(bytes);
    this.root = this.follow(0);
    this.tablesLeft = bytes.length;
  }

  /** Where a table's member is, or 0 if it is absent. */
  member(table: number, slot: number): number {
    const directory = table - this.view.getInt32(table, true);
    const entry = 4 + 2 * slot;
    const offset = entry < this.view.getInt16(directory, true) ? this.view.getInt16(directory + entry, true) : 0;
    return offset === 0 ? 0 : table + offset;
  }

  follow(at: number): number {
    return at + this.view.getInt32(at, true);
  }

  /** Where each item of a member that is a vector starts. */
  items(table: number, slot: number, itemBytes: number): number[] {
    const member = this.member(table, slot);
    if (member === 0) return [];
    const start = this.follow(member) + 4;
    const length = this.view.getUint32(start - 4, true);
    if (start + length * itemBytes > this.view.byteLength) throw new RangeError('a list in its metadata is too long');
    return Array.from({ length }, (_, i) => start + i * itemBytes);
  }

  /** Where each table of a member that is a vector of them starts. */
  tables(table: number, slot: number): number[] {
    return this.items(table, slot, 4).map((item) => this.follow(item));
  }

  /** A member that is a string, or '' if it is absent. */
  text(table: number, slot: number): string {
    const places = this.items(table, slot, 1);
    return places.length === 0 ? '' : decodeText(bytesOf(this.view), places[0], places[0] + places.length);
  }

  check(table: number, shape: string, depth = 0): void {
    if (depth > MAX_VALUE_NESTING || this.tablesLeft-- === 0)
      throw new RangeError(`its types nest past ${MAX_VALUE_NESTING} levels`);
    for (const [key, content] of Object.entries(SHAPES[shape] ?? {})) {
      const slot = Number(key);
      if ('itemBytes' in content) this.items(table, slot, content.itemBytes);
      else if ('tables' in content) {
        for (const inner of this.tables(table, slot)) this.check(inner, content.tables, depth + 1);
      } else if (this.member(table, slot) !== 0)
        this.check(this.follow(this.member(table, slot)), content.table, depth);
    }
  }
}

/** A column of a schema, with the ids that Schema.fbs gives its type and all the types inside that. */
export interface ColumnTypeIds {
  readonly name: string;
  readonly typeIds: readonly number[];
}

/** `schema` must have passed `check`. */
export function columnTypeIds(metadata: Flatbuffer, schema: number): ColumnTypeIds[] {
  const idsIn = (field: number): number[] => [typeIdOf(metadata, field), ...metadata.tables(field, 5).flatMap(idsIn)];
  return metadata.tables(schema, 1).map((field) => ({ name: metadata.text(field, 0), typeIds: idsIn(field) }));
}

export function typeIdOf(metadata: Flatbuffer, field: number): number {
  const id = metadata.member(field, 2);
  return id && metadata.view.getUint8(id);
}
