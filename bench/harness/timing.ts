import { RandomSequence } from '../../fixtures/tpch/random.js';
import { type Answer, difference } from './answers.js';
import type { ResidentFiles } from './resident-files.js';
import { type Figure, type Goal, median, SUBJECT } from './results.js';

/** An answer, or a way to get it after the clock has stopped. Contenders that give none are not checked. */
export type Outcome = Answer | (() => Answer | Promise<Answer>) | undefined;

export interface Comparison<Input> extends Goal {
  readonly name: string;
  /** Makes the fresh input of one call, off the clock. Every contender gets the same inputs. */
  readonly input?: (random: RandomSequence) => Input;
  /** What is timed, by contender. One is named `bitloom`. */
  readonly contenders: Readonly<Record<string, (input: Input) => Promise<Outcome>>>;
  /** Runs before each call, off the clock. */
  readonly before?: (contender: string) => Promise<unknown>;
  /** For slow work, and work that changes data: exactly this many calls, with no warm-up. */
  readonly runs?: number;
}

export interface Effort {
  readonly warmUpMs: number;
  readonly measureMs: number;
  readonly fewestRuns: number;
}

export const FULL_EFFORT: Effort = { warmUpMs: 700, measureMs: 400, fewestRuns: 5 };
export const QUICK_EFFORT: Effort = { warmUpMs: 50, measureMs: 60, fewestRuns: 3 };
const MOST_RUNS = 201;

export interface Call<Input> {
  readonly input: Input;
  readonly ms: number;
  readonly answer: Answer | undefined;
}

/** The order of turns. The first peer gives the expected answers. */
export function peersFirst(contenders: object): string[] {
  return [...Object.keys(contenders).filter((name) => name !== SUBJECT), SUBJECT];
}

export function checkAnswers<Input>(name: string, calls: Call<Input>[], peer: string, expected: Call<Input>[]): void {
  for (const [i, { input, answer }] of calls.entries()) {
    const wanted = expected[i].answer;
    const problem = answer === undefined || wanted === undefined ? undefined : difference(answer, wanted);
    if (problem)
      throw new Error(`${name} and ${peer} disagree: ${problem}${typeof input === 'string' ? `, for ${input}` : ''}`);
  }
}

/** Times each contender in turn on the same inputs, and throws if their answers differ. */
export async function timeContenders<Input>(
  comparison: Comparison<Input>,
  effort: Effort,
  files?: ResidentFiles,
): Promise<Record<string, Figure>> {
  async function call(contender: string, random: RandomSequence): Promise<Call<Input>> {
    const input = comparison.input?.(random) as Input;
    await comparison.before?.(contender);
    const start = performance.now();
    const outcome = await comparison.contenders[contender](input);
    const ms = performance.now() - start;
    return { input, ms, answer: typeof outcome === 'function' ? await outcome() : outcome };
  }

  /** Returns the time of the last call. Warming up has inputs of its own, so that measured calls do not replay it. */
  async function warmUp(contender: string): Promise<number> {
    const random = new RandomSequence(0, comparison.name);
    const end = performance.now() + effort.warmUpMs;
    let ms: number;
    do ({ ms } = await call(contender, random));
    while (performance.now() < end);
    return ms;
  }

  const figures: Record<string, Figure> = {};
  // The first peer, usually the slowest contender, sets the number of calls for all.
  const order = peersFirst(comparison.contenders);
  let expected: Call<Input>[] | undefined;
  for (const contender of order) {
    await files?.refresh(contender);
    const random = new RandomSequence(1, comparison.name);
    const calls = [await call(contender, random)];
    let count = comparison.runs;
    if (count === undefined) {
      const affordable = Math.floor(effort.measureMs / (await warmUp(contender)));
      count = expected?.length ?? 1 + Math.min(MOST_RUNS, Math.max(effort.fewestRuns, affordable));
    }
    while (calls.length < count) calls.push(await call(contender, random));

    if (expected) checkAnswers(contender, calls, order[0], expected);
    expected ??= calls;
    const times = calls.map(({ ms }) => ms);
    figures[contender] =
      comparison.runs === undefined ? { value: median(times.slice(1)), first: times[0] } : { value: median(times) };
  }
  return figures;
}
