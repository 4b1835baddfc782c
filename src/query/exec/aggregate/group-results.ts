import { perArrayKind } from '../../../core/array-kernels.js';
import { copyViewed, dataViewOf } from '../../../core/bytes.js';
import { outOfRange, rangeCheck } from '../../../core/cast.js';
import { divideToDouble } from '../../../core/rounding.js';
import { DOUBLE, isFloat, scaleOf } from '../../../core/types.js';
import { multiplyExact, powerOfTen } from '../../../core/values.js';
import { arrayTypeFor, type BytesVector, type NumberArray, type Vector } from '../../../core/vector.js';
import { VectorBuilder } from '../../../core/vector-builder.js';
import { type Allocate, allocateBytes, concatVectors, gatherNumbers } from '../../../core/vector-ops.js';
import { WIDE_INT64_BYTES, writeWidePair } from '../../../core/wide-words.js';
import { heldBounds, type Layout, layoutOfVector, vectorOfNumbers } from '../../compile/layout.js';
import { keysOfSlots } from '../key-slots.js';
import { type Relation, relationOf } from '../relation.js';
import type { KeyField, ResultFormat } from './group-format.js';
import { EXTREME, type PartialGroups } from './group-table.js';
import { readLimbs } from './limbs.js';

/** The table whose heap holds the bytes of the least or greatest value at field `at` of a table's records. */
export function extremeHolder(partials: readonly PartialGroups[], table: number, at: number): number {
  const holder = partials[table].records[at + EXTREME.table];
  return holder < 0 ? table : holder;
}

/** The keys and the results of some of one table's groups. */
export function groupResults(
  partials: readonly PartialGroups[],
  table: number,
  groups: Int32Array,
  allocate: Allocate,
): Relation {
  const reader = new GroupReader(partials, table, groups, allocate);
  const { format, hashes } = partials[table];
  const { keyLayouts, results } = format;
  const keys = format.directSlots
    ? keysOfSlots(gatherNumbers(hashes, groups, groups.length, allocate), keyLayouts, allocate)
    : format.keys.map((key) => reader.key(key));
  const values = results.map((result) => reader.result(result));
  const layouts = [...keyLayouts, ...values.map((vector, i) => layoutOfVector(vector, results[i].type))];
  return relationOf([{ length: groups.length, columns: [...keys, ...values] }], layouts);
}

const copyField = perArrayKind(
  (out: NumberArray, records: Float64Array, groups: Int32Array, stride: number, at: number): void => {
    for (let i = 0; i < groups.length; i++) out[i] = records[groups[i] * stride + at];
  },
);

class GroupReader {
  private readonly partials: readonly PartialGroups[];
  private readonly table: number;
  private readonly records: Float64Array;
  private readonly stride: number;
  private readonly groups: Int32Array;
  private readonly allocate: Allocate;

  constructor(partials: readonly PartialGroups[], table: number, groups: Int32Array, allocate: Allocate) {
    this.partials = partials;
    this.table = table;
    this.records = partials[table].records;
    this.stride = partials[table].format.stride;
    this.groups = groups;
    this.allocate = allocate;
  }

  key({ at, nullAt, form, layout }: KeyField): Vector {
    const nulls = nullAt < 0 ? null : this.nullsWhere(nullAt, 1);
    if (form === 'number') return this.numbers(at, nulls, layout);
    return form === 'words' ? this.wideIntegers(at, nulls) : this.bytes(at, nulls, () => this.table);
  }

  result(result: ResultFormat): Vector {
    const { state, count, name, type } = result;
    const argument = result.argument as Layout;
    const { records } = this;
    const nulls = count && this.nullsWhere(count.at, 0);
    const divisor = (record: number): number => (name === 'avg' && count ? records[record + count.at] : 1);
    switch (state.kind) {
      case 'count':
        return this.numbers(state.at, null);
      case 'min':
      case 'max':
        return state.inHeap
          ? this.bytes(state.at, nulls, (at) => extremeHolder(this.partials, this.table, at))
          : this.numbers(state.at, nulls, argument);
      case 'floatSum':
        return this.computed(nulls, (record) => {
          const value = records[record + state.at] / divisor(record);
          if (type.kind !== 'real') return value;
          if (Number.isFinite(value) && !Number.isFinite(Math.fround(value))) throw outOfRange(type);
          return Math.fround(value);
        });
      case 'sum': {
        if (!isFloat(type))
          return state.limbs === 1 ? this.numbers(state.at, nulls) : this.exactSums(result, state.limbs, nulls);
        const unit = powerOfTen(scaleOf(argument.type));
        return this.computed(nulls, (record) =>
          divideToDouble(readLimbs(records, record + state.at, state.limbs), multiplyExact(unit, divisor(record))),
        );
      }
      case 'moments':
        return this.spread(result);
    }
  }

  private spread({ name, state: { at } }: ResultFormat): Vector {
    const { records } = this;
    const lost = name.endsWith('_samp') ? 1 : 0;
    return this.computed(this.nullsWhere(at, 0, lost), (record) => {
      const variance = records[record + at + 2] / (records[record + at] - lost);
      // An infinite input gives NaN, so this comes only of overflow.
      if (variance === Infinity) throw outOfRange(DOUBLE);
      return name.startsWith('stddev') ? Math.sqrt(variance) : variance;
    });
  }

  private exactSums({ type, state }: ResultFormat, limbs: number, nulls: Uint8Array | null): Vector {
    const { records, groups, stride } = this;
    const builder = new VectorBuilder(type, groups.length);
    const check = rangeCheck(type);
    for (const group of groups) builder.push(check(readLimbs(records, group * stride + state.at, limbs)));
    return { ...concatVectors([builder.finish()], type, this.allocate), nulls };
  }

  /** NULL for each group whose field is one of two values. */
  private nullsWhere(at: number, value: number, otherValue = value): Uint8Array | null {
    const { records, groups, stride } = this;
    let nulls: Uint8Array | null = null;
    for (let i = 0; i < groups.length; i++) {
      const held = records[groups[i] * stride + at];
      if (held !== value && held !== otherValue) continue;
      nulls ??= this.allocate(Uint8Array, groups.length).fill(0);
      nulls[i] = 1;
    }
    return nulls;
  }

  private numbers(at: number, nulls: Uint8Array | null, layout?: Layout): Vector {
    const { length } = this.groups;
    const held = layout && heldBounds(layout);
    const values = this.allocate(held ? arrayTypeFor(held.min, held.max) : Float64Array, length);
    copyField(values)(values, this.records, this.groups, this.stride, at);
    if (nulls) for (let i = 0; i < length; i++) if (nulls[i]) values[i] = 0;
    return vectorOfNumbers(values, nulls, layout);
  }

  private computed(nulls: Uint8Array | null, compute: (record: number) => number): Vector {
    const { groups, stride } = this;
    const values = this.allocate(Float64Array, groups.length);
    for (let i = 0; i < groups.length; i++) values[i] = nulls?.[i] ? 0 : compute(groups[i] * stride);
    return { kind: 'number', length: groups.length, nulls, values };
  }

  private wideIntegers(at: number, nulls: Uint8Array | null): BytesVector {
    const { records, groups, stride } = this;
    const { length } = groups;
    const offsets = this.allocate(Int32Array, length + 1);
    const bytes = allocateBytes(length * WIDE_INT64_BYTES, this.allocate);
    const view = dataViewOf(bytes);
    const pair = new Int32Array(2);
    offsets[0] = 0;
    for (let i = 0; i < length; i++) {
      pair[0] = records[groups[i] * stride + at];
      pair[1] = records[groups[i] * stride + at + 1];
      offsets[i + 1] = writeWidePair(pair, bytes, view, offsets[i]);
    }
    return { kind: 'bytes', length, nulls, offsets, bytes };
  }

  /** Fields `at` and the next are a start and an end in the heap of the table that `holderOf` gives for that place. */
  private bytes(at: number, nulls: Uint8Array | null, holderOf: (place: number) => number): BytesVector {
    const { records, groups, stride } = this;
    const { length } = groups;
    const offsets = this.allocate(Int32Array, length + 1);
    let size = 0;
    offsets[0] = 0;
    for (let i = 0; i < length; i++) {
      if (!nulls?.[i]) size += records[groups[i] * stride + at + 1] - records[groups[i] * stride + at];
      offsets[i + 1] = size;
    }
    const bytes = allocateBytes(size, this.allocate);
    const view = dataViewOf(bytes);
    const heaps = this.partials.map(({ heap }) => dataViewOf(heap));
    for (let i = 0; i < length; i++) {
      const place = groups[i] * stride + at;
      if (!nulls?.[i]) copyViewed(heaps[holderOf(place)], records[place] | 0, records[place + 1] | 0, view, offsets[i]);
    }
    return { kind: 'bytes', length, nulls, offsets, bytes };
  }
}
