import { sum } from '../../core/sum.js';
import type { SqlType } from '../../core/values/types.js';
import { type Batch, sliceBatch, type Vector } from '../../core/vectors/vector.js';
import { type Allocate, concatVectors, totalLength, vectorBytes } from '../../core/vectors/vector-ops.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import { boundedLayout, type Layout, layoutOfVector, mergeLayouts } from '../compile/layout.js';

/** Rows held between pipelines, usually in a query's arena. */
export interface Relation {
  readonly length: number;
  readonly layouts: readonly Layout[];
  readonly batches: readonly Batch[];
}

export function relationOf(batches: readonly Batch[], layouts: readonly Layout[]): Relation {
  return { length: totalLength(batches), layouts, batches };
}

export function relationOfBatch(batch: Batch, types: readonly SqlType[]): Relation {
  return relationOf(
    [batch],
    batch.columns.map((column, i) => layoutOfVector(column, types[i])),
  );
}

/** For each column, a layout that covers all the given relations. None of them may be empty. */
export function joinLayouts(filled: readonly Pick<Relation, 'layouts'>[], types: readonly SqlType[]): Layout[] {
  if (filled.length === 0) return types.map((type) => boundedLayout(type, false, 0, 0));
  return types.map((_, column) => filled.map(({ layouts }) => layouts[column]).reduce(mergeLayouts));
}

export function joinRelations(relations: readonly Relation[], types: readonly SqlType[]): Relation {
  const filled = relations.filter((relation) => relation.length > 0);
  return relationOf(
    filled.flatMap((relation) => relation.batches),
    joinLayouts(filled, types),
  );
}

export function pickColumns({ batches, layouts }: Relation, places: readonly number[]): Relation {
  const pick = <T>(items: readonly T[]): T[] => places.map((place) => items[place]);
  return relationOf(
    batches.map(({ length, columns }) => ({ length, columns: pick(columns) })),
    pick(layouts),
  );
}

/** Whether some vector has a dictionary that its layout does not name, and that may be far larger than its rows. */
export function hasUnlistedDictionary({ batches, layouts }: Relation): boolean {
  return batches.some(({ columns }) => columns.some(({ kind }, i) => kind === 'dictionary' && !layouts[i].dictionary));
}

/** Rows `start` up to `end`, sharing the relation's memory. */
export function sliceRelation(relation: Relation, start: number, end: number): Relation {
  const batches: Batch[] = [];
  let first = 0;
  for (const batch of relation.batches) {
    const [from, to] = [Math.max(start - first, 0), Math.min(end - first, batch.length)];
    if (from < to) batches.push(sliceBatch(batch, from, to));
    first += batch.length;
  }
  return relationOf(batches, relation.layouts);
}

/** Copies one column into a single vector. */
export function concatColumn(
  { layouts, batches }: Relation,
  column: number,
  allocate: Allocate,
  ...extra: Vector[]
): Vector {
  const { type, dictionary } = layouts[column];
  const vectors = [...batches.map((batch) => batch.columns[column]), ...extra];
  // Each thread's vectors come with its own copy of the dictionary.
  return concatVectors(dictionary ? vectors.map((vector) => ({ ...vector, dictionary })) : vectors, type, allocate);
}

export function concatRelation(relation: Relation, allocate: Allocate): Batch {
  return {
    length: relation.length,
    columns: relation.layouts.map((_, column) => concatColumn(relation, column, allocate)),
  };
}

/** Unlike the default allocator, this makes a concatenation of one vector a copy too. */
export const allocateCopy: Allocate = (type, length) => new type(length);

export function relationBytes({ batches }: Relation): number {
  return sum(batches, ({ columns }) => sum(columns, vectorBytes));
}

/** Copies are cut to about this size, so that making one never holds the thread for long. */
const COPY_BYTES = 4 << 20;

/** Moves rows out of a query's arena, into batches that the garbage collector owns. */
export function* copyOut(relation: Relation): Generator<Batch> {
  const step = Math.min(PAGE_ROWS, Math.ceil((relation.length * COPY_BYTES) / Math.max(relationBytes(relation), 1)));
  for (let start = 0; start < relation.length; start += step) {
    yield concatRelation(sliceRelation(relation, start, start + step), allocateCopy);
  }
}
