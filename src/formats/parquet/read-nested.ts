import type { SchemaTree } from 'hyparquet';
import type { SqlType } from '../../core/values/types.js';
import type { Vector } from '../../core/vectors/vector.js';
import { JSON_NULL, type Json, jsonVector, listJson, memberJson, objectJson } from '../binary/nested-json.js';
import type { OnBadValue } from '../convert.js';
import type { OpenChunk } from './pages.js';
import { LeafCursor, type Levels } from './read-leaf.js';
import { collectionOf, wrapsItem } from './schema.js';
import type { RowRange } from './slices.js';

/** Gives the next value of some part of the schema, and moves all the cursors beneath that part past it. */
type JsonReader = () => Json;

/** Reads a row group's column of lists, maps or structs as JSON text, a range at a time and forwards only. */
export class NestedReader {
  private readonly chunks: readonly OpenChunk[];
  private readonly type: SqlType;
  private readonly leaves: LeafCursor[] = [];
  private readonly readRow: JsonReader;
  private row = 0;

  /** `chunks` has one for each innermost field, in the schema's order. `type` is JSON or TEXT. */
  constructor(chunks: readonly OpenChunk[], tree: SchemaTree, type: SqlType) {
    this.type = type;
    this.chunks = chunks;
    this.readRow = this.field(tree, { definition: 0, repetition: 0 });
  }

  read({ start, end }: RowRange, onBad: OnBadValue): Vector {
    for (const leaf of this.leaves) for (let row = this.row; row < start; row++) leaf.skipRow();
    this.row = end;
    const next = (): Json => {
      const json = this.readRow();
      if (this.leaves.some((leaf) => leaf.repetition > 0))
        throw new RangeError('the fields of a nested value disagree');
      return json;
    };
    return jsonVector(end - start, next, onBad);
  }

  /** `above` has the levels of the field's parent. */
  private field(node: SchemaTree, above: Levels): JsonReader {
    switch (node.element.repetition_type) {
      case 'REQUIRED':
        return this.value(node, above);
      case 'REPEATED':
        return this.repeated(above, listJson, (levels) => this.value(node, levels));
      default:
        return this.unlessAbsent(above, JSON_NULL, (levels) => this.value(node, levels));
    }
  }

  /** One value of a field, which is known to be there. */
  private value(node: SchemaTree, levels: Levels): JsonReader {
    if (node.children.length === 0) return this.leaf(node, levels);
    const [entry] = node.children;
    const collection = collectionOf(node);
    if (collection === 'map' && entry.children.length === 2) {
      return this.repeated(levels, objectJson, (inner) => {
        const [key, value] = entry.children.map((child) => this.field(child, inner));
        return () => memberJson(key(), value());
      });
    }
    if (collection) {
      return this.repeated(levels, listJson, (inner) =>
        wrapsItem(entry, node) ? this.field(entry.children[0], inner) : this.value(entry, inner),
      );
    }
    const fields = node.children.map(
      (child) => [JSON.stringify(child.element.name), this.field(child, levels)] as const,
    );
    return () => objectJson(fields.map(([name, read]) => memberJson(name, read())));
  }

  private leaf({ element, path }: SchemaTree, levels: Levels): JsonReader {
    const open = this.chunks[this.leaves.length];
    if (open?.chunk.path.join() !== path.join()) throw new RangeError('a nested field has no data of its own');
    const cursor = new LeafCursor(open, element, levels, this.type);
    this.leaves.push(cursor);
    return () => cursor.takeValue();
  }

  private repeated(above: Levels, join: (items: Json[]) => Json, item: (levels: Levels) => JsonReader): JsonReader {
    const repetition = above.repetition + 1;
    return this.unlessAbsent({ ...above, repetition }, join([]), (levels) => {
      const first = this.leaves.length;
      const read = item(levels);
      const leaf = this.leaves[first];
      return () => {
        const items = [read()];
        while (leaf.repetition === repetition) items.push(read());
        return join(items);
      };
    });
  }

  /** A NULL or an empty list takes one entry in each leaf beneath it. */
  private unlessAbsent(above: Levels, absent: Json, present: (levels: Levels) => JsonReader): JsonReader {
    const first = this.leaves.length;
    const read = present({ ...above, definition: above.definition + 1 });
    const leaves = this.leaves.slice(first);
    return () => {
      if (leaves[0].definition > above.definition) return read();
      for (const leaf of leaves) leaf.advance();
      return absent;
    };
  }
}
