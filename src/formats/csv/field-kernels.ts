// Each of these kernels reads one field of many records, in its plainest spellings, and flags the rest as unread.
import { daysFromCivil, daysInMonth } from '../../core/values/calendar.js';
import { MICROS_PER_DAY } from '../../core/values/values.js';
import { eachByte, writeCopy } from '../../core/wasm/byte-kernels.js';
import { Kernel, threadField } from '../../core/wasm/kernel.js';
import type { Machine } from '../../core/wasm/machine.js';
import { BYTES, FLOATS, INTS } from '../../core/wasm/number-kernels.js';
import { i8x16 } from '../../core/wasm/simd.js';
import {
  block,
  fillMemory,
  forRange,
  hoist,
  local,
  loop,
  repeatWhile,
  store,
  when,
} from '../../core/wasm/statements.js';
import { constant, type F64, type I32, type I64, int64, load } from '../../core/wasm/values.js';
import { CAPITAL_T, CAPITAL_Z, LOWER_CASE, POINT, SPACE, TAB } from '../ascii.js';
import { floatPower, preparePowers, wholePower } from '../powers-of-ten.js';
import { nonDigits, readNumeral, scanDigits, scanDouble, type TextCursor } from '../records/scan-numbers.js';
import { QUOTING, Quoting } from './index-records.js';

export const MAX_RUN_ROWS = 2048;

/** Where a kernel leaves its rows, as a `ColumnBuffer` holds them. For text, the cells are where each value ends. */
export const CELLS = threadField(8 * MAX_RUN_ROWS);
export const NULLS = threadField(MAX_RUN_ROWS);
export const LONGS = threadField(8 * MAX_RUN_ROWS);

/** What a kernel returns, as bits. */
export const Found = { nulls: 1, longs: 2, unread: 4 } as const;

/** A kernel's settings lie in memory, as 64-bit integers in this order. */
export const SETTINGS = [
  'quote',
  /** Whether an empty field is NULL, and may be. */
  'takesNull',
  /** Whether to drop one space at the start, all blanks there, and all blanks at the end. */
  'spaced',
  'trimsStart',
  'trimsEnd',
  /** As in `ScanTarget`. For text, the limit is of bytes. */
  'mark',
  'lossless',
  'isReal',
  'scale',
  'limit',
  'takesLongs',
  'takesUtc',
] as const;

type Setting = (typeof SETTINGS)[number];

/** One field, without its quotes. */
interface Field extends TextCursor {
  readonly end: I32;
  readonly row: I32;
  readonly isQuoted: I32;
  setting(name: Setting): I32;
  readonly limit: I64;
  note(found: number): void;
}

/** For text: the address of offset 0, and the offset at which the next value goes. */
interface TextOutput {
  readonly base: I32;
  readonly size: TextCursor['at'];
}

/** Gives the cell, unless it is text. */
type ReadField = (field: Field, output: TextOutput) => F64 | undefined;

/** For fields that are taken as they stand, and for those whose padding is dropped. */
export type FieldKernels = Readonly<Record<'exact' | 'padded', Kernel>>;

function fieldKernel(name: string, read: ReadField): FieldKernels {
  return { exact: writeFieldKernel(name, read, false), padded: writeFieldKernel(name, read, true) };
}

/**
 * `starts` and `flags` are the field's places in the first record's entry and flags. Each record has `stride` of both,
 * and its flag at `summary` from the field's says that some field is unread.
 */
function writeFieldKernel(name: string, read: ReadField, padded: boolean): Kernel {
  const isText = name === 'Text';
  return new Kernel(
    `read${name}Fields`,
    ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
    'i32',
    (count, text, starts, flags, summary, stride, settings, base, size) => {
      const stated = (key: Setting): I64 => load.i64(settings, 8 * SETTINGS.indexOf(key));
      const setting = (key: Setting): I32 => hoist(stated(key).toI32());
      const hasQuotes = local(load.i32(QUOTING.address));
      const found = local(0);
      const note = (bit: number): void => found.set(found.or(bit));
      const setCell = (row: I32, value?: F64): void =>
        isText ? INTS.set(CELLS.address, row, size) : FLOATS.set(CELLS.address, row, value ?? 0);
      fillMemory(NULLS.address, 0, count);
      forRange(0, count, 1, (row) => {
        block((done) => {
          const bounds = local(load.i64(starts));
          const [at, end] = [local(text.add(bounds.toI32())), local(text.add(bounds.shr(32).toI32()).sub(1))];
          if (padded) dropPadding(at, end, setting);
          block((giveUp) => {
            // A value goes after the one before, so text is left unread from its first such row on.
            if (isText) giveUp(found.and(Found.unread));
            when(at.eq(end), () => {
              giveUp(setting('takesNull').eq(0));
              BYTES.set(NULLS.address, row, 1);
              setCell(row);
              note(Found.nulls);
              done();
            });
            const isQuoted = local(0);
            when(hasQuotes, () => {
              isQuoted.set(load.u8(at).eq(setting('quote')));
              at.set(at.add(isQuoted));
              end.set(end.sub(isQuoted));
            });
            const field = { at, end, row, isQuoted, giveUp, setting, limit: hoist(stated('limit')), note };
            setCell(row, read(field, { base, size }));
            done(at.eq(end));
          });
          if (isText) setCell(row);
          const flag = local(flags.add(row.mul(stride)));
          store.u8(flag, 1);
          store.u8(flag.add(summary), 1);
          note(Found.unread);
        });
        starts.set(starts.add(stride.shl(2)));
      });
      return found;
    },
  );
}

function dropPadding(at: TextCursor['at'], end: TextCursor['at'], setting: Field['setting']): void {
  const isBlank = (address: I32): I32 => at.lt(end).and(load.u8(address).eq(SPACE).or(load.u8(address).eq(TAB)));
  at.set(at.add(setting('spaced').and(at.lt(end)).and(load.u8(at).eq(SPACE))));
  repeatWhile(setting('trimsStart').and(isBlank(at)), () => at.set(at.add(1)));
  repeatWhile(setting('trimsEnd').and(isBlank(end.sub(1))), () => end.set(end.sub(1)));
}

export const readTextFields = fieldKernel('Text', (field, { base, size }) => {
  const { at, end, giveUp, limit } = field;
  const length = local(end.sub(at));
  giveUp(length.gt(limit.toI32()));
  when(
    hoist(load.i32(QUOTING.address).and(Quoting.pairs).ne(0)).and(field.isQuoted),
    () => copyUnpaired(field, { base, size }),
    () => writeCopy({ address: at, length }, local(base.add(size))),
  );
  size.set(size.add(end.sub(at)));
  at.set(end);
  return undefined;
});

/** Copies text with one quote for each pair. It moves `at` and `size` only as far as the last piece. */
function copyUnpaired({ at, end, setting }: Field, { base, size }: TextOutput): void {
  loop((leaveIf) => {
    const bytes = local(load.v128(at));
    store.v128(base.add(size), bytes);
    const quotes = i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(setting('quote'))));
    const plain = local(quotes.or(1 << 16).ctz());
    leaveIf(end.sub(at).le(plain));
    const isPair = local(plain.lt(16));
    size.set(size.add(plain).add(isPair));
    at.set(at.add(plain).add(isPair.shl(1)));
  });
}

function withSign(magnitude: I64, isNegative: I32): I64 {
  return magnitude.xor(isNegative.toI64().mul(-1)).add(isNegative.toI64());
}

export const readIntegerFields = fieldKernel('Integer', (field) => {
  const { giveUp, setting, limit, row } = field;
  const { isNegative, digits } = readNumeral(field, field.end, undefined, setting('lossless'));
  const value = local(withSign(digits, isNegative));
  const cell = local(value.toF64());
  when(digits.gt(limit), () => {
    giveUp(setting('takesLongs').eq(0).or(digits.ltS(0)));
    store.i64(LONGS.address.add(row.shl(3)), value);
    cell.set(Number.NaN);
    field.note(Found.longs);
  });
  return cell;
});

/** With no more decimals than the column has. Its scale must have a `floatPower`. */
export const readDecimalFields = fieldKernel('Decimal', (field) => {
  const { end, giveUp, setting, limit } = field;
  const { isNegative, digits, decimals } = readNumeral(field, end, setting('mark'), setting('lossless'));
  const zeros = local(setting('scale').sub(decimals));
  giveUp(zeros.ltS(0));
  giveUp(digits.gt(limit));
  const unscaled = local(withSign(digits, isNegative).toF64().mul(floatPower(zeros)));
  // Rounding starts only above the limit, and never brings a value back under it.
  giveUp(unscaled.abs().gt(limit.toF64()));
  return unscaled;
});

export const readFloatFields = fieldKernel('Float', (field) =>
  scanDouble(field, {
    mark: field.setting('mark'),
    lossless: field.setting('lossless'),
    isReal: field.setting('isReal'),
  }),
);

/** Text as a little-endian word. */
function wordOf(text: string): I64 {
  return int64(Buffer.from(text.padEnd(8, '\0'), 'latin1').readBigUInt64LE());
}

/** 'true' or 'false', in any case. */
export const readBooleanFields = fieldKernel('Boolean', ({ at, giveUp }) => {
  const word = local(load.i64(at).or(eachByte(LOWER_CASE)));
  const spells = (text: string): I32 => word.and(256 ** text.length - 1).eq(wordOf(text));
  const isTrue = local(spells('true'));
  giveUp(isTrue.or(spells('false')).eq(0));
  at.set(at.add(5).sub(isTrue));
  return isTrue.toF64();
});

/** Takes a word of digits that are XORed with '0', and gives the number that the two at a place spell. */
function pairsOf({ giveUp }: TextCursor, digits: I64): (place: number) => I32 {
  giveUp(nonDigits(digits).ne(0));
  const pairs = local(digits.mul(10).add(digits.shr(8)));
  return (place) =>
    local(
      pairs
        .shr(8 * place)
        .toI32()
        .and(0xff),
    );
}

/** Gives the eight bytes at an address XORed with `pattern`, whose characters but 0 they must match. */
function scanPattern({ giveUp }: TextCursor, address: I32, pattern: string): I64 {
  const word = local(load.i64(address).xor(wordOf(pattern)));
  giveUp(word.and(wordOf(pattern.replace(/[^0]/g, '\xff').replace(/0/g, '\0'))).ne(0));
  return word;
}

const FIRST_YEAR = 1800;
const MONTHS = 400 * 12;
const MONTH_STARTS = threadField(4 * (MONTHS + 1));

/** The tables that these kernels read. A thread needs its instance before it runs one. */
export class FieldTables {
  constructor(machine: Machine) {
    preparePowers(machine);
    const starts = new Int32Array(machine.buffer, machine.base + MONTH_STARTS.offset, MONTHS + 1);
    const first = daysFromCivil(FIRST_YEAR, 1, 1);
    for (let month = 0, days = first; month <= MONTHS; month++) {
      starts[month] = days;
      days += daysInMonth(FIRST_YEAR + Math.floor(month / 12), (month % 12) + 1);
    }
  }
}

/** 2024-03-14, as days. */
function scanDays(cursor: TextCursor): I32 {
  const { at, giveUp } = cursor;
  const word = scanPattern(cursor, at, '0000-00-');
  const day = local(load.u16(at, 8).xor(0x3030).toI64());
  const pair = pairsOf(cursor, local(word.and(0xffff_ffff).or(word.shr(40).shl(32)).or(day.shl(48))));
  const inYear = local(pair(4).sub(1));
  const month = local(pair(0).mul(100).add(pair(2)).sub(FIRST_YEAR).mul(12).add(inYear));
  giveUp(inYear.ge(12));
  giveUp(month.ge(MONTHS));
  const starts = local(load.i64(MONTH_STARTS.address.add(month.shl(2))));
  const inMonth = local(pair(6).sub(1));
  giveUp(inMonth.ge(starts.shr(32).sub(starts).toI32()));
  at.set(at.add(10));
  return local(starts.toI32().add(inMonth));
}

export const readDateFields = fieldKernel('Date', (field) => scanDays(field).toI64S().toF64());

const MICRO_PLACES = 6;

/** A date, then 08:30:00 with up to six decimals. */
export const readTimestampFields = fieldKernel('Timestamp', (field) => {
  const { at, giveUp, setting, limit } = field;
  const days = scanDays(field);
  giveUp(load.u8(at).ne(SPACE).and(load.u8(at).ne(CAPITAL_T)));
  const [hour, minute, second] = [0, 3, 6].map(pairsOf(field, scanPattern(field, at.add(1), '00:00:00')));
  giveUp(hour.gt(23).or(minute.gt(59)).or(second.gt(59)));
  at.set(at.add(9));
  const seconds = hour.mul(60).add(minute).mul(60).add(second);
  const micros = local(days.toI64S().mul(MICROS_PER_DAY).add(seconds.toI64().mul(1e6)));
  when(load.u8(at).eq(POINT), () => {
    at.set(at.add(1));
    const fraction = local(constant('i64', 0));
    const decimals = scanDigits(field, fraction);
    giveUp(decimals.sub(1).ge(MICRO_PLACES));
    micros.set(micros.add(fraction.mul(wholePower(constant('i32', MICRO_PLACES).sub(decimals)))));
  });
  at.set(at.add(setting('takesUtc').and(load.u8(at).eq(CAPITAL_Z))));
  giveUp(micros.add(limit).gt(limit.shl(1)));
  return micros.toF64();
});

/** For a field that only the general rules can read. */
export const flagFields = fieldKernel('Other', ({ giveUp }) => void giveUp(constant('i32', 1)));
