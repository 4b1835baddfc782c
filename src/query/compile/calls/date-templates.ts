// Timestamps written by a template. One that shows only the day is tabulated instead, which also gives a dictionary.
import { DAYS_PER_400_YEARS, EPOCH_SHIFT } from '../../../core/values/calendar.js';
import { TEXT } from '../../../core/values/types.js';
import { MICROS_PER_DAY, MICROS_PER_SECOND } from '../../../core/values/values.js';
import { vectorOf } from '../../../core/vectors/vector-builder.js';
import { local, repeatWhile, store, type Variable, when } from '../../../core/wasm/statements.js';
import { constant, type I32, type I64, select } from '../../../core/wasm/values.js';
import { constantText } from '../../expr/json-paths.js';
import { C, knownPieces, type Language, MYSQL, POSTGRES } from '../../functions/templates/languages.js';
import {
  isDailyPiece,
  type NumberPiece,
  type OffsetPiece,
  type PartName,
  type TemplatePiece,
} from '../../functions/templates/pieces.js';
import { floorDivide } from '../expressions/write-arithmetic.js';
import { layoutOfType } from '../layout.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { asInteger, type ByteSpan, orIfNull } from '../loops/operand.js';
import { type CallInliner, type Inliners, textResult } from './inlined.js';
import { append, buildText } from './new-text.js';

/** Each piece has code of its own, and a frame's results are all held at once. */
const MAX_PIECES = 32;
const MAX_TEMPLATE_LENGTH = 128;
const ZERO = 0x30;
const THURSDAY = 4;

/** A timestamp taken apart. `days` count from 1 March of the year 0. */
type Moment = Readonly<Record<'days' | 'year' | 'month' | 'day' | 'seconds' | 'micros', I32>>;

/** By the arithmetic of `civilFromDays`. */
function writeMoment(timestamp: I64): Moment {
  const epochDays = floorDivide(timestamp, MICROS_PER_DAY);
  const time = local(timestamp.sub(epochDays.mul(MICROS_PER_DAY)));
  const seconds = local(time.div(MICROS_PER_SECOND));
  const days = local(epochDays.toI32().add(EPOCH_SHIFT));
  const quarterDays = local(days.mul(4).add(3));
  const inCentury = local(quarterDays.rem(DAYS_PER_400_YEARS).or(3));
  const dayOfYear = local(inCentury.rem(1461).shr(2));
  const marchMonth = local(dayOfYear.mul(5).add(2).div(153));
  const isNextYear = local(marchMonth.ge(10));
  return {
    days,
    year: local(quarterDays.div(DAYS_PER_400_YEARS).mul(100).add(inCentury.div(1461)).add(isNextYear)),
    month: local(marchMonth.add(3).sub(isNextYear.mul(12))),
    day: local(dayOfYear.sub(marchMonth.mul(153).add(2).div(5)).add(1)),
    seconds: local(seconds.toI32()),
    micros: local(time.sub(seconds.mul(MICROS_PER_SECOND)).toI32()),
  };
}

/** The parts that go with a time of day. Weeks and the like are left to TypeScript. */
const PARTS: Partial<Record<PartName, (moment: Moment) => I32>> = {
  year: ({ year }) => year,
  shortYear: ({ year }) => year.rem(100),
  month: ({ month }) => month,
  day: ({ day }) => day,
  weekdayFrom1: ({ days }) =>
    days
      .add(THURSDAY + 7 - (EPOCH_SHIFT % 7))
      .rem(7)
      .add(1),
  hour: ({ seconds }) => seconds.div(3600),
  hour12: ({ seconds }) => seconds.div(3600).add(11).rem(12).add(1),
  half: ({ seconds }) => seconds.ge(12 * 3600).add(1),
  minute: ({ seconds }) => seconds.div(60).rem(60),
  second: ({ seconds }) => seconds.rem(60),
  millisecond: ({ micros }) => micros.div(1000),
  microsecond: ({ micros }) => micros,
};

type LoopPiece = Exclude<TemplatePiece, OffsetPiece>;

function suitsLoop(piece: TemplatePiece): piece is LoopPiece {
  return piece.kind === 'text' || (piece.kind !== 'offset' && piece.part in PARTS);
}

function mostBytesOf(piece: LoopPiece): number {
  if (piece.kind === 'number') return piece.digits;
  return Math.max(...(piece.kind === 'text' ? [piece.text] : piece.names).map((text) => Buffer.byteLength(text)));
}

/** No part has more digits than its piece is padded to. */
function appendNumber(value: I32, { digits, fill }: NumberPiece, to: Variable<I32>): void {
  for (let unit = 10 ** (digits - 1); unit >= 1; unit /= 10) {
    const digit = value.div(unit).rem(10).add(ZERO);
    const isShown = unit === 1 || fill === '0' ? undefined : local(value.ge(unit));
    store.u8(to, isShown && fill ? select(isShown, digit, fill.charCodeAt(0)) : digit);
    to.set(to.add(isShown && !fill ? isShown : 1));
  }
}

function appendPiece(writer: LoopWriter, piece: LoopPiece, moment: Moment, to: Variable<I32>): void {
  if (piece.kind === 'text') {
    const bytes = Buffer.from(piece.text);
    append({ address: writer.array(bytes), length: writer.i32(bytes.length) }, to);
    return;
  }
  const value = local((PARTS[piece.part] as (moment: Moment) => I32)(moment));
  if (piece.kind === 'number') appendNumber(value, piece, to);
  else {
    const name = writer.element(vectorOf(piece.names, TEXT), local(value.sub(1)), layoutOfType(TEXT, false));
    append(writer.spanOf(name), to);
  }
}

function spellPieces(writer: LoopWriter, pieces: readonly LoopPiece[], moment: Moment): ByteSpan {
  const size = pieces.reduce((sum, piece) => sum + mostBytesOf(piece), 0);
  return buildText(writer, writer.i64(size), (to) => {
    for (const piece of pieces) appendPiece(writer, piece, moment, to);
  });
}

const FULL_TIMESTAMP = '%Y-%m-%d %H:%M:%S.%f';
const FRACTION_BYTES = '.000000'.length;

/** As `formatValue` does: a fraction of a second loses its last zeros. */
export function spellTimestamp(writer: LoopWriter, timestamp: I64): ByteSpan {
  const moment = writeMoment(timestamp);
  const { address, length } = spellPieces(writer, C.pieces(FULL_TIMESTAMP) as LoopPiece[], moment);
  const [fraction, zeros] = [local(moment.micros), local(constant('i32', 0))];
  when(fraction.eq(0), () => zeros.set(FRACTION_BYTES));
  repeatWhile(fraction.ne(0).and(fraction.rem(10).eq(0)), () => {
    fraction.set(fraction.div(10));
    zeros.set(zeros.add(1));
  });
  return { address, length: local(length.sub(zeros)) };
}

function templateWriter(language: Language): CallInliner {
  return ({ args }) => {
    const template = args[0].type.kind === 'timestamp' ? constantText(args[1]) : undefined;
    const pieces = template && template.length <= MAX_TEMPLATE_LENGTH ? knownPieces(language, template) : undefined;
    if (!pieces || pieces.length > MAX_PIECES || pieces.every(isDailyPiece) || !pieces.every(suitsLoop))
      return undefined;
    return {
      write: (writer, [timestamp], isNull) =>
        textResult(isNull, spellPieces(writer, pieces, writeMoment(local(orIfNull(isNull, 0, asInteger(timestamp)))))),
    };
  };
}

export const TEMPLATE_INLINERS: Inliners = {
  to_char: templateWriter(POSTGRES),
  strftime: templateWriter(C),
  date_format: templateWriter(MYSQL),
};
