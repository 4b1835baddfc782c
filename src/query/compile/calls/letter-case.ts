// upper and lower in a loop. ASCII is changed eight bytes at a time, and other text by JavaScript, which knows Unicode.
import { writeText } from '../../../core/bytes.js';
import { CHARACTER_COST, spend } from '../../../core/threads/work-meter.js';
import { type ByteSpan, EACH_BYTE, lowBytes } from '../../../core/wasm/byte-kernels.js';
import { Kernel, threadField } from '../../../core/wasm/kernel.js';
import { currentMachine, type Machine } from '../../../core/wasm/machine.js';
import { forRange, local, store, when } from '../../../core/wasm/statements.js';
import { constant, type I32, type I64, int64, load, without } from '../../../core/wasm/values.js';
import { LoopMemory, writeTake } from '../loops/loop-memory.js';
import type { CallInliner, Inliners } from './inlined.js';

/** Gives the result's address, and leaves its length in `CHANGED_LENGTH`. */
const changeUnicodeCase = new Kernel('changeUnicodeCase', ['i32', 'i32', 'i32'], 'i32');
const CHANGED_LENGTH = threadField(4);

class UnicodeCase {
  constructor(machine: Machine) {
    const { bytes, words, base } = machine;
    machine.provide(changeUnicodeCase, (address, length, isUpper) => {
      spend(length * CHARACTER_COST);
      const text = machine.textAt(address, length);
      const changed = isUpper ? text.toUpperCase() : text.toLowerCase();
      const size = Buffer.byteLength(changed);
      const to = machine.local(LoopMemory).take(size);
      writeText(changed, bytes.subarray(to, to + size), 0);
      words[(base + CHANGED_LENGTH.offset) >> 2] = size;
      return to;
    });
  }
}

const TOP_BITS = 0x80n * EACH_BYTE;
const LETTERS = 26;

/** The top bit of each byte of ASCII that is at least `code`. */
function atLeast(word: I64, code: number): I64 {
  return word.add(int64(BigInt(0x80 - code) * EACH_BYTE)).and(int64(TOP_BITS));
}

/** Copies text with the case of the letters from `first` on changed. Gives whether it had more than ASCII, which spoils the copy. */
function writeAsciiCase({ address, length }: ByteSpan, first: number, to: I32): I32 {
  const seen = local(constant('i64', 0));
  forRange(0, length, 8, (at) => {
    const word = local(load.i64(address.add(at)).and(lowBytes(local(length.sub(at)))));
    const letters = without(atLeast(word, first), atLeast(word, first + LETTERS));
    // A letter's two cases differ in the bit that lies two below the top one.
    store.i64(to.add(at), word.xor(letters.shr(2)));
    seen.set(seen.or(word));
  });
  return seen.and(int64(TOP_BITS)).ne(0);
}

function changeCase(isUpper: boolean): CallInliner {
  return () => ({
    write(writer, [operand], isNull) {
      // The function must be there before the loop is linked.
      currentMachine().local(UnicodeCase);
      const text = writer.spanOf(operand);
      const address = local(writeTake(text.length));
      const length = local(text.length);
      when(writeAsciiCase(text, (isUpper ? 'a' : 'A').charCodeAt(0), address), () => {
        address.set(changeUnicodeCase.call(text.address, text.length, Number(isUpper)));
        length.set(load.i32(CHANGED_LENGTH.address));
      });
      return { form: 'bytes', isNull, span: () => ({ address, length }) };
    },
  });
}

export const CASE_INLINERS: Inliners = { upper: changeCase(true), lower: changeCase(false) };
