import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { formatBytes, formatCount, formatDuration } from '../../src/cli/output/quantities.js';
import { TableLayout } from '../../src/cli/output/table-layout.js';
import { complete } from '../../src/cli/shell/completion.js';

function draw(columns, rows, room?) {
  const layout = new TableLayout(columns, rows, room);
  return (layout.heading() + layout.rows(rows)).split('\n').slice(0, -1);
}

test('a table fits the terminal, lines up, and holds no control character', () => {
  const cell = fc.option(
    fc.string({ unit: fc.constantFrom(...'ab 漢é\n\t\u001b\u009b\u202e😀'), maxLength: 90, size: 'max' }),
  );
  fc.assert(
    fc.property(
      fc.array(fc.tuple(cell, cell, cell), { minLength: 2 }),
      fc.integer({ min: 80, max: 200 }),
      (rows, room) => {
        const lines = draw([{ name: 'a' }, { name: 'b\u0007' }, { name: '漢' }], rows, room);
        expect(lines).toHaveLength(rows.length + 2);
        expect(lines.filter((line) => stringWidth(line) > room || /[\p{Cc}\u202e]/u.test(line))).toEqual([]);
        const rules = lines.map((line) =>
          line
            .split(/[│┼]/, 2)
            .map((part) => stringWidth(part))
            .join(),
        );
        expect(new Set(rules).size).toBe(1);
      },
    ),
    { seed: 1 },
  );
});

test('numbers are never cut: rows that cannot fit become records', () => {
  const digits = '9'.repeat(38);
  const columns = [
    { name: 'a', numeric: true },
    { name: 'bb', numeric: true },
  ];
  expect(draw(columns, [[digits, digits]], 60).slice(1)).toEqual([`a  │ ${digits}`, `bb │ ${digits}`]);
});

test('a lone row is shown whole, with its lines', () => {
  const line = 'x'.repeat(50);
  expect(draw([{ name: 'a' }, { name: 'b' }], [[null, `${line}\n${line}`]], 80).slice(1)).toEqual([
    'a │ NULL',
    `b │ ${line}`,
    `  │ ${line}`,
  ]);
});

test('nothing is cut when there is no terminal', () => {
  const long = 'x'.repeat(5000);
  expect(draw([{ name: 'a' }, { name: 'b' }], [[long, long]])[2]).toBe(`${long} │ ${long}`);
});

test('quantities are rounded before their unit is chosen', () => {
  expect([0, 999, 999_900, 1.5e9].map(formatBytes)).toEqual(['0 B', '999 B', '1 MB', '1.5 GB']);
  expect([0.01234, 999.9, 125_000].map(formatDuration)).toEqual(['0.0123 ms', '1 s', '2 min 5 s']);
  expect([999, 6_001_215n].map(formatCount)).toEqual(['999', '6,001,215']);
});

const TABLES = [
  { name: 'trips', columns: [{ name: 'City' }, { name: 'tip' }, { name: 'ci\u001b[2J' }] },
  { name: 'cities', columns: [{ name: 'citizens' }] },
];

test.each([
  ['SELECT * FROM t', ['trips']],
  ['SELECT cit', ['cities', 'city', 'citizens']],
  ['SELECT * FROM trips t\nWHERE t.ci', ['cities', 'city']],
  ['sel', ['select']],
  ['SEL', ['SELECT']],
])('completes %j', (text, expected) => {
  expect(complete(text, TABLES)[0]).toEqual(expected);
});
