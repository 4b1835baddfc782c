// re2js parses and compiles every pattern. This, the one reader of its instructions, lays them out for the kernel.
import type { RE2JS } from 're2js';

/** The kernel has one bit of a word for each instruction. */
const MAX_STEPS = 64;

export enum Operation {
  Fail,
  Match,
  /** Takes a character, if the verdict on its first byte allows it. */
  Character,
  /** Goes to `next`, and if that fails, to `argument`. */
  Either,
  /** Notes the place as capture number `argument`. */
  Capture,
  /** Fails unless the place is all the `Edge`s in `argument`. */
  Assert,
}

/** re2js has the same bits. */
export enum Edge {
  LineStart = 1,
  LineEnd = 2,
  TextStart = 4,
  TextEnd = 8,
  Word = 16,
  NotWord = 32,
}

export enum Verdict {
  No,
  Yes,
  /** Only re2js can tell. */
  Unsure,
}

/** Offsets in a step. It has a verdict for each byte. */
export const STEP = { operation: 0, next: 1, argument: 2, verdicts: 4, bytes: 260 };
const MAX_PREFIX_BYTES = 60;
/** Offsets in a program. A match starts with its prefix, and with a byte whose entry in `starts` is not 0. */
export const PROGRAM = { first: 0, prefixLength: 1, prefix: 4, starts: 64, steps: 320 };
export const MAX_PROGRAM_BYTES = PROGRAM.steps + MAX_STEPS * STEP.bytes;
/** Two for the whole match, and two for each group. */
export const MAX_CAPTURES = 64;

interface Instruction {
  readonly op: number;
  readonly out: number;
  readonly arg: number;
  /** One character, or the two ends of each range. */
  readonly runes: Int32Array;
  matchRune(rune: number): boolean;
}

/** re2js's numbers for its instructions. */
const OP = { alt: 1, capture: 3, emptyWidth: 4, fail: 5, match: 6, nop: 7, rune: 8, rune1: 9, any: 10, anyInLine: 11 };
const OPERATIONS = new Map([
  [OP.alt, Operation.Either],
  [OP.capture, Operation.Capture],
  [OP.emptyWidth, Operation.Assert],
  [OP.nop, Operation.Assert],
  [OP.fail, Operation.Fail],
  [OP.match, Operation.Match],
  ...[OP.rune, OP.rune1, OP.any, OP.anyInLine].map((op) => [op, Operation.Character] as const),
]);

const ASCII = 128;
const NEWLINE = 10;
const LAST_CHARACTER = 0x10ffff;

export interface Pattern {
  readonly program: Uint8Array;
  readonly groups: number;
}

/** Undefined if the kernel cannot run the expression. */
export function encodePattern(expression: RE2JS): Pattern | undefined {
  const groups = expression.groupCount();
  if (2 * (groups + 1) > MAX_CAPTURES) return undefined;
  const { prog, prefix } = expression.re2();
  const instructions: readonly Instruction[] = prog.inst;
  if (instructions.length > MAX_STEPS || !instructions.every(({ op }) => OPERATIONS.has(op))) return undefined;
  const program = new Uint8Array(PROGRAM.steps + instructions.length * STEP.bytes);
  const steps = instructions.map((instruction, place) => {
    const step = program.subarray(PROGRAM.steps + place * STEP.bytes).subarray(0, STEP.bytes);
    const operation = OPERATIONS.get(instruction.op) as Operation;
    step.set([operation, instruction.out, instruction.op === OP.nop ? 0 : instruction.arg]);
    if (operation === Operation.Character) writeVerdicts(instruction, step.subarray(STEP.verdicts));
    return step;
  });
  const prefixBytes = Buffer.from(prefix).subarray(0, MAX_PREFIX_BYTES);
  program.set([prog.start, prefixBytes.length], PROGRAM.first);
  program.set(prefixBytes, PROGRAM.prefix);
  writeStarts(steps, prog.start, program.subarray(PROGRAM.starts, PROGRAM.steps));
  return { program, groups };
}

function writeVerdicts(instruction: Instruction, verdicts: Uint8Array): void {
  const { op, runes } = instruction;
  if (op === OP.any || op === OP.anyInLine) {
    verdicts.fill(Verdict.Yes);
    if (op === OP.anyInLine) verdicts[NEWLINE] = Verdict.No;
    return;
  }
  for (let byte = 0; byte < ASCII; byte++) verdicts[byte] = Number(instruction.matchRune(byte));
  // Ignoring case, 'k' and 's' also match the Kelvin sign and the long s.
  const foldsPastAscii = instruction.matchRune(0x212a) || instruction.matchRune(0x17f);
  const [low, high] = [runes.at(-2) ?? Infinity, runes.at(-1) ?? 0];
  if (low <= ASCII && high === LAST_CHARACTER) verdicts.fill(Verdict.Yes, ASCII);
  else if (high >= ASCII || foldsPastAscii) verdicts.fill(Verdict.Unsure, ASCII);
}

/** Flags the bytes that the first character of a match can start with. An empty match can start anywhere. */
function writeStarts(steps: readonly Uint8Array[], first: number, starts: Uint8Array): void {
  const reached = new Set([first]);
  for (const place of reached) {
    const step = steps[place];
    const operation: Operation = step[STEP.operation];
    if (operation === Operation.Match) starts.fill(1);
    else if (operation === Operation.Character)
      for (let byte = 0; byte < starts.length; byte++) starts[byte] |= step[STEP.verdicts + byte];
    else if (operation !== Operation.Fail) reached.add(step[STEP.next]);
    if (operation === Operation.Either) reached.add(step[STEP.argument]);
  }
}
