import { RESERVED } from './keywords.js';
import { scanToken, type Token } from './lexer.js';
import { MISSING_SYNTAX } from './missing-syntax.js';

/** No run is longer. */
const REACH = 8;

const KINDS = new Map<string, (token: Token) => boolean>([
  ['_', ({ kind, key }) => kind !== 'end' && key !== ';'],
  ['END', ({ kind, key }) => kind === 'end' || key === ';'],
  ['NAME', ({ kind, key }) => kind === 'quoted' || (kind === 'word' && !RESERVED.has(key))],
  ['TEXT', ({ kind }) => kind === 'string' || kind === 'escaped'],
  ['QUOTED', ({ kind }) => kind === 'quoted'],
  ['NUMBER', ({ kind }) => kind === 'number'],
  ['ODD_NUMBER', ({ key }) => /^(?:0x[\da-f]+|0o[0-7]+|0b[01]+|\d+(?:_\d+)+)$/i.test(key)],
  ['OPENER', ({ key }) => key === '(' || key === '<'],
]);

/** Symbols that mean something else in a run. */
const ESCAPES = new Map([
  ['CARET', '^'],
  ['BAR', '|'],
]);

/** The tokens around the one at which the parser stopped, and those that start its statement. */
interface NearbyTokens {
  readonly opening: readonly Token[];
  readonly near: readonly Token[];
  /** Its place in `near`. */
  readonly stop: number;
}

/** The name of the feature that the parser has stopped at, if it is one that other engines have. */
export function nameMissing(sql: string, statementStart: number, stop: Token): string | undefined {
  const around = surroundings(sql, statementStart, stop);
  for (const [feature, ...runs] of MISSING_SYNTAX) {
    for (const run of runs) {
      const spelled = find(run, around);
      if (spelled) return feature.replace('%', () => spelling(spelled));
    }
  }
  return undefined;
}

function surroundings(sql: string, start: number, stop: Token): NearbyTokens {
  const opening: Token[] = [];
  const near: Token[] = [];
  let after = 0;
  for (let token = scanToken(sql, start); after < REACH; token = scanToken(sql, token.end)) {
    if (token.kind === 'hint') continue;
    if (opening.length < REACH) opening.push(token);
    if (near.push(token) > 2 * REACH) near.shift();
    if (token.position >= stop.position) after++;
  }
  return { opening, near, stop: near.length - REACH };
}

/** The tokens that the run spells out, if it fits. */
function find(run: string, { opening, near, stop }: NearbyTokens): Token[] | undefined {
  const [tail, head] = run.split(' ... ').reverse();
  if (head && !match(head.split(' '), opening, 0)) return undefined;
  const parts = tail.split(' ');
  const isOpening = parts[0] === '^';
  if (isOpening) parts.shift();
  for (let start = Math.max(0, stop - parts.length + 1); start <= stop; start++) {
    const spelled = (!isOpening || near[start] === opening[0]) && match(parts, near, start);
    if (spelled) return spelled;
  }
  return undefined;
}

function match(parts: readonly string[], tokens: readonly Token[], start: number): Token[] | undefined {
  const spelled: Token[] = [];
  for (const [place, part] of parts.entries()) {
    const token = tokens[start + place];
    const choices = part.split('|');
    if (choices.some((choice) => (ESCAPES.get(choice) ?? choice) === token.key)) spelled.push(token);
    else if (!choices.some((choice) => KINDS.get(choice)?.(token))) return undefined;
  }
  return spelled;
}

function spelling(tokens: readonly Token[]): string {
  const isOperator = tokens.every(({ kind }) => kind === 'symbol');
  const keys = tokens.map(({ key }) => key.toUpperCase());
  return isOperator ? keys.join('') : keys.filter((key) => !/^[(),]$/.test(key)).join(' ');
}
