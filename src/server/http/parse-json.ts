import { BitloomError, typedValue } from '../../api/index.js';

const UTF8 = new TextDecoder('utf-8', { fatal: true });

/** A double holds any number that has fewer digits, and a shorter exponent. */
const LONG_NUMBER = /[\d.]{16}|\d[eE][+-]?\d{3}/;
/** An escape, a quote or a number. Matching whole strings would take stack for each of their escapes. */
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;

type Container = Record<string, unknown>;

/** As `JSON.parse`, except that a decimal which that would round is a typed value with all its digits. */
export function parseJson(bytes: Buffer): unknown {
  let text: string;
  let value: unknown;
  try {
    text = UTF8.decode(bytes);
    value = JSON.parse(text);
  } catch (error) {
    throw new BitloomError('invalid', `the body is not valid JSON: ${(error as Error).message}`);
  }
  if (!LONG_NUMBER.test(text)) return value;
  // Node 20 shows a reviver no source text, so the digits come from a second reading in which they are strings.
  const quoted = quoteRoundedNumbers(text);
  if (quoted !== text) restoreDigits(value, JSON.parse(quoted));
  return value;
}

function quoteRoundedNumbers(json: string): string {
  let inString = false;
  return json.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    else if (!inString && losesDigits(token)) return `"${token}"`;
    return token;
  });
}

/** A long integer is left for the API to refuse, since a JavaScript sender may have rounded it already. */
function losesDigits(number: string): boolean {
  const value = Number(number);
  if (Number.isInteger(value) && !/[.e]/i.test(number)) return false;
  return significantDigits(number) !== significantDigits(String(value));
}

function significantDigits(number: string): string | undefined {
  return /[1-9](?:\d*[1-9])?/.exec(number.split(/e/i)[0].replace('.', ''))?.[0];
}

/** With no recursion, since the sender chooses the depth. */
function restoreDigits(parsed: unknown, quoted: unknown): void {
  const pending = [[parsed, quoted]];
  for (const [target, source] of pending as [Container, Container][]) {
    if (typeof target !== 'object' || target === null) continue;
    for (const key of Object.keys(target)) {
      const digits = source[key];
      if (typeof digits === 'object') pending.push([target[key], digits]);
      else if (typeof digits === 'string' && typeof target[key] === 'number')
        target[key] = typedValue(digits, 'DECIMAL');
    }
  }
}
