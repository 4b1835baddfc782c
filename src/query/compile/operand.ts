/** JavaScript source for one expression. It never holds users' text: every literal is passed as an argument. */
export type Source = string;

export const NEVER: Source = 'false';

interface Nullable {
  /** While this is true, the rest is arbitrary but safe to evaluate. */
  readonly isNull: Source;
}

export interface ScalarOperand extends Nullable {
  /** A JavaScript boolean; a float or a safe integer; or any `Scalar`, so perhaps a string or a bigint. */
  readonly form: 'test' | 'number' | 'scalar';
  readonly value: Source;
}

/** Text, or a wide integer, left where it lies. */
export interface BytesOperand extends Nullable {
  readonly form: 'bytes';
  readonly bytes: Source;
  /** A DataView of the same memory, for reading it by the word. Made only if it is asked for. */
  view(): Source;
  readonly start: Source;
  readonly end: Source;
  /** If the bytes are a whole entry of a vector: that vector, and the entry's place in it. */
  readonly entry?: { readonly vector: Source; readonly index: Source; readonly isDictionary: boolean };
}

/** How generated code holds one value of the current row. Its sources are cheap and can be repeated. */
export type Operand = ScalarOperand | BytesOperand;

export function anyOf(tests: readonly Source[]): Source {
  const possible = tests.filter((test) => test !== NEVER);
  return possible.length > 1 ? `(${possible.join(' || ')})` : (possible[0] ?? NEVER);
}

/** `test`, evaluated only when `isNull` is false. */
export function unlessNull(isNull: Source, test: Source): Source {
  return isNull === NEVER ? test : `(!${isNull} && ${test})`;
}

export function orIfNull(isNull: Source, fallback: Source, value: Source): Source {
  return isNull === NEVER ? value : `(${isNull} ? ${fallback} : ${value})`;
}

/** The three arguments that byte-range helpers take. */
export function span({ bytes, start, end }: BytesOperand): Source {
  return `${bytes}, ${start}, ${end}`;
}

export function viewSpan({ view, start, end }: BytesOperand): Source {
  return `${view()}, ${start}, ${end}`;
}
