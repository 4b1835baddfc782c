// Searches for a constant regular expression. The kernel makes them, and hands re2js the rows that it is unsure of.
import type { RE2JS } from 're2js';
import { BitloomError } from '../../../core/errors.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { currentMachine, type Machine } from '../../../core/wasm/machine.js';
import { local, when } from '../../../core/wasm/statements.js';
import { type I32, load } from '../../../core/wasm/values.js';
import type { Expr } from '../../expr/expr.js';
import { constantText } from '../../expr/json-paths.js';
import { compileRegexp, matchPlaces } from '../../functions/regexp.js';
import { writeByEntry } from '../expressions/write-by-entry.js';
import { type LoopWriter, wordAt } from '../loops/loop-writer.js';
import type { ByteSpan } from '../loops/operand.js';
import { CAPTURES, MAX_SEARCHED_BYTES, searchRegexp } from '../regexp/kernel.js';
import { encodePattern, type Pattern, Verdict } from '../regexp/program.js';
import { type Inliners, numberIn, textResult } from './inlined.js';
import { spanOrEmpty } from './new-text.js';

const MAX_KEPT_PATTERNS = 64;
/** A pattern that fits the kernel is seldom longer, and a long one is slow to compile. */
const MAX_PATTERN_LENGTH = 1024;

/** Takes a pattern's key and a text. It gives a sure `Verdict`, and sets the captures as the kernel does. */
const searchSlowly = new Kernel('searchSlowly', ['i32', 'i32', 'i32', 'i32'], 'i32');

interface KeptPattern extends Pattern {
  readonly expression: RE2JS;
  /** Its flags, a slash and its source. */
  readonly key: Uint8Array;
}

/** A thread's latest patterns. */
class Patterns {
  private readonly byKey = new Map<string, KeptPattern | undefined>();

  constructor(machine: Machine) {
    machine.provide(searchSlowly, (key, keyLength, text, length) => {
      const { expression } = this.get(machine.textAt(key, keyLength)) as KeptPattern;
      const places = matchPlaces(machine.textAt(text, length), expression);
      if (places) machine.words.set(places, (machine.base + CAPTURES.offset) >>> 2);
      return places ? Verdict.Yes : Verdict.No;
    });
  }

  get(key: string): KeptPattern | undefined {
    const { byKey } = this;
    if (byKey.has(key)) return byKey.get(key);
    if (byKey.size === MAX_KEPT_PATTERNS) byKey.clear();
    const pattern = compilePattern(key);
    byKey.set(key, pattern);
    return pattern;
  }
}

/** Undefined if the kernel cannot run it, or if it is invalid, which is an error only once a row reaches it. */
function compilePattern(key: string): KeptPattern | undefined {
  const slash = key.indexOf('/');
  try {
    const expression = compileRegexp(key.slice(slash + 1), key.slice(0, slash));
    const pattern = encodePattern(expression);
    return pattern && { program: pattern.program, groups: pattern.groups, expression, key: Buffer.from(key) };
  } catch (error) {
    if (error instanceof BitloomError && (error.code === 'data' || error.code === 'limit')) return undefined;
    throw error;
  }
}

function patternOf(sourceArg: Expr, flagsArg: Expr | undefined): KeptPattern | undefined {
  const [source, flags] = [constantText(sourceArg), flagsArg ? constantText(flagsArg) : ''];
  if (source === undefined || source.length > MAX_PATTERN_LENGTH) return undefined;
  if (flags === undefined || !/^[ci]*$/.test(flags)) return undefined;
  return currentMachine().local(Patterns).get(`${flags}/${source}`);
}

/** Whether the text has a match. If so, `CAPTURES` says where it and its groups lie. */
function writeSearch(writer: LoopWriter, { program, groups, key }: KeptPattern, { address, length }: ByteSpan): I32 {
  const verdict = local(Verdict.Unsure);
  when(length.le(MAX_SEARCHED_BYTES), () =>
    verdict.set(searchRegexp.call(writer.array(program), address, length, 0, writer.i32(2 * (groups + 1)))),
  );
  when(verdict.eq(Verdict.Unsure), () =>
    verdict.set(searchSlowly.call(writer.array(key), writer.i32(key.length), address, length)),
  );
  return verdict;
}

export const REGEXP_INLINERS: Inliners = {
  regexp_like({ args: [, source, flags] }, [layout]) {
    const pattern = patternOf(source, flags);
    return (
      pattern && {
        write: (writer, [text], isNull) => ({
          form: 'test',
          isNull,
          value: writeByEntry(writer, text, layout, (inner, entry) =>
            writeSearch(inner, pattern, spanOrEmpty(inner, entry)),
          ),
        }),
      }
    );
  },
  regexp_extract({ args: [, source, groupArg, flags] }) {
    const pattern = patternOf(source, flags);
    const group = groupArg ? (numberIn(groupArg) ?? -1) : 0;
    if (!pattern || group < 0 || group > pattern.groups) return undefined;
    return {
      write(writer, [operand], isNull) {
        const text = spanOrEmpty(writer, operand);
        const found = { address: local(text.address), length: local(0) };
        const places = wordAt(CAPTURES.address, writer.i32(2 * group));
        const isFound = writeSearch(writer, pattern, text);
        const start = local(load.i32(places));
        when(isFound.and(start.geS(0)), () => {
          found.address.set(text.address.add(start));
          found.length.set(load.i32(places, 4).sub(start));
        });
        return textResult(isNull, found);
      },
    };
  },
};
