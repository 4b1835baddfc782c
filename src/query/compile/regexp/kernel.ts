// Searches short text for a regular expression by backtracking. No choice is made twice at one place, which keeps the
// time linear: whatever followed from it has failed already.
import { continuesCharacter } from '../../../core/wasm/byte-kernels.js';
import { findBytes, LANES } from '../../../core/wasm/byte-search.js';
import { Kernel, threadField } from '../../../core/wasm/kernel.js';
import {
  block,
  finish,
  forRange,
  local,
  loop,
  repeatWhile,
  store,
  type Variable,
  when,
} from '../../../core/wasm/statements.js';
import { constant, type I32, load, select } from '../../../core/wasm/values.js';
import { Edge, MAX_CAPTURES, Operation, PROGRAM, STEP, Verdict } from './program.js';

export const MAX_SEARCHED_BYTES = 4096;

/** A choice is a step and a place to try later; or a capture's number, inverted, and the place to restore it to. */
const CHOICE_BYTES = 8;
const MAX_CHOICES = 2 * MAX_SEARCHED_BYTES;

/** The offsets at which each group starts and ends, or -1. */
export const CAPTURES = threadField(4 * MAX_CAPTURES + LANES);
/** For each place, a bit for each step that has made its choice there. It is cleared only as far as a search gets. */
const TAKEN = threadField(8 * (MAX_SEARCHED_BYTES + 1) + LANES);
const CHOICES = threadField(CHOICE_BYTES * MAX_CHOICES);

const give = (verdict: Verdict): void => finish(constant('i32', verdict));
const code = (character: string): number => character.charCodeAt(0);

function isWordByte(byte: I32): I32 {
  const isAmong = (value: I32, first: string, count: number): I32 => value.sub(code(first)).lt(count);
  return isAmong(byte.or(0x20), 'a', 26)
    .or(isAmong(byte, '0', 10))
    .or(byte.eq(code('_')));
}

/** Which `Edge`s a place is. */
function edgesAt(text: I32, length: I32, at: I32): I32 {
  const [isFirst, isLast] = [at.eq(0), at.eq(length)];
  const newline = constant('i32', code('\n'));
  const before = local(select(isFirst, newline, load.u8(text.add(at).sub(1))));
  const after = local(select(isLast, newline, load.u8(text.add(at))));
  return [
    before.eq(newline).mul(Edge.LineStart),
    after.eq(newline).mul(Edge.LineEnd),
    isFirst.mul(Edge.TextStart),
    isLast.mul(Edge.TextEnd),
    select(isWordByte(before).xor(isWordByte(after)), constant('i32', Edge.Word), Edge.NotWord),
  ].reduce((all, edge) => all.or(edge));
}

/** In UTF-8, the first byte of a longer character has as many leading ones as the character has bytes. */
function characterLength(byte: I32): I32 {
  return byte.shl(24).xor(-1).clz().add(byte.lt(0x80));
}

/** Ends the search, unless it is sure that no match starts at this place. */
function writeAttempt(program: I32, text: I32, length: I32, start: I32, cleared: Variable<I32>): void {
  const [number, at] = [local(load.u8(program, PROGRAM.first)), local(start)];
  const top = local(CHOICES.address);
  const push = (what: I32, place: I32): void => {
    when(top.eq(CHOICES.address.add(CHOICE_BYTES * MAX_CHOICES)), () => give(Verdict.Unsure));
    store.i32(top, what);
    store.i32(top, place, 4);
    top.set(top.add(CHOICE_BYTES));
  };
  const captureAt = (capture: I32): I32 => CAPTURES.address.add(capture.shl(2));
  const choose = (step: I32, failIf: (test: I32) => void): void => {
    repeatWhile(cleared.le(at), () => {
      store.v128(TAKEN.address.add(cleared.shl(3)), 0);
      cleared.set(cleared.add(LANES / 8));
    });
    const word = local(TAKEN.address.add(at.shl(3)));
    const [taken, bit] = [local(load.i64(word)), local(constant('i64', 1).shl(number.toI64()))];
    failIf(taken.and(bit).ne(0));
    store.i64(word, taken.or(bit));
    push(load.u8(step, STEP.argument), at);
  };
  const takeStep = (failIf: (test: I32) => void): void => {
    const step = local(program.add(PROGRAM.steps).add(number.mul(STEP.bytes)));
    const [operation, argument] = [local(load.u8(step, STEP.operation)), load.u8(step, STEP.argument)];
    block((done) => {
      const on = (wanted: Operation, write: () => void): void =>
        when(operation.eq(wanted), () => {
          write();
          done();
        });
      on(Operation.Character, () => {
        failIf(at.ge(length));
        const byte = local(load.u8(text.add(at)));
        const verdict = local(load.u8(step.add(byte), STEP.verdicts));
        failIf(verdict.eq(Verdict.No));
        when(verdict.eq(Verdict.Unsure), () => give(Verdict.Unsure));
        at.set(at.add(characterLength(byte)));
      });
      on(Operation.Either, () => choose(step, failIf));
      on(Operation.Capture, () => {
        push(argument.xor(-1), load.i32(captureAt(argument)));
        store.i32(captureAt(argument), at);
      });
      on(Operation.Assert, () => failIf(edgesAt(text, length, at).and(argument).ne(argument)));
      failIf(operation.eq(Operation.Fail));
      store.i32(CAPTURES.address, start);
      store.i32(CAPTURES.address, at, 4);
      give(Verdict.Yes);
    });
    number.set(load.u8(step, STEP.next));
  };
  loop((giveUpIf) => {
    loop(takeStep);
    loop((resumeIf) => {
      giveUpIf(top.eq(CHOICES.address));
      top.set(top.sub(CHOICE_BYTES));
      number.set(load.i32(top));
      at.set(load.i32(top, 4));
      resumeIf(number.geS(0));
      store.i32(captureAt(number.xor(-1)), at);
    });
  });
}

/** Gives a `Verdict` on whether the program matches the text at or after `from`. It sets `count` captures. */
export const searchRegexp = new Kernel(
  'searchRegexp',
  ['i32', 'i32', 'i32', 'i32', 'i32'],
  'i32',
  (program, text, length, from, count) => {
    const prefixLength = local(load.u8(program, PROGRAM.prefixLength));
    const cleared = local(0);
    forRange(0, count.shl(2), LANES, (at) => store.v128(CAPTURES.address.add(at), 0xff));
    loop((leaveIf) => {
      when(prefixLength, () => {
        const prefix = program.add(PROGRAM.prefix);
        from.set(from.add(findBytes.call(text.add(from), length.sub(from), prefix, prefixLength)));
        leaveIf(from.eq(length));
      });
      const byte = load.u8(text.add(from));
      const cannotStart = load.u8(program.add(byte), PROGRAM.starts).eq(0).or(continuesCharacter(byte));
      repeatWhile(from.lt(length).and(cannotStart), () => from.set(from.add(1)));
      cleared.set(select(cleared.lt(from), from, cleared));
      writeAttempt(program, text, length, from, cleared);
      leaveIf(from.eq(length));
      from.set(from.add(1));
    });
    return constant('i32', Verdict.No);
  },
);
