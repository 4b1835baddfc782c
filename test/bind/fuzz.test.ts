import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BitloomError } from '../../src/core/errors.js';
import { scanToken } from '../../src/query/parse/lexer.js';
import { parse } from '../../src/query/parse/parse.js';
import { SAMPLES } from '../parse/samples.js';
import { rounds } from '../support/rounds.js';
import { bindStatement } from './support.js';

function tokensOf(sql: string): string[] {
  const tokens = [];
  for (let token = scanToken(sql, 0); token.kind !== 'end'; token = scanToken(sql, token.end)) {
    tokens.push(sql.slice(token.position, token.end));
  }
  return tokens;
}

function parseAndBind(sql: string): void {
  for (const statement of parse(sql)) bindStatement(statement, { parameters: null });
}

/** Any text either binds, or fails with a BitloomError that points into it. */
function expectOrderly(sql: string): void {
  try {
    parseAndBind(sql);
  } catch (error) {
    if (!(error instanceof BitloomError && error.position <= sql.length)) expect.fail(`${sql}: ${error.stack}`);
  }
}

const TOKENS = SAMPLES.map(tokensOf);
const anyToken = fc.constantFrom(
  ...new Set(TOKENS.flat()),
  'constructor',
  '__proto__',
  '1e999',
  '99999999999999999999',
);

test.each(SAMPLES)('binds %s', (sql) => {
  expect(() => parseAndBind(sql)).not.toThrow();
});

test('valid statements with a few tokens changed', () => {
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.array(anyToken, { maxLength: 2 }));
  fc.assert(
    fc.property(fc.constantFrom(...TOKENS), fc.array(edit, { minLength: 1, maxLength: 2 }), (original, edits) => {
      const tokens = [...original];
      for (const [at, removed, added] of edits) tokens.splice(at % tokens.length, removed, ...added);
      expectOrderly(tokens.join(' '));
    }),
    { seed: 1, numRuns: rounds(2000) },
  );
});

test('valid statements cut short by arbitrary characters', () => {
  const noise = fc.string({
    unit: fc.oneof(fc.constantFrom(...'\'"`$\\/*-+.e0\n\ud800'), fc.string({ unit: 'binary', maxLength: 1 })),
  });
  fc.assert(
    fc.property(fc.constantFrom(...SAMPLES), fc.nat(200), noise, (sql, length, text) =>
      expectOrderly(sql.slice(0, length) + text),
    ),
    { seed: 2, numRuns: rounds(1000) },
  );
});

test('well-formed expressions of any types', () => {
  const leaf = fc.constantFrom(
    ...'a b s p d ts f r y ok NULL TRUE 0 -1 2.5 1e300 9223372036854775807 $1 random() count(*)'.split(' '),
    ...[
      "''",
      "'1'",
      "'NaN'",
      "'2024-02-29'",
      "'1 day'",
      "INTERVAL '1' MONTH",
      "DATE '9999-12-31'",
      '(SELECT k FROM u)',
    ],
  );
  const form = fc.constantFrom(
    ...'+ - * / % = < || AND LIKE'.split(' ').map((operator) => `(# ${operator} #)`),
    ...'coalesce nullif round greatest date_trunc generate_series'.split(' ').map((name) => `${name}(#, #)`),
    ...'TINYINT NUMERIC DECIMAL(38,30) REAL CHAR DATE BOOL INTERVAL'.split(' ').map((type) => `(#)::${type}`),
    ...['(- #)', 'sum(#)', 'extract(epoch FROM #)', '(# BETWEEN # AND #)', '(# IN (#, #))', '(# < ALL (SELECT #))'],
    ...['CASE # WHEN # THEN # END', '(SELECT # UNION VALUES (#) LIMIT #)', '(SELECT 1 FROM generate_series(#, #, #))'],
  );
  const grow = (operand: fc.Arbitrary<string>) =>
    fc
      .tuple(form, fc.tuple(operand, operand, operand))
      .map(([text, [...operands]]) => text.replace(/#/g, () => operands.pop()));
  fc.assert(
    fc.property(grow(fc.oneof(leaf, grow(leaf))), (expression) => expectOrderly(`SELECT ${expression} FROM t`)),
    { seed: 3, numRuns: rounds(2000) },
  );
});
