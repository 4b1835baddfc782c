export interface Token {
  /** 'unterminated' is a quote or comment that runs to the end of the text. */
  readonly kind:
    | 'word'
    | 'quoted'
    | 'string'
    | 'escaped'
    | 'number'
    | 'parameter'
    | 'symbol'
    | 'hint'
    | 'unterminated'
    | 'end';
  /** As written, less any quoting. An 'escaped' string, E'...', still has its backslashes. */
  readonly text: string;
  /** What the grammar matches: a symbol, `?`, or a word in lower case. Empty for other kinds. */
  readonly key: string;
  readonly position: number;
  readonly end: number;
}

enum Char {
  Other,
  Space,
  Letter,
  Digit,
}

const ASCII_CLASSES = Uint8Array.from({ length: 128 }, (_, code) => {
  const char = String.fromCharCode(code);
  if (/[a-z_]/i.test(char)) return Char.Letter;
  if (/\d/.test(char)) return Char.Digit;
  return /\s/.test(char) ? Char.Space : Char.Other;
});

const DIGIT_ZERO = 0x30;
const BYTE_ORDER_MARK = 0xfeff;
const NO_BREAK_SPACE = 0xa0;

const LONG_SYMBOL = /<=>|<>|<=|>=|<<|>>|!=|::|@>|<@|&&|\|\||[-#]>>?|#-|!?~~?\*?/y;
const DOLLAR_TAG = /\$(?:[a-z_]\w*)?\$/iy;
const EXPONENT = /e[+-]?\d+/iy;
const LINE_END = /[\n\r]/g;
const COMMENT_MARK = /\/\*|\*\//g;

/** The first token at or after `from`. Never throws: what is not SQL is left for the parser to reject. */
export function scanToken(sql: string, from: number): Token {
  for (let at = from; ; ) {
    at = skipSpaces(sql, at);
    if (at >= sql.length) return token('end', '', sql.length, sql.length);
    if (sql[at] === '-' && sql[at + 1] === '-') {
      LINE_END.lastIndex = at;
      at = LINE_END.exec(sql)?.index ?? sql.length;
    } else if (sql[at] === '/' && sql[at + 1] === '*') {
      const end = commentEnd(sql, at);
      if (end < 0) return unterminated(sql, at, 'comment');
      if (sql[at + 2] === '+') return token('hint', sql.slice(at + 3, end - 2), at, end);
      at = end;
    } else return scanAt(sql, at);
  }
}

/** Where the parenthesis at `open` closes and how many items it has, if they are all plain whole numbers. */
export function scanIntegers(sql: string, open: number): { close: number; count: number } | undefined {
  for (let at = open, count = 1; ; count++) {
    at = skipSpaces(sql, at + 1);
    const digits = sql[at] === '-' ? at + 1 : at;
    at = skipDigits(sql, digits);
    if (at === digits) return undefined;
    at = skipSpaces(sql, at);
    if (sql[at] !== ',') return sql[at] === ')' ? { close: at, count } : undefined;
  }
}

function scanAt(sql: string, at: number): Token {
  const first = classAt(sql, at);
  if (first === Char.Letter) return scanWord(sql, at);
  if (first === Char.Digit) return scanNumber(sql, at);
  const char = sql[at];
  switch (char) {
    case "'":
      return scanQuoted(sql, at, 'string');
    case '"':
    case '`':
      return scanQuoted(sql, at, 'quoted');
    case '?':
      // After an operand it is an operator, which the grammar finds by its key.
      return { kind: 'parameter', text: '', key: char, position: at, end: at + 1 };
    case '$':
      return scanDollar(sql, at);
    case '.':
      return classAt(sql, at + 1) === Char.Digit ? scanNumber(sql, at) : symbol(char, at);
    case '<':
    case '>':
    case '!':
    case ':':
    case '|':
    case '-':
    case '~':
    case '@':
    case '&':
    case '#':
      return symbol(matchAt(LONG_SYMBOL, sql, at) || char, at);
    default:
      return symbol(char, at);
  }
}

function scanWord(sql: string, start: number): Token {
  let end = start + 1;
  while (classAt(sql, end) >= Char.Letter || (end < sql.length && sql[end] === '$')) end++;
  const text = sql.slice(start, end);
  const key = text.toLowerCase();
  if (key === 'e' && sql[end] === "'") return scanEscaped(sql, start);
  return { kind: 'word', text, key, position: start, end };
}

/** Letters that follow the digits are kept in the token, so that `1x` is an error and not `1 AS x`. */
function scanNumber(sql: string, start: number): Token {
  let end = skipDigits(sql, start);
  if (end < sql.length && sql[end] === '.') end = skipDigits(sql, end + 1);
  if (classAt(sql, end) === Char.Letter) end += matchAt(EXPONENT, sql, end).length;
  if (classAt(sql, end) === Char.Letter) return symbol(sql.slice(start, scanWord(sql, end).end), start);
  return token('number', sql.slice(start, end), start, end);
}

function scanQuoted(sql: string, start: number, kind: 'string' | 'quoted'): Token {
  const quote = sql[start];
  let close = sql.indexOf(quote, start + 1);
  let doubled = false;
  for (; close >= 0 && sql[close + 1] === quote; doubled = true) close = sql.indexOf(quote, close + 2);
  if (close < 0) return unterminated(sql, start, kind === 'string' ? 'quoted string' : 'quoted name');
  const text = sql.slice(start + 1, close);
  return token(kind, doubled ? text.replaceAll(quote + quote, quote) : text, start, close + 1);
}

function scanEscaped(sql: string, start: number): Token {
  for (let at = start + 2; at < sql.length; at++) {
    if (sql[at] === '\\' || (sql[at] === "'" && sql[at + 1] === "'")) at++;
    else if (sql[at] === "'") return token('escaped', sql.slice(start + 2, at), start, at + 1);
  }
  return unterminated(sql, start, 'quoted string');
}

function scanDollar(sql: string, start: number): Token {
  const digitsEnd = skipDigits(sql, start + 1);
  if (digitsEnd > start + 1) return token('parameter', sql.slice(start + 1, digitsEnd), start, digitsEnd);
  const tag = matchAt(DOLLAR_TAG, sql, start);
  if (!tag) return symbol('$', start);
  const close = sql.indexOf(tag, start + tag.length);
  if (close < 0) return unterminated(sql, start, 'dollar-quoted string');
  return token('string', sql.slice(start + tag.length, close), start, close + tag.length);
}

/** Block comments nest. Gives -1 if this one never closes. */
function commentEnd(sql: string, start: number): number {
  COMMENT_MARK.lastIndex = start + 2;
  for (let open = 1; open > 0; ) {
    const mark = COMMENT_MARK.exec(sql);
    if (!mark) return -1;
    open += mark[0] === '/*' ? 1 : -1;
  }
  return COMMENT_MARK.lastIndex;
}

function classAt(sql: string, at: number): Char {
  if (at >= sql.length) return Char.Other;
  const code = sql.charCodeAt(at);
  if (code < ASCII_CLASSES.length) return ASCII_CLASSES[code];
  return code === BYTE_ORDER_MARK || code === NO_BREAK_SPACE ? Char.Space : Char.Letter;
}

function skipSpaces(sql: string, start: number): number {
  let end = start;
  while (classAt(sql, end) === Char.Space) end++;
  return end;
}

function skipDigits(sql: string, start: number): number {
  let end = start;
  while (end < sql.length && (sql.charCodeAt(end) - DIGIT_ZERO) >>> 0 < 10) end++;
  return end;
}

function matchAt(pattern: RegExp, sql: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.test(sql) ? sql.slice(at, pattern.lastIndex) : '';
}

function token(kind: Token['kind'], text: string, position: number, end: number): Token {
  return { kind, text, key: '', position, end };
}

function symbol(text: string, position: number): Token {
  return { kind: 'symbol', text, key: text, position, end: position + text.length };
}

function unterminated(sql: string, position: number, what: string): Token {
  return token('unterminated', what, position, sql.length);
}
