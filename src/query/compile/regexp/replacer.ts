// `regexp_replace` with constant arguments, which searches text where it lies. What the kernel is unsure of is left to re2js.
import { copyBytes, decodeText } from '../../../core/bytes.js';
import { CHARACTER_COST, spend } from '../../../core/threads/work-meter.js';
import { threadField } from '../../../core/wasm/kernel.js';
import { currentMachine, type Machine } from '../../../core/wasm/machine.js';
import type { Expr } from '../../expr/expr.js';
import { scalarFunction } from '../../functions/catalogue.js';
import type { ScalarFunction } from '../../functions/function.js';
import { compileRegexp, fillTemplate } from '../../functions/regexp.js';
import type { TextReader } from '../read-text.js';
import { CAPTURES, MAX_SEARCHED_BYTES, searchRegexp } from './kernel.js';
import { encodePattern, MAX_PROGRAM_BYTES, type Pattern, Verdict } from './program.js';

const LOADED_PROGRAM = threadField(MAX_PROGRAM_BYTES);
/** For text that kernels cannot reach. */
const COPIED_TEXT = threadField(MAX_SEARCHED_BYTES);
/** A longer template could make text too long to be built unchecked. */
const MAX_TEMPLATE_LENGTH = 64;

/** Owns a thread's fields for searches. A search's results last until the next one. */
class Searcher {
  private readonly machine: Machine;
  private loaded: Uint8Array | undefined;

  constructor(machine: Machine) {
    this.machine = machine;
  }

  /** `from` counts from `start`, as captures do. */
  search({ program, groups }: Pattern, bytes: Uint8Array, start: number, end: number, from: number): Verdict {
    const { machine } = this;
    if (end - start > MAX_SEARCHED_BYTES) return Verdict.Unsure;
    spend((end - start) * CHARACTER_COST);
    const loadedAt = machine.base + LOADED_PROGRAM.offset;
    if (program !== this.loaded) copyBytes(program, 0, program.length, machine.bytes, loadedAt);
    this.loaded = program;
    const isHeld = machine.holds(bytes);
    const address = isHeld ? bytes.byteOffset + start : machine.base + COPIED_TEXT.offset;
    if (!isHeld) copyBytes(bytes, start, end, machine.bytes, address);
    return machine.use(searchRegexp)(loadedAt, address, end - start, from, 2 * (groups + 1));
  }

  /** Group n starts at capture 2n, and ends at the next. */
  capture(number: number): number {
    return this.machine.words[((this.machine.base + CAPTURES.offset) >>> 2) + number];
  }

  /** Empty if the group took no part. */
  group(number: number, bytes: Uint8Array, start: number): string {
    const first = this.capture(2 * number);
    return first < 0 ? '' : decodeText(bytes, start + first, start + this.capture(2 * number + 1));
  }
}

function replacer(pattern: Pattern, template: string, replacesAll: boolean, slow: TextReader): TextReader {
  const searcher = currentMachine().local(Searcher);
  return (bytes, start, end) => {
    const groupOf = (group: number): string => (group <= pattern.groups ? searcher.group(group, bytes, start) : '');
    let [result, copied] = ['', 0];
    do {
      const verdict = searcher.search(pattern, bytes, start, end, copied);
      if (verdict === Verdict.No) break;
      const [first, next] = [searcher.capture(0), searcher.capture(1)];
      // re2js has the rules for going on after an empty match.
      if (verdict === Verdict.Unsure || (replacesAll && first === next)) return slow(bytes, start, end);
      result += decodeText(bytes, start + copied, start + first) + fillTemplate(template, groupOf);
      copied = next;
    } while (replacesAll);
    return result + decodeText(bytes, start + copied, end);
  };
}

/** For a call whose arguments are constants, but for the text. */
export function replacerOf(expr: Expr): TextReader | undefined {
  if (expr.kind !== 'call' || expr.name !== 'regexp_replace') return undefined;
  const constants = expr.args.slice(1).map((arg) => (arg.kind === 'constant' ? arg.value : null));
  if (constants.includes(null)) return undefined;
  const [source, template, flags = ''] = constants as string[];
  if (template.length > MAX_TEMPLATE_LENGTH) return undefined;
  const types = expr.args.map(({ type }) => type);
  const run = (scalarFunction(expr.name) as ScalarFunction).implement(types, expr.type);
  const slow: TextReader = (bytes, start, end) => run(decodeText(bytes, start, end), ...constants);
  // The first row takes the slow way, which reports a bad pattern or flag.
  let read: TextReader = (...text) => {
    const value = slow(...text);
    const pattern = encodePattern(compileRegexp(source, flags));
    read = pattern ? replacer(pattern, template, flags.includes('g'), slow) : slow;
    return value;
  };
  return (bytes, start, end) => read(bytes, start, end);
}
