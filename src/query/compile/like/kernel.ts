// The kernel that runs a LIKE pattern's program on texts. It holds nothing of any pattern, so it is compiled once.

import { continuesCharacter } from '../../../core/wasm/byte-kernels.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { i8x16, v128 } from '../../../core/wasm/simd.js';
import {
  block,
  fillMemory,
  local,
  loop,
  repeatWhile,
  store,
  type Variable,
  when,
} from '../../../core/wasm/statements.js';
import { type I32, load } from '../../../core/wasm/values.js';
import { MOST_TESTS, PROGRAM_HEADER, STEP } from './program.js';
import { loadSieve, SIEVE_BYTES } from './sieve.js';

/** Nanoseconds for each attempt to match what follows a %, and for each byte that the attempt compares. */
const TRY_COST = 10;
const BYTE_COST = 3;
const REPORTED_COST = 1 << 16;
const SKIPPED_ROWS = 8;

/**
 * Reports the nanoseconds spent on backtracking, which can be far more than the texts' length suggests. It may throw.
 */
export const reportWork = new Kernel('reportWork', ['i32'], null);

/** Sets a flag to 1 or 0 for each of `count` texts. Their offsets count from `bytes`. */
export const flagMatches = new Kernel(
  'flagMatches',
  ['i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (program, bytes, offsets, count, flags) => {
    const startOf = (row: I32, ahead = 0): I32 => bytes.add(load.i32(offsets.add(row.shl(2)), 4 * ahead));
    const search = loadSieve(program.add(PROGRAM_HEADER.sieve));
    const end = local(startOf(count));
    const work = local(0);
    const row = local(0);
    fillMemory(flags, 0, count);
    loop((leaveIf) => {
      leaveIf(row.ge(count));
      when(load.u8(program, PROGRAM_HEADER.hasSieve), () => {
        // The texts adjoin, so one search passes over all those that cannot match.
        const at = local(startOf(row));
        search(at, end);
        leaveIf(at.ge(end));
        loop((stopIf) => {
          stopIf(row.add(SKIPPED_ROWS).ge(count));
          stopIf(startOf(row, SKIPPED_ROWS).gt(at));
          row.set(row.add(SKIPPED_ROWS));
        });
        repeatWhile(startOf(row, 1).le(at), () => row.set(row.add(1)));
      });
      store.u8(flags.add(row), match(program, local(startOf(row)), local(startOf(row, 1)), work));
      row.set(row.add(1));
    });
    when(work, () => reportWork.call(work));
  },
);

/** Whether the text from `at` to `end` matches. Adds to `work`, and reports it when it has grown large. */
function match(program: I32, at: Variable<I32>, end: I32, work: Variable<I32>): I32 {
  const step = local(program.add(PROGRAM_HEADER.steps));
  const isMatch = local(0);
  // On a mismatch, only the latest % needs to consume more text. Backtracking to an earlier one could not help.
  const latestRun = local(0);
  const retryAt = local(0);
  loop((leaveIf) =>
    block((goOnIf) => {
      const kind = local(load.u8(step));
      block((retryIf) => {
        when(kind.le(MOST_TESTS), () => {
          retryIf(failsTests(step, kind, at, end));
          at.set(at.add(kind));
          step.set(pastTests(step, kind));
          goOnIf();
        });
        when(kind.eq(STEP.anyRun), () => {
          latestRun.set(step);
          retryAt.set(at);
          retryIf();
        });
        when(kind.eq(STEP.letter), () => {
          const spelling = local(step.add(2));
          step.set(step.add(load.u8(step, 1)));
          repeatWhile(spelling.lt(step), () => {
            const length = local(load.u8(spelling));
            when(failsTests(spelling, length, at, end).eq(0), () => {
              at.set(at.add(length));
              goOnIf();
            });
            spelling.set(pastTests(spelling, length));
          });
          retryIf();
        });
        when(kind.eq(STEP.anyCharacter), () => {
          leaveIf(at.ge(end));
          at.set(at.add(1));
          repeatWhile(at.lt(end).and(continuesCharacter(load.u8(at))), () => at.set(at.add(1)));
          step.set(step.add(1));
          goOnIf();
        });
        when(kind.eq(STEP.lastRun), () => {
          const earliest = local(at);
          const left = local(load.i32(step, 1));
          at.set(end);
          repeatWhile(left, () => {
            leaveIf(at.le(earliest));
            at.set(at.sub(1));
            left.set(left.sub(continuesCharacter(load.u8(at)).eq(0)));
          });
          latestRun.set(0);
          step.set(step.add(1 + SIEVE_BYTES));
          goOnIf();
        });
        isMatch.set(kind.eq(STEP.anyRest).or(at.eq(end)));
        leaveIf(isMatch);
      });
      leaveIf(latestRun.eq(0));
      work.set(work.add(at.add(1).sub(retryAt).mul(BYTE_COST)).add(TRY_COST));
      when(work.ge(REPORTED_COST), () => {
        reportWork.call(work);
        work.set(0);
      });
      // A literal follows every %, and no character starts in the middle of another, so any byte may be tried.
      at.set(retryAt);
      loadSieve(latestRun.add(1))(at, end);
      leaveIf(at.ge(end));
      retryAt.set(at.add(1));
      step.set(latestRun.add(1 + SIEVE_BYTES));
    }),
  );
  return isMatch;
}

/** Whether the text at `at` fails a step of `length` tests, or is too short for it. */
function failsTests(step: I32, length: I32, at: I32, end: I32): I32 {
  const passed = i8x16.eq(v128.and(load.v128(at), load.v128(step.add(length), 1)), load.v128(step, 1));
  return i8x16.bitmask(passed).xor(-1).ctz().lt(length).or(end.sub(at).lt(length));
}

function pastTests(step: I32, length: I32): I32 {
  return step.add(length.shl(1)).add(1);
}
