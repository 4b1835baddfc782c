// Finds the fields of many records at once, from a bit for each byte that is a delimiter, a quote or a line end.
import { Kernel, threadField } from '../../core/wasm/kernel.js';
import { i8x16, v128 } from '../../core/wasm/simd.js';
import {
  finish,
  forEachBit,
  forRange,
  local,
  loop,
  repeatWhile,
  store,
  type Variable,
  when,
} from '../../core/wasm/statements.js';
import { constant, type I32, type I64, load, type V128, without } from '../../core/wasm/values.js';
import { BACKSLASH, CR, LF, POINT, SPACE } from '../ascii.js';

/**
 * A record's entry has a word for where each field starts, then one for where a further field would, and then the count
 * of lines up to the record's end. The word after the last entry says where the next record starts.
 */
export const EXTRA_WORDS = 2;

/** As bits: whether the last records that were listed may have quotes around fields, and pairs of them within. */
export const Quoting = { fields: 1, pairs: 2 } as const;
export const QUOTING = threadField(4);

/** A bit for each makes one 64-bit word. */
const WINDOW_BYTES = 64;
/** Fields are noted this many at a time, whether or not a window has so many, which spares mispredicted branches. */
const FIELDS_AT_ONCE = 4;

/** How far past its last entry the kernel may write. */
export const SLACK_WORDS = WINDOW_BYTES + FIELDS_AT_ONCE;

/** Each bit becomes the XOR of itself and all below it. So quotes give the bytes from each opening one up to its mate. */
function runningXor(bits: I64): I64 {
  const result = local(bits);
  for (let shift = 1; shift < 64; shift *= 2) result.set(result.xor(result.shl(shift)));
  return result;
}

function word(value: number): I64 {
  return constant('i64', value);
}

/** For each class of byte, a vector of each of its members. */
interface Syntax {
  readonly delimiters: readonly V128[];
  readonly breaks: readonly V128[];
  readonly quotes: readonly V128[];
  readonly escapes: readonly V128[] | undefined;
}

/** What a window takes from the one before: all ones if it starts in quotes, and a bit for what the last byte was. */
type Carry = Readonly<Record<'inQuotes' | 'afterMark' | 'afterCloser', Variable<I64>>>;

/** A bit for each byte. The separators are the delimiters and the breaks, and with the quotes they are the marks. */
type Window = Readonly<Record<'breaks' | 'separators' | 'quoted' | 'misplaced', I64>>;

function readWindow(address: I32, syntax: Syntax, carry: Carry, quoting: Variable<I32>): Window {
  const vectors = Array.from({ length: WINDOW_BYTES / 16 }, (_, i) => local(load.v128(address, 16 * i)));
  const hitsOf = (members: readonly V128[]): V128[] =>
    vectors.map((vector) => local(union(members.map((bytes) => i8x16.eq(vector, bytes)))));
  // On ARM, gathering the bits takes far longer than finding that there are none.
  const ifAny = (members: readonly V128[], use: (bits: Variable<I64>) => void): void => {
    const hits = hitsOf(members);
    when(v128.anyTrue(union(hits)), () => use(local(bitsOf(hits))));
  };
  const breaks = local(word(0));
  ifAny(syntax.breaks, breaks.set);
  const separators = local(bitsOf(hitsOf(syntax.delimiters)).or(breaks));
  const [marks, quoted, closers] = [local(separators), local(carry.inQuotes), local(word(0))];
  const [afterClosers, misplaced] = [local(carry.afterCloser), local(word(0))];
  // A quote opens only after a mark, and closes only before one.
  ifAny(syntax.quotes, (quotes) => {
    // Any other that would open is an ordinary character, as in 5" disk, unless it comes after a blank.
    loop((leaveIf) => {
      marks.set(separators.or(quotes));
      quoted.set(carry.inQuotes.xor(runningXor(quotes)));
      misplaced.set(without(quotes.and(quoted), marks.shl(1).or(carry.afterMark)));
      leaveIf(misplaced.eq(0));
      leaveIf(load.u8(address.add(misplaced.ctz().toI32()).sub(1)).le(SPACE));
      quotes.set(quotes.xor(misplaced.and(misplaced.mul(-1))));
    });
    closers.set(without(quotes, quoted));
    afterClosers.set(afterClosers.or(closers.shl(1)));
    // Two together stand for one, unless another character is the escape.
    const pairs = quotes.and(afterClosers);
    if (syntax.escapes) misplaced.set(misplaced.or(pairs));
    quoting.set(quoting.or(Quoting.fields).or(pairs.ne(0).mul(Quoting.pairs)));
  });
  misplaced.set(misplaced.or(without(afterClosers, marks)));
  // An escape must not come before a mark, as the window's last byte may.
  if (syntax.escapes)
    ifAny(syntax.escapes, (escapes) => misplaced.set(misplaced.or(escapes.and(marks.or(1).rotl(63)))));
  carry.inQuotes.set(quoted.shrS(63));
  carry.afterMark.set(marks.shr(63));
  carry.afterCloser.set(closers.shr(63));
  return { breaks, separators, quoted, misplaced };
}

/** Writes `base` plus the place of each bit at `next`, and moves that on. */
function notePlaces(bits: I64, base: I32, next: Variable<I32>): void {
  const [rest, to] = [local(bits), local(next)];
  next.set(next.add(rest.popcnt().toI32().shl(2)));
  repeatWhile(rest.ne(0), () => {
    for (let i = 0; i < FIELDS_AT_ONCE; i++) {
      store.i32(to, base.add(rest.ctz().toI32()), 4 * i);
      rest.set(rest.and(rest.sub(1)));
    }
    to.set(to.add(4 * FIELDS_AT_ONCE));
  });
}

function isCrLf(at: I32): I32 {
  return load.u16(at).eq(CR | (LF << 8));
}

/**
 * Gives how many records it listed. It stops before any that takes the tokenizer's judgement: one that is blank or
 * unfinished, has the wrong count of fields, or has a quote or an escape that could move the end of a field.
 */
function indexKernel(hasEscapes: boolean): Kernel {
  return new Kernel(
    hasEscapes ? 'indexEscapedRecords' : 'indexRecords',
    ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
    'i32',
    (text, from, length, most, fields, entry, delimiter, quote, escapeMark, mayTrail) => {
      const splat = (byte: I32 | number): V128 => local(i8x16.splat(byte));
      const syntax: Syntax = {
        delimiters: [splat(delimiter)],
        breaks: [splat(LF), splat(CR)],
        quotes: [splat(quote)],
        escapes: hasEscapes ? [splat(escapeMark)] : undefined,
      };
      const lines = local(0);
      const quoting = local(0);
      store.i32(entry, from);
      forRange(0, most, 1, (row) => {
        const stopIf = (test: I32): void => when(test, () => finish(row));
        const [at, next] = [local(from), local(entry.add(4))];
        const lastWord = local(entry.add(fields.shl(2)));
        const carry = { inQuotes: local(word(0)), afterMark: local(word(1)), afterCloser: local(word(0)) };
        loop((leaveIf) => {
          const { breaks, separators, quoted, misplaced } = readWindow(text.add(at), syntax, carry, quoting);
          const ends = local(without(breaks, quoted));
          const own = local(ends.xor(ends.sub(1)));
          stopIf(misplaced.and(own).ne(0));
          forEachBit(breaks.and(quoted).and(own), (place) =>
            lines.set(lines.add(isCrLf(text.add(at).add(place)).eq(0))),
          );
          notePlaces(without(separators, quoted).and(own), local(at.add(1)), next);
          when(ends.ne(0), () => at.set(at.add(ends.ctz().toI32())));
          leaveIf(ends.ne(0));
          at.set(at.add(WINDOW_BYTES));
          stopIf(at.ge(length).or(next.gt(lastWord.add(4))));
        });

        // As in a .tbl file, one delimiter may follow the last field.
        const trails = mayTrail.and(load.i32(lastWord).eq(at));
        stopIf(
          at
            .add(1)
            .ge(length)
            .or(next.ne(lastWord.add(trails.add(1).shl(2)))),
        );
        stopIf(holdsNoRow(text.add(from), text.add(at), delimiter));
        from.set(at.add(1).add(isCrLf(text.add(at))));
        lines.set(lines.add(1));
        store.i32(lastWord, lines, 4);
        store.i32(QUOTING.address, quoting);
        entry.set(lastWord.add(4 * EXTRA_WORDS));
        store.i32(entry, from);
      });
      return most;
    },
  );
}

function union(vectors: readonly V128[]): V128 {
  return vectors.reduce((some, more) => v128.or(some, more));
}

/** A bit for each byte. */
function bitsOf(hits: readonly V128[]): I64 {
  const parts = hits.map((vector, i) =>
    i8x16
      .bitmask(vector)
      .toI64()
      .shl(16 * i),
  );
  return parts.reduce((all, part) => all.or(part));
}

/** Whether a record may be blank, or the end mark of PostgreSQL's COPY. */
function holdsNoRow(start: I32, end: I32, delimiter: I32): I32 {
  const at = local(start);
  loop((leaveIf) => {
    const byte = local(load.u8(at));
    leaveIf(at.eq(end).or(byte.gt(SPACE).and(byte.ne(delimiter))));
    at.set(at.add(1));
  });
  return at.eq(end).or(load.u16(at).eq(BACKSLASH | (POINT << 8)));
}

export const indexRecords = indexKernel(false);
export const indexEscapedRecords = indexKernel(true);
