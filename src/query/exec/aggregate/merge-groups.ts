import { compareBytes, dataViewOf } from '../../../core/bytes.js';
import { addFloats } from '../../../core/cast.js';
import { equalViews } from '../../../core/compare-views.js';
import type { Task } from '../../../core/tasks.js';
import { compareScalars } from '../../../core/values.js';
import { MIN_PREFETCHED_KEYS, PREFETCH_ROWS } from '../hash/prefetch.js';
import { Arenas } from '../memory/arena.js';
import { joinRelations, type Relation } from '../relation.js';
import type { State } from './group-format.js';
import { extremeHolder, groupResults } from './group-results.js';
import { EXTREME, type PartialGroups, prefetchGroups } from './group-table.js';
import { carry } from './limbs.js';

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
    const relations = partials.map((partial, index) => {
      const groups = allocate(Int32Array, partial.size);
      let count = groupsIn(partial, partition, partitions, groups);
      for (let earlier = 0; earlier < index; earlier++) count = foldInto(partials, earlier, index, groups, count);
      return { groups, count };
    });
    const results = relations.map(({ groups, count }, index) => {
      const relation = groupResults(partials, index, groups.subarray(0, count), allocate);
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
  let count = 0;
  for (let group = 0; group < size; group++) {
    out[count] = group;
    // Dropping the low bits keeps neighbouring slots of a direct table together.
    count += +(((Math.imul(hashes[group] >>> 10, 0x9e37_79b1) >>> 16) * partitions) >>> 16 === partition);
  }
  return count;
}

/** Merges those of `groups` that the target has too. Moves the others to the front, and returns how many they are. */
function foldInto(
  partials: readonly PartialGroups[],
  to: number,
  from: number,
  groups: Int32Array,
  count: number,
): number {
  const [target, source] = [partials[to], partials[from]].map((table) => ({ ...table, view: dataViewOf(table.heap) }));
  const { stride, states } = source.format;
  const isLarge = !source.format.directSlots && target.size >= MIN_PREFETCHED_KEYS;
  const hashes = new Int32Array(PREFETCH_ROWS);
  const pairs = new Int32Array(2 * PREFETCH_ROWS);
  let left = 0;
  for (let start = 0; start < count; start += PREFETCH_ROWS) {
    const end = Math.min(start + PREFETCH_ROWS, count);
    if (isLarge) {
      for (let next = start; next < end; next++) hashes[next - start] = source.hashes[groups[next]];
      prefetchGroups(target, hashes, 0, end - start);
    }
    let paired = 0;
    for (let next = start; next < end; next++) {
      const group = groups[next];
      const found = findGroup(target, source, group);
      if (found < 0) groups[left++] = group;
      else {
        pairs[paired++] = found * stride;
        pairs[paired++] = group * stride;
      }
    }
    for (const state of states) mergeState(state, partials, to, from, pairs.subarray(0, paired));
  }
  return left;
}

type ViewedGroups = PartialGroups & { readonly view: DataView };

function findGroup(target: ViewedGroups, source: ViewedGroups, group: number): number {
  const { slots, format } = target;
  const hash = source.hashes[group];
  if (format.directSlots) return slots[hash] - 1;
  for (let slot = hash >>> target.shift; slots[slot] !== 0; slot = (slot + 1) & (slots.length - 1)) {
    const found = (slots[slot] & (slots.length - 1)) - 1;
    const hasSameHash = slots[slot] - found - 1 === hash << -target.shift;
    if (hasSameHash && sameKeys(target, found * format.stride, source, group * format.stride)) return found;
  }
  return -1;
}

function sameKeys(a: ViewedGroups, aRecord: number, b: ViewedGroups, bRecord: number): boolean {
  for (const { at, nullAt, form } of a.format.keys) {
    if (nullAt >= 0 && a.records[aRecord + nullAt] !== b.records[bRecord + nullAt]) return false;
    const left = a.records[aRecord + at];
    const right = b.records[bRecord + at];
    if (form !== 'heap' && !Object.is(left, right)) return false;
    if (form === 'number') continue;
    const leftNext = a.records[aRecord + at + 1] | 0;
    const rightNext = b.records[bRecord + at + 1] | 0;
    const same =
      form === 'words' ? leftNext === rightNext : equalViews(a.view, left | 0, leftNext, b.view, right | 0, rightNext);
    if (!same) return false;
  }
  return true;
}

/** `pairs` holds the places of a target record and a source record, in turn. */
function mergeState(
  state: State,
  partials: readonly PartialGroups[],
  to: number,
  from: number,
  pairs: Int32Array,
): void {
  const [target, source] = [partials[to].records, partials[from].records];
  for (let i = 0; i < pairs.length; i += 2) {
    const at = pairs[i] + state.at;
    const other = pairs[i + 1] + state.at;
    switch (state.kind) {
      case 'count':
        target[at] += source[other];
        break;
      case 'floatSum':
        target[at] = addFloats(target[at], source[other]);
        break;
      case 'sum':
        for (let limb = 0; limb < state.limbs; limb++) target[at + limb] += source[other + limb];
        carry(target, at, state.limbs);
        break;
      case 'moments':
        mergeMoments(target, at, source, other);
        break;
      case 'min':
      case 'max': {
        const sign = state.kind === 'max' ? 1 : -1;
        if (state.inHeap) mergeBytesExtreme(sign, partials, to, at, from, other);
        else if (sign * compareScalars(source[other], target[at]) > 0) target[at] = source[other];
      }
    }
  }
}

/** Chan's formula. Each state is a count, a mean and a sum of squared distances from it. */
function mergeMoments(target: Float64Array, at: number, source: Float64Array, other: number): void {
  if (source[other] === 0) return;
  const count = target[at] + source[other];
  const distance = source[other + 1] - target[at + 1];
  target[at + 2] += source[other + 2] + (distance * distance * target[at] * source[other]) / count;
  target[at + 1] += (distance * source[other]) / count;
  target[at] = count;
}

/** The winner's bytes stay in its own heap, and the record notes which that is. */
function mergeBytesExtreme(
  sign: number,
  partials: readonly PartialGroups[],
  to: number,
  at: number,
  from: number,
  other: number,
): void {
  const [{ records: target }, { records: source, heap }] = [partials[to], partials[from]];
  const [start, end] = [source[other + EXTREME.start], source[other + EXTREME.end]];
  const held = target[at + EXTREME.start];
  if (start < 0) return;
  if (
    held >= 0 &&
    sign *
      compareBytes(heap, start, end, partials[extremeHolder(partials, to, at)].heap, held, target[at + EXTREME.end]) <=
      0
  )
    return;
  target[at + EXTREME.start] = start;
  target[at + EXTREME.end] = end;
  target[at + EXTREME.table] = from;
}
