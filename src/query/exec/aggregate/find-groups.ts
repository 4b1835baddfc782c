// The ways that a loop finds a row's group, and makes one that is missing. Groups are counted from 0.
import { local, store, when } from '../../../core/wasm/statements.js';
import { type I32, load } from '../../../core/wasm/values.js';
import { type LoopWriter, wordAt } from '../../compile/loops/loop-writer.js';
import type { Expr } from '../../expr/expr.js';
import type { SearchedTable } from '../hash/key-search.js';
import { writeSlot } from '../key-slots.js';
import type { GroupTable } from './group-table.js';
import { keyPrefetches, writeHasKeys, writeKeyHash, writeKeyParts, writeKeyStores } from './write-group-keys.js';
import { writeInitialStates } from './write-states.js';

/** Adds a group, and gives its number from 1. The count of groups rises last, so a loop that fails leaves no trace. */
function writeNewGroup(writer: LoopWriter, table: GroupTable, hash: I32, writeKeys?: (record: I32) => void): I32 {
  const view = table.viewFor(writer);
  const group = local(load.i32(view.size));
  const record = view.recordOf(group);
  writeKeys?.(record);
  writeInitialStates(record, table.format.states);
  store.i32(wordAt(view.hashes, group), hash);
  store.i32(view.size, group.add(1));
  return group.add(1);
}

/** Finds the row's group in a direct table, and adds it if it is new. */
export function writeDirectSearch(writer: LoopWriter, table: GroupTable, keys: readonly Expr[]): I32 {
  const slot = local(writeSlot(writer, keys).toI32());
  const address = local(
    wordAt(
      writer.oncePerLoop(table.slots, () => writer.array(table.slots)),
      slot,
    ),
  );
  const entry = local(load.i32(address));
  when(entry.eq(0), () => {
    entry.set(writeNewGroup(writer, table, slot));
    store.i32(address, entry);
  });
  return entry.sub(1);
}

export function searchedGroups(table: GroupTable, keys: readonly Expr[]): SearchedTable {
  const { format } = table;
  return {
    takesEntries: format.slotted.length === 0 && !format.keyLayouts[0].dictionary,
    slots: () => table.slots,
    entries: () => table.size,
    withRoom(rows, search) {
      table.reserve(rows);
      table.withRoomForBytes(search);
    },
    prefetches: (writer) => keyPrefetches(format, (group) => table.viewFor(writer).recordOf(group)),
    writeHash: (writer) => writeKeyHash(writeKeyParts(writer, format, keys)),
    writeSearch(writer, slots, hash) {
      const view = table.viewFor(writer);
      const parts = writeKeyParts(writer, format, keys);
      const { slot, entry, tag } = slots.search(hash, (group) => writeHasKeys(view.recordOf(group), parts));
      when(entry.eq(0), () => {
        entry.set(writeNewGroup(writer, table, hash, (record) => writeKeyStores(view, record, parts)));
        store.i32(slot, entry.or(tag));
      });
      return entry.sub(1);
    },
  };
}
