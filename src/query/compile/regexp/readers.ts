// Functions of a constant regular expression, which search text where it lies. What the kernel is unsure of is left to re2js.
import type { RE2JS } from 're2js';
import { copyBytes, decodeText } from '../../../core/bytes.js';
import { CHARACTER_COST, spend } from '../../../core/threads/work-meter.js';
import type { Value } from '../../../core/values/values.js';
import { threadField } from '../../../core/wasm/kernel.js';
import { currentMachine, type Machine } from '../../../core/wasm/machine.js';
import type { Expr } from '../../expr/expr.js';
import { scalarFunction } from '../../functions/catalogue.js';
import type { ScalarFunction } from '../../functions/function.js';
import { compileRegexp, fillTemplate } from '../../functions/regexp.js';
import type { TextReader } from '../read-text.js';
import { CAPTURES, LOADED_PROGRAM, MAX_SEARCHED_BYTES, searchRegexp } from './kernel.js';
import { encodeProgram, MAX_CAPTURES, Verdict } from './program.js';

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
  search({ program, groups }: Pattern, bytes: Uint8Array, start: number, end: number, from = 0): Verdict {
    const { machine } = this;
    if (end - start > MAX_SEARCHED_BYTES) return Verdict.Unsure;
    spend((end - start) * CHARACTER_COST);
    if (program !== this.loaded)
      copyBytes(program, 0, program.length, machine.bytes, machine.base + LOADED_PROGRAM.offset);
    this.loaded = program;
    const isHeld = machine.holds(bytes);
    const address = isHeld ? bytes.byteOffset + start : machine.base + COPIED_TEXT.offset;
    if (!isHeld) copyBytes(bytes, start, end, machine.bytes, address);
    return machine.use(searchRegexp)(address, end - start, from, 2 * (groups + 1));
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

interface Pattern {
  readonly program: Uint8Array;
  readonly groups: number;
}

/** Gives undefined if it is unsure. */
type QuickReader = (bytes: Uint8Array, start: number, end: number) => Value | undefined;

interface Form {
  /** The place of the flags among the arguments after the pattern. */
  readonly flagsAt: number;
  reader(searcher: Searcher, pattern: Pattern, ...args: never[]): QuickReader | undefined;
}

const FORMS: ReadonlyMap<string, Form> = new Map(
  Object.entries({
    regexp_like: { flagsAt: 0, reader: tester },
    regexp_extract: { flagsAt: 1, reader: extractor },
    regexp_replace: { flagsAt: 1, reader: replacer },
  }),
);

function tester(searcher: Searcher, pattern: Pattern): QuickReader {
  return (bytes, start, end) => {
    const verdict = searcher.search(pattern, bytes, start, end);
    return verdict === Verdict.Unsure ? undefined : verdict;
  };
}

function extractor(searcher: Searcher, pattern: Pattern, group = 0): QuickReader {
  return (bytes, start, end) => {
    const verdict = searcher.search(pattern, bytes, start, end);
    if (verdict === Verdict.Unsure) return undefined;
    return verdict === Verdict.Yes ? searcher.group(group, bytes, start) : '';
  };
}

function replacer(searcher: Searcher, pattern: Pattern, template: string, flags = ''): QuickReader | undefined {
  if (template.length > MAX_TEMPLATE_LENGTH) return undefined;
  const replacesAll = flags.includes('g');
  return (bytes, start, end) => {
    const groupOf = (group: number): string => (group <= pattern.groups ? searcher.group(group, bytes, start) : '');
    let [result, copied] = ['', 0];
    do {
      const verdict = searcher.search(pattern, bytes, start, end, copied);
      if (verdict === Verdict.No) break;
      const [first, next] = [searcher.capture(0), searcher.capture(1)];
      // re2js has the rules for going on after an empty match.
      if (verdict === Verdict.Unsure || (replacesAll && first === next)) return undefined;
      result += decodeText(bytes, start + copied, start + first) + fillTemplate(template, groupOf);
      copied = next;
    } while (replacesAll);
    return result + decodeText(bytes, start + copied, end);
  };
}

function patternOf(expression: RE2JS): Pattern | undefined {
  const [program, groups] = [encodeProgram(expression), expression.groupCount()];
  return program && 2 * (groups + 1) <= MAX_CAPTURES ? { program, groups } : undefined;
}

/** For a call whose arguments are constants, but for the text. */
export function regexpReaderOf(expr: Expr): TextReader | undefined {
  const form = expr.kind === 'call' ? FORMS.get(expr.name) : undefined;
  if (expr.kind !== 'call' || !form) return undefined;
  const constants = expr.args.slice(1).map((arg) => (arg.kind === 'constant' ? arg.value : null));
  if (constants.includes(null)) return undefined;
  const types = expr.args.map(({ type }) => type);
  const run = (scalarFunction(expr.name) as ScalarFunction).implement(types, expr.type);
  const slow: TextReader = (bytes, start, end) => run(decodeText(bytes, start, end), ...constants);
  // The first row takes the slow way, which reports a bad pattern, group or flag.
  let read: TextReader = (...text) => {
    const value = slow(...text);
    const [source, ...args] = constants;
    const pattern = patternOf(compileRegexp(source as string, (args[form.flagsAt] ?? '') as string));
    const quick = pattern && form.reader(currentMachine().local(Searcher), pattern, ...(args as never[]));
    read = quick ? (bytes, start, end) => quick(bytes, start, end) ?? slow(bytes, start, end) : slow;
    return value;
  };
  return (bytes, start, end) => read(bytes, start, end);
}
