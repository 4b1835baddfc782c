import { bytesOf, copyBytes } from '../../core/bytes.js';
import type { ArrayType, NumberArray } from '../../core/vectors/vector.js';
import type { Allocate } from '../../core/vectors/vector-ops.js';
import type { Machine } from '../../core/wasm/machine.js';
import { ROWS_PER_SLOW_PICK, ROWS_PER_SUMMED_PICK } from '../costs.js';
import type { BlockSource } from '../pool/block-source.js';
import {
  DOUBLE_DECODERS,
  divide,
  INT_DECODERS,
  joinHalves,
  locateRuns,
  type NumberKind,
  narrowInts,
  UNPACK_NARROW,
} from './decode-kernels.js';
import { areTinyDeltas, findAnchors, pickSums } from './delta-kernels.js';
import { fitsLanes } from './lanes.js';
import {
  ANCHOR_ROWS,
  type DeltaLayout,
  type NumberLayout,
  type PackedLayout,
  type RunsLayout,
  type SplitLayout,
} from './layout.js';

// Results go to an address in the machine's memory. Working arrays go on its scratch stack, which callers set back.

/** `count` row numbers at an address, each `origin` more than the place of its value. */
export interface Picks {
  readonly rows: number;
  readonly count: number;
  readonly origin: number;
}

/**
 * A new array of `count` values, which `write` puts at an address: as their kind, unless it `writesNarrow`. Arrays in
 * the machine's memory need no copy.
 */
export function makeArray<A extends NumberArray>(
  machine: Machine,
  type: ArrayType<A>,
  count: number,
  allocate: Allocate,
  write: (kind: NumberKind, address: number) => void,
  writesNarrow = false,
): A {
  const array = allocate(type, count);
  const bytes = type.BYTES_PER_ELEMENT;
  const kind = bytes === DOUBLE_DECODERS.bytes ? DOUBLE_DECODERS : INT_DECODERS;
  const { scratch } = machine;
  const { used } = scratch;
  try {
    const isInPlace = array.buffer === machine.buffer;
    const isTooWide = bytes < kind.bytes && !writesNarrow;
    const address = isInPlace && !isTooWide ? array.byteOffset : scratch.push(count * kind.bytes);
    write(kind, address);
    if (isTooWide) machine.use(narrowInts)(address, bytes, count, isInPlace ? array.byteOffset : address);
    if (!isInPlace) copyBytes(machine.bytes, address, address + count * bytes, bytesOf(array), 0);
    return array;
  } finally {
    scratch.used = used;
  }
}

/** All `count` values, in an array of a type that can hold them. Runs cannot be decoded in part. */
export function decodeNumbers<A extends NumberArray>(
  file: BlockSource,
  layout: NumberLayout,
  count: number,
  type: ArrayType<A>,
  allocate: Allocate,
): A {
  const { machine } = file;
  const bytes = type.BYTES_PER_ELEMENT;
  if (bytes >= INT_DECODERS.bytes || layout.kind !== 'packed' || layout.width === 0 || layout.width > 16) {
    return makeArray(machine, type, count, allocate, (kind, out) => decodeInto(file, layout, count, kind, out));
  }
  const { word, width, base, step } = layout;
  const write = (_: NumberKind, out: number): void => {
    const fields = file.locate(4 * word, packedBytes(count, width));
    machine.use(UNPACK_NARROW[fitsLanes(width, 16) ? 16 : 32])(fields, width, base, step, bytes, count, out);
  };
  return makeArray(machine, type, count, allocate, write, true);
}

/** As `decodeInto`, to an address that it chooses. */
export function decoded(file: BlockSource, layout: NumberLayout, count: number, kind: NumberKind): number {
  const out = file.machine.scratch.push(count * kind.bytes);
  decodeInto(file, layout, count, kind, out);
  return out;
}

function decodeInto(file: BlockSource, layout: NumberLayout, count: number, kind: NumberKind, out: number): void {
  const machine = file.select();
  switch (layout.kind) {
    case 'packed':
      unpack(file, layout, count, kind, out);
      break;
    case 'delta':
      sumDeltas(file, layout, count, kind, out);
      break;
    case 'runs': {
      const values = decoded(file, layout.values, layout.count, kind);
      machine.use(kind.expandRuns)(values, decoded(file, layout.ends, layout.count, INT_DECODERS), layout.count, out);
      break;
    }
    case 'dictionary': {
      const values = decoded(file, layout.values, layout.count, kind);
      machine.use(kind.lookUp)(values, decoded(file, layout.codes, count, INT_DECODERS), count, 0, out);
      break;
    }
    case 'scaled':
      decodeInto(file, layout.integers, count, kind, out);
      if (layout.divisor !== 1) machine.use(divide)(layout.divisor, count, out);
      break;
    default:
      join(machine, layout, count, out, (half) => decoded(file, half, count, INT_DECODERS));
  }
}

function sumDeltas(
  file: BlockSource,
  { anchors, deltas }: DeltaLayout,
  count: number,
  kind: NumberKind,
  out: number,
): void {
  const { machine } = file;
  const first = decoded(file, anchors, Math.ceil(count / ANCHOR_ROWS), kind);
  unpack(file, deltas, count, kind, out);
  machine.bytes.copyWithin(out, first, first + kind.bytes);
  machine.use(kind.accumulate)(count, out);
}

/** Only doubles can hold values that needed splitting. */
function join(
  machine: Machine,
  layout: SplitLayout,
  count: number,
  out: number,
  read: (half: NumberLayout) => number,
): void {
  machine.use(joinHalves)(read(layout.high), read(layout.low), Number(layout.kind === 'bits'), count, out);
}

export function packedBytes(count: number, width: number): number {
  return Math.ceil((count * width) / 8);
}

function unpack(file: BlockSource, layout: PackedLayout, count: number, kind: NumberKind, out: number): void {
  const { machine } = file;
  const { word, width, base, step } = layout;
  if (width === 0) {
    repeat(machine, base, count, kind, out);
    return;
  }
  const fields = file.locate(4 * word, packedBytes(count, width));
  machine.use(fitsLanes(width, 32) ? kind.unpack : kind.unpackSingly)(fields, width, base, step, count, out);
}

function repeat(machine: Machine, value: number, count: number, kind: NumberKind, out: number): void {
  (kind === INT_DECODERS ? machine.words : machine.doubles).fill(value, out / kind.bytes, out / kind.bytes + count);
}

/**
 * Reads some of a layout's `length` values, and only the blocks that they depend on. Unless it `waits`, it may instead
 * add blocks to the pool's wanted list, and then returns false.
 */
export function pickInto(
  file: BlockSource,
  layout: NumberLayout,
  length: number,
  picks: Picks,
  kind: NumberKind,
  out: number,
  waits = true,
): boolean {
  const machine = file.select();
  const { rows, count, origin } = picks;
  if (layout.kind === 'packed') {
    const { word, width, base, step } = layout;
    if (width > 0) return !machine.use(kind.gather)(4 * word, width, base, step, rows, count, origin, +waits, out);
    repeat(machine, base, count, kind, out);
    return true;
  }
  const { used } = machine.scratch;
  const picked = (part: NumberLayout): number => {
    const address = machine.scratch.push(count * INT_DECODERS.bytes);
    pickInto(file, part, length, picks, INT_DECODERS, address);
    return address;
  };
  const pickAt = (values: NumberLayout, size: number, places: number): boolean =>
    pickInto(file, values, size, { rows: places, count, origin: 0 }, kind, out);
  if (
    layout.kind === 'delta' &&
    kind === INT_DECODERS &&
    areTinyDeltas(layout.deltas) &&
    count * ROWS_PER_SUMMED_PICK > length
  ) {
    const { word, width, base, step } = layout.deltas;
    const anchors = decoded(file, layout.anchors, Math.ceil(length / ANCHOR_ROWS), kind);
    const fields = file.locate(4 * word, packedBytes(length, width));
    machine.use(pickSums)(fields, width, base, step, anchors, rows, count, origin, out);
  } else if ((layout.kind === 'delta' || layout.kind === 'runs') && count * ROWS_PER_SLOW_PICK > length) {
    machine.use(kind.lookUp)(decoded(file, layout, length, kind), rows, count, origin, out);
  } else if (layout.kind === 'delta') {
    const anchors = machine.scratch.push(count * INT_DECODERS.bytes);
    const { word, width, base, step } = layout.deltas;
    machine.use(findAnchors)(rows, count, origin, anchors);
    pickAt(layout.anchors, Math.ceil(length / ANCHOR_ROWS), anchors);
    machine.use(kind.addDeltas)(4 * word, width, base, step, rows, count, origin, out);
  } else if (layout.kind === 'runs') pickAt(layout.values, layout.count, runsOf(file, layout, picks));
  else if (layout.kind === 'dictionary') pickAt(layout.values, layout.count, picked(layout.codes));
  else if (layout.kind === 'scaled') {
    if (!pickInto(file, layout.integers, length, picks, kind, out, waits)) return false;
    if (layout.divisor !== 1) machine.use(divide)(layout.divisor, count, out);
  } else join(machine, layout, count, out, picked);
  machine.scratch.used = used;
  return true;
}

function runsOf(file: BlockSource, { ends, count: runs }: RunsLayout, { rows, count, origin }: Picks): number {
  const { machine } = file;
  const out = machine.scratch.push(count * INT_DECODERS.bytes);
  const fields = file.locate(4 * ends.word, packedBytes(runs, ends.width));
  machine.use(locateRuns)(fields, ends.width, runs, rows, count, origin, out);
  return out;
}
