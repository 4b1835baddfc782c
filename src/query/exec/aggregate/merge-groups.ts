import type { Task } from '../../../core/threads/tasks.js';
import { filled, updated } from '../../../core/wasm/arrays.js';
import { local, store, when } from '../../../core/wasm/statements.js';
import { type I32, load } from '../../../core/wasm/values.js';
import { frameOfRows } from '../../compile/frame.js';
import { Loop } from '../../compile/loops/loop.js';
import { type LoopWriter, wordAt } from '../../compile/loops/loop-writer.js';
import { writeKeep } from '../../compile/row-filter.js';
import { LayoutScope } from '../../compile/scope.js';
import { Slots } from '../hash/slots.js';
import { Arenas } from '../memory/arena.js';
import { joinRelations, type Relation } from '../relation.js';
import { groupResults } from './group-results.js';
import type { PartialGroups } from './group-table.js';
import { keyPrefetches, readKeyParts, writeHasKeys } from './write-group-keys.js';
import { writeMerge } from './write-states.js';

export interface MergeRequest {
  readonly arena: number;
  readonly partials: readonly PartialGroups[];
  /** This task takes the groups whose hash puts them in `partition`, so no two tasks touch one record. */
  readonly partition: number;
  readonly partitions: number;
}

/**
 * Folds each group into the first table that has its keys, and reads the results out of those that remain.
 * Nothing is inserted anywhere, so no key is copied and no table grows.
 */
export const mergeGroups: Task<MergeRequest, Relation> = {
  name: 'query.merge-groups',
  run({ arena: arenaId, partials, partition, partitions }, context): Relation {
    const arena = context.local(Arenas).get(arenaId);
    const allocate = arena.allocator('a grouping');
    const remaining = partials.map((partial, index) => {
      const groups = allocate<Int32Array>(Int32Array, partial.size);
      let count = groupsIn(partial, partition, partitions, groups);
      for (const earlier of partials.slice(0, index)) count = foldInto(earlier, partial, groups, count);
      return { groups, count };
    });
    const results = remaining.flatMap(({ groups, count }, index) => {
      const relation = count > 0 || index === 0 ? [groupResults(partials[index], groups, count, allocate)] : [];
      arena.free(groups);
      return relation;
    });
    return joinRelations(
      results,
      results[0].layouts.map(({ type }) => type),
    );
  },
};

function groupsIn({ hashes, size }: PartialGroups, partition: number, partitions: number, out: Int32Array): number {
  const loop = new Loop('groupsIn', new LayoutScope(), [], (writer, groups, list) =>
    writer.forEachRow((group) => {
      // Dropping the low bits keeps neighbouring slots of a direct table together.
      const mixed = load.i32(wordAt(groups, group)).shr(10).mul(0x9e37_79b1).shr(16);
      writeKeep(writer, list, group, mixed.mul(writer.i32(partitions)).shr(16).eq(writer.i32(partition)));
    }),
  );
  return loop.run(frameOfRows(size), hashes, filled(out));
}

/** Merges into the target those of `groups` whose keys it has. Moves the other groups to the front, and counts them. */
function foldInto(target: PartialGroups, source: PartialGroups, groups: Int32Array, count: number): number {
  const { format } = source;
  const write = (writer: LoopWriter, left: I32): void => {
    const [targetRecords, sourceRecords, hashes] = [target.records, source.records, source.hashes].map((array) =>
      writer.array(array),
    );
    const targetRecord = (group: I32): I32 => local(targetRecords.add(group.mul(format.stride)));
    const sourceRecord = (): I32 =>
      writer.once('record', () => local(sourceRecords.add(writer.rowIn(0).mul(format.stride))));
    const hashOfRow = (): I32 => load.i32(wordAt(hashes, writer.rowIn(0)));
    const fold = (entry: I32): void =>
      when(
        entry,
        () => {
          const record = targetRecord(entry.sub(1));
          for (const state of format.states) writeMerge(writer, state, record, sourceRecord());
        },
        () => {
          store.i32(wordAt(left, writer.total), writer.rowIn(0));
          writer.total.set(writer.total.add(1));
        },
      );
    if (format.directSlots) {
      const slots = writer.array(target.slots);
      writer.forEachRow(() => fold(local(load.i32(wordAt(slots, hashOfRow())))));
      return;
    }
    const slots = new Slots(writer, () => target.slots);
    slots.forEachHashed(hashOfRow, keyPrefetches(format, targetRecord), (hash) => {
      const parts = readKeyParts(format, sourceRecord());
      fold(slots.search(hash, (group) => writeHasKeys(targetRecord(group), parts)).entry);
    });
  };
  return new Loop('foldGroups', new LayoutScope(), [], write).run(frameOfRows(count, groups), updated(groups));
}
