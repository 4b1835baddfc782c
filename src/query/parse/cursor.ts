import type { BitloomError } from '../../core/errors.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { spend } from '../../core/threads/work-meter.js';
import type { IntegerList, Name, QualifiedName } from './ast.js';
import { errorAt, unsupported } from './errors.js';
import { RESERVED } from './keywords.js';
import { scanIntegers, scanToken, type Token } from './lexer.js';
import { nameMissing } from './name-missing.js';

/** Every later stage walks trees by recursion, so their height is bounded here. Lists and AND/OR chains are flat. */
const MAX_NESTING = 500;

/** The most that the PostgreSQL protocol can bind. */
const MAX_PARAMETERS = 65_535;

/** Each token becomes objects that live until the statement ends, so their number bounds its memory. */
const MAX_TOKENS = 4_000_000;

/** Nanoseconds to scan a token and build its part of the tree. */
const TOKEN_COST = 400;

/** A shorter list is bound sooner item by item. */
const FEWEST_LISTED_INTEGERS = 32;

const BACKSLASH_ESCAPE = /''|(?:\\(?:[0-7]{1,3}|x[\da-fA-F]{1,2}))+|\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/gs;
const CONTROL_ESCAPES: Readonly<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

/** The parser's place in the text, and the steps that every rule of the grammar is made of. */
export class TokenCursor {
  token: Token;
  /** Where the last token taken ends. */
  takenEnd = 0;
  statementStart = 0;
  /** Both since the statement began. */
  hints: Token[] = [];
  parameterCount = 0;
  /** The statement's first FOR UPDATE or the like. */
  rowLock: Token | undefined;
  tokensTaken = 0;
  private numberedParameters = false;
  private depth = 0;
  /** The depth of the lowest leaf of the tree being built. */
  private deepest = 0;

  constructor(readonly sql: string) {
    this.token = this.scan(0);
  }

  take(): Token {
    const { token } = this;
    if (++this.tokensTaken > MAX_TOKENS) {
      const message = `the SQL has more than ${MAX_TOKENS} tokens; send it in parts, or send rows by COPY or a load`;
      throw errorAt(token, 'limit', message);
    }
    this.takenEnd = token.end;
    this.token = this.scan(token.end);
    return token;
  }

  peek(distance = 1): Token {
    let { token } = this;
    for (let left = distance; left > 0; left -= Number(token.kind !== 'hint')) token = scanToken(this.sql, token.end);
    return token;
  }

  at(key: string, next?: string): boolean {
    return this.token.key === key && (next === undefined || this.peek().key === next);
  }

  /** Takes one token, or two, if they are the ones given. */
  accept(key: string, next?: string): boolean {
    if (!this.at(key, next)) return false;
    this.take();
    if (next !== undefined) this.take();
    return true;
  }

  acceptAny<Key extends string>(keys: readonly Key[]): Key | undefined {
    const index = keys.indexOf(this.token.key as Key);
    if (index < 0) return undefined;
    this.take();
    return keys[index];
  }

  /** Always true, so that it can follow `accept(...) &&`. */
  expect(key: string): true {
    if (!this.accept(key)) throw this.unexpected(/\w/.test(key) ? key.toUpperCase() : `"${key}"`);
    return true;
  }

  refuse(key: string, feature: string): void {
    if (this.at(key)) throw unsupported(this.token, feature);
  }

  unexpected(expected: string): BitloomError {
    const { token } = this;
    if (token.kind === 'unterminated') return errorAt(token, 'syntax', `unterminated ${token.text}`);
    const feature = nameMissing(this.sql, this.statementStart, token);
    if (feature) return unsupported(token, feature);
    const place =
      token.kind === 'end' ? 'the end of the input' : quoteForMessage(this.sql.slice(token.position, token.end));
    return errorAt(token, 'syntax', `syntax error at ${place}: expected ${expected}`);
  }

  atStatementEnd(): boolean {
    return this.token.kind === 'end' || this.at(';');
  }

  atName(): boolean {
    const { kind, key } = this.token;
    return kind === 'word' ? !RESERVED.has(key) : kind === 'quoted';
  }

  name(): Name {
    if (this.token.kind === 'word' && !this.atName()) throw this.unexpected('a name (quote a reserved word to use it)');
    return this.label();
  }

  /** A name where even a reserved word is one: after AS or a dot. */
  label(): Name {
    const { kind, text, position } = this.token;
    if ((kind !== 'word' && kind !== 'quoted') || text === '') throw this.unexpected('a name');
    this.take();
    return { name: text, position };
  }

  qualifiedName(): QualifiedName {
    const first = this.name();
    return this.accept('.') ? { schema: first.name, name: this.label().name, position: first.position } : first;
  }

  /** `(a, b)`, if there is one. */
  optionalNames(): Name[] | undefined {
    return this.at('(') ? this.parenthesizedList(() => this.name()) : undefined;
  }

  atString(): boolean {
    return this.token.kind === 'string' || this.token.kind === 'escaped';
  }

  /** Where a name cannot stand, double quotes make a string too, as in Doris. */
  string(): string {
    if (!this.atString() && this.token.kind !== 'quoted') throw this.unexpected('a quoted string');
    const token = this.take();
    if (token.kind !== 'escaped') return token.text;
    try {
      return token.text.replace(BACKSLASH_ESCAPE, decodeEscape);
    } catch {
      throw errorAt(token, 'syntax', 'the escapes in this string are not valid Unicode');
    }
  }

  integer(): number {
    if (this.token.kind !== 'number' || !/^\d{1,15}$/.test(this.token.text)) throw this.unexpected('a whole number');
    return Number(this.take().text);
  }

  /** Takes a parenthesis and its list, if that is long and holds only whole numbers. */
  integerList(): IntegerList | undefined {
    const { position, end } = this.token;
    const list = this.at('(') && scanIntegers(this.sql, position);
    if (!list || list.count < FEWEST_LISTED_INTEGERS) return undefined;
    this.tokensTaken += 2 * list.count;
    this.token = this.scan(list.close);
    this.take();
    return { kind: 'integers', text: this.sql.slice(end, list.close), count: list.count, position };
  }

  /** Takes `$n` or `?`, and gives its index from 0. */
  parameter(): number {
    const token = this.take();
    const numbered = token.text !== '';
    if (this.parameterCount > 0 && numbered !== this.numberedParameters) {
      throw errorAt(token, 'syntax', 'a statement takes $n parameters or ? parameters, not both');
    }
    const number = numbered ? Number(token.text) : this.parameterCount + 1;
    if (number < 1) throw errorAt(token, 'syntax', 'parameters are numbered from $1');
    if (number > MAX_PARAMETERS) {
      throw errorAt(token, 'limit', `a statement takes at most ${MAX_PARAMETERS} parameters; pass a list as one array`);
    }
    this.numberedParameters = numbered;
    this.parameterCount = Math.max(this.parameterCount, number);
    return number - 1;
  }

  list<T>(item: (cursor: TokenCursor) => T): T[] {
    const items = [item(this)];
    while (this.accept(',')) items.push(item(this));
    return items;
  }

  parenthesized<T>(content: (cursor: TokenCursor) => T): T {
    this.expect('(');
    const result = content(this);
    this.expect(')');
    return result;
  }

  parenthesizedList<T>(item: (cursor: TokenCursor) => T): T[] {
    this.expect('(');
    const items = this.list(item);
    this.expect(')');
    return items;
  }

  /** Starts a subtree, `levels` below the current one. Pass the result to `leave`. */
  enter(levels = 1): number {
    const outerDeepest = this.deepest;
    this.depth += levels;
    this.deepest = this.depth;
    this.deepen(0);
    return outerDeepest;
  }

  /** Notes that the subtree so far becomes the left operand of a new node, as in `a + b + c`. */
  deepen(levels = 1): void {
    this.deepest += levels;
    if (this.deepest > MAX_NESTING) {
      throw errorAt(this.token, 'limit', `the statement nests more than ${MAX_NESTING} levels deep`, '54001');
    }
  }

  leave(outerDeepest: number, levels = 1): void {
    this.depth -= levels;
    this.deepest = Math.max(this.deepest, outerDeepest);
  }

  private scan(from: number): Token {
    spend(TOKEN_COST);
    let token = scanToken(this.sql, from);
    for (; token.kind === 'hint'; token = scanToken(this.sql, token.end)) this.hints.push(token);
    return token;
  }
}

/** A run of octal and hexadecimal escapes spells bytes of UTF-8. */
function decodeEscape(sequence: string): string {
  const body = sequence.slice(1);
  if (/^[uU]./.test(body)) return String.fromCodePoint(Number.parseInt(body.slice(1), 16));
  if (!/^(?:[0-7]|x.)/.test(body)) return CONTROL_ESCAPES[body] ?? body;
  const bytes = body.split('\\').map((byte) => Number(byte[0] === 'x' ? `0${byte}` : `0o${byte}`));
  return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(Uint8Array.from(bytes));
}
