// Between instants and local times. A loop looks the offset up in a table that covers its operand's bounds.
import { findChange, findTimeZone, type Offsets } from '../../../core/values/time-zones.js';
import { type Bounds, MICROS_PER_DAY, MICROS_PER_SECOND, typeBounds } from '../../../core/values/values.js';
import { local } from '../../../core/wasm/statements.js';
import { type I64, load } from '../../../core/wasm/values.js';
import { enclose } from '../layout.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { asInteger, type Flag, orIfNull } from '../loops/operand.js';
import { type Inliners, integerResult } from './inlined.js';

/** The table has an entry for each stretch of 2^37 microseconds, or 38 hours. No zone changes twice in one. */
const STRETCH_BITS = 37;
const STRETCH = 2 ** STRETCH_BITS;

/** About 280 years. */
const MAX_STRETCHES = 1 << 16;

/** An entry holds the zone's offset at the start of its stretch, and the microseconds for which that offset lasts. */
const ENTRY_BITS = 4;
const OFFSET_BYTES = 8;

/** One entry more than `count`, since the offset after a change is read from the next entry. */
function offsetTable(offsets: Offsets, first: number, count: number): Float64Array {
  const table = new Float64Array(2 * (count + 1));
  const secondsAt = (stretch: number): number => Math.floor((stretch * STRETCH) / MICROS_PER_SECOND);
  for (let i = 0; i <= count; i++) {
    const [start, end] = [secondsAt(first + i), secondsAt(first + i + 1)];
    table[2 * i] = offsets(start) * MICROS_PER_SECOND;
    table[2 * i + 1] =
      offsets(start) === offsets(end)
        ? STRETCH
        : Number(BigInt(findChange(offsets, start, end)) * BigInt(MICROS_PER_SECOND) - BigInt((first + i) * STRETCH));
  }
  return table;
}

function stretchesOf({ min, max }: Bounds<number>): { first: number; count: number } {
  const first = Math.floor(min / STRETCH);
  return { first, count: Math.floor(max / STRETCH) - first + 1 };
}

function writeOffset(writer: LoopWriter, offsets: Offsets, bounds: Bounds<number>, value: I64, isNull: Flag): I64 {
  const { first, count } = stretchesOf(bounds);
  const stretch = orIfNull(isNull, 0, value.shrS(STRETCH_BITS).sub(writer.i64(first)).toI32());
  const entry = local(writer.array(offsetTable(offsets, first, count)).add(stretch.shl(ENTRY_BITS)));
  const hasChanged = value
    .and(STRETCH - 1)
    .toF64()
    .ge(load.f64(entry, OFFSET_BYTES));
  return load.f64(entry.add(hasChanged.shl(ENTRY_BITS))).toI64();
}

export const ZONE_INLINERS: Inliners = {
  cast_in_zone({ type, args: [, name] }, [source]) {
    if (!type.kind.startsWith('timestamp') || !source.type.kind.startsWith('timestamp')) return undefined;
    const zone = name.kind === 'constant' && name.value !== null ? findTimeZone(name.value as string) : undefined;
    if (!zone || (!zone.isFixed && stretchesOf(source).count > MAX_STRETCHES)) return undefined;
    const bounds = enclose(source.min - MICROS_PER_DAY, source.max + MICROS_PER_DAY);
    const limits = typeBounds(type);
    if (bounds.min < limits.min || bounds.max > limits.max) return undefined;
    const isToLocal = type.kind === 'timestamp';
    return {
      bounds,
      write(writer, [operand], isNull) {
        const value = local(asInteger(operand));
        const offset = zone.isFixed
          ? writer.i64(zone.offsetAt(0) * MICROS_PER_SECOND)
          : writeOffset(writer, isToLocal ? zone.offsetAt : zone.offsetAtLocal, source, value, isNull);
        return integerResult(isNull, isToLocal ? value.add(offset) : value.sub(offset));
      },
    };
  },
};
