import type { SqlType } from '../../../core/values/types.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { type Allocate, concatBatches, plainBytes } from '../../../core/vectors/vector-ops.js';
import { allocateCopy, joinRelations, type Relation, relationBytes, relationOf, relationOfBatch } from '../relation.js';

/** Names the work if memory runs out. */
export const RECURSIVE_ROWS = 'WITH RECURSIVE, which may lack a condition that ends it,';

/** Batches are joined until they have this many bytes, so that a million steps do not leave a million batches. */
const BATCH_BYTES = 1 << 14;

/** The rows that a recursive query has added, and that its reader has not yet taken. */
export class AddedRows {
  length = 0;
  private readonly types: readonly SqlType[];
  private readonly allocate: Allocate;
  private stored: Relation[] = [];
  private small: Batch[] = [];
  private smallBytes = 0;

  constructor(types: readonly SqlType[], allocate: Allocate) {
    this.types = types;
    this.allocate = allocate;
  }

  /** Gives a copy that outlasts the batch's memory, and that of its dictionaries. */
  add({ length, columns }: Batch): Relation {
    const batch = {
      length,
      columns: columns.map((vector) => (vector.kind === 'dictionary' ? plainBytes(vector) : vector)),
    };
    const bytes = Math.max(relationBytes(relationOf([batch], [])), length);
    if (this.smallBytes + bytes > BATCH_BYTES) this.storeSmall();
    const isSmall = bytes <= BATCH_BYTES;
    const copy = this.copied([batch], isSmall ? allocateCopy : this.allocate);
    if (isSmall) {
      this.small.push(...copy.batches);
      this.smallBytes += bytes;
    } else this.stored.push(copy);
    this.length += length;
    return copy;
  }

  take(): Relation {
    this.storeSmall();
    const rows = joinRelations(this.stored, this.types);
    this.stored = [];
    this.length = 0;
    return rows;
  }

  private storeSmall(): void {
    if (this.small.length > 0) this.stored.push(this.copied(this.small, this.allocate));
    this.small = [];
    this.smallBytes = 0;
  }

  private copied(batches: readonly Batch[], allocate: Allocate): Relation {
    return relationOfBatch(concatBatches(batches, this.types, allocate), this.types);
  }
}
