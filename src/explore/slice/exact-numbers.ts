// A JSON value may be a number with more digits than JavaScript keeps. The page holds one as raw JSON, which is written as it is.

export interface ExactNumber {
  readonly rawJSON: string;
}

/** Absent from older browsers, and from TypeScript's declarations. */
const { rawJSON, isRawJSON } = JSON as { rawJSON?(text: string): ExactNumber; isRawJSON?(value: unknown): boolean };

const LONG_NUMBER = /^-?(?=[\d.]{16})(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i;

/** The number that a text spells, if it is so long that the server may have sent it as that text. */
export function exactNumber(text: unknown): ExactNumber | undefined {
  return typeof text === 'string' && LONG_NUMBER.test(text) ? rawJSON?.(text) : undefined;
}

export function isExactNumber(value: unknown): value is ExactNumber {
  return isRawJSON?.(value) ?? false;
}
