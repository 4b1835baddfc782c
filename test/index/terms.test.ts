import { describe, expect, test } from 'vitest';
import { dataViewOf } from '../../src/core/bytes.js';
import { wordsOf } from '../../src/core/text/words.js';
import { encodeArray, encodeElement } from '../../src/core/values/array-values.js';
import { type SqlType, TEXT } from '../../src/core/values/types.js';
import { contains, range, setOfValues, type ValueRange } from '../../src/core/values/value-set.js';
import { compareScalars } from '../../src/core/values/values.js';
import { valuesOf } from '../../src/core/vectors/vector.js';
import { allocateNew } from '../../src/core/vectors/vector-ops.js';
import { Keys } from '../../src/index/bitmap/keys.js';
import { buildIndex, openTermIndex, verifyIndex } from '../../src/index/indexes.js';
import { ColumnTerms } from '../../src/index/terms/column-terms.js';
import {
  ANY_ELEMENT,
  numberBody,
  numberTermRange,
  readTerm,
  stringTerm,
  type TermPath,
  tagRange,
  tagTerm,
} from '../../src/index/terms/json-terms.js';
import type { TermKind } from '../../src/index/terms/layout.js';
import { JSON_LIMITS, PathFinder } from '../../src/index/terms/path-finder.js';
import type { TermRows } from '../../src/index/terms/term-rows.js';
import { WordFinder } from '../../src/index/terms/word-finder.js';
import { openSegment } from '../../src/segment/read/segment-reader.js';
import { allPages } from '../../src/segment/rows/pages.js';
import { RowSet } from '../../src/segment/rows/row-set.js';
import { type ColumnReader, PAGE_ROWS } from '../../src/segment/segment.js';
import { testContext } from '../segment/support.js';
import { pick, type Random, rowsWhere, sameRows, seeded, segmentBytes } from './support.js';

const TYPES = {
  elements: { kind: 'array', element: TEXT },
  words: TEXT,
  paths: { kind: 'json' },
} as Record<TermKind, SqlType>;

function indexed(kind: TermKind, values: (string | null)[], brief = false) {
  const { context, save } = testContext();
  const type = TYPES[kind];
  const store = (own: (string | null)[]) => {
    const bytes = segmentBytes([{ type, values: own, codes: new Int32Array(own.length), value: String }]);
    return openSegment(context, save(bytes)).column(0, type) as ColumnReader;
  };
  const column = store(values);
  const ref = save(buildIndex(kind, column, type, values.length, brief));
  const verify = (other = values) => verifyIndex(context, kind, ref, store(other), type);
  return { index: openTermIndex(context, ref), column, verify };
}

function listed({ index }: TermRows, change: (rows: RowSet) => void): Int32Array {
  const set = RowSet.ofPages(index.file.machine, allPages(index.rows), index.rows);
  change(set);
  const found = set.list(set.pages, set.count(), 0, allocateNew);
  set.release();
  return found;
}

const rowsOf = (found: TermRows) => [...listed(found, (rows) => found.narrow(rows))];
const some = <T>(count: number, make: () => T) => Array.from({ length: count }, make);

/** A stored value, and its terms by the plain rule. */
type Sample = [value: string, terms: string[]];

const PIECES = [...'  ,-=aAzZ09éÉßẞİıΣςœ™½ﬁ１ー東がｶﾞก้ि한й😀𝐀’', '\u0301', '\0', 'Word', 'x'.repeat(130)];
const KEYS = [['a'], ['a', '\\u0061'], ['b'], ['ab'], [''], ['é'], ['\x01', '\\u0001'], ['"}', '\\"}']];

function randomJson(random: Random, path: TermPath): Sample {
  const choice = random(path.length < 3 ? 6 : 3) + (path.length === 0 && random(2) ? 3 : 0);
  if (choice === 0) {
    const tag = pick(random, ['null', 'true', 'false'] as const);
    return [tag, [tagTerm(path, tag)]];
  }
  if (choice === 1) {
    const text = pick(random, ['0', '-0', '1', '1.0', '10', '-2.5e3', `${random(500)}`]);
    return [text, [tagTerm(path, 'number') + numberBody(text)]];
  }
  if (choice === 2) {
    const text = pick(random, ['', 'x', '\\', '"],', 'é😀', '\n', `s${random(500)}`]);
    return [JSON.stringify(text), [stringTerm(path, text)]];
  }
  const member = (step: TermPath[number]): Sample => {
    const [text, terms] = randomJson(random, [...path, step]);
    return [text, [tagTerm([...path, step], 'present'), ...terms]];
  };
  if (choice === 3) {
    const items = some(random(3), () => member(ANY_ELEMENT));
    return [`[${items.map(([text]) => text)}]`, [tagTerm(path, 'array'), ...items.flatMap(([, terms]) => terms)]];
  }
  const last = new Map<string, string[]>();
  const members = some(random(4), () => {
    const [key, spelled = key] = pick(random, KEYS);
    const [text, terms] = member(key);
    last.set(key, terms);
    return `"${spelled}":${text}`;
  });
  return [`{${members}}`, [tagTerm(path, 'object'), ...[...last.values()].flat()]];
}

const SAMPLES: Record<TermKind, (random: Random) => Sample> = {
  elements(random) {
    const values = some(random(5), () => pick(random, [null, '', '\x01', `e${random(2 ** random(12))}`]));
    return [encodeArray(values, TEXT, 1 + random(2)), values.map((value) => encodeElement(value, TEXT))];
  },
  words(random) {
    const text = some(random(10), () => pick(random, PIECES)).join('');
    return [text, wordsOf(text)];
  },
  paths: (random) => randomJson(random, []),
};

test.each([
  ['Les Misérables (2012)', 'les miserables 2012'],
  ["l'ÉTÉ_d’Øre — Łódź, cœur", 'l ete d ore lodz coeur'],
  ['Straße STRAẞE İstanbul ıi ΟΔΌΣ οδός', 'strasse strasse istanbul ii οδοσ οδοσ'],
  ['Cafe\u0301 \u0301x Brand™ ﬁn Ａ１ 😀', 'cafe x brand fin a1'],
  ['東京2020タワーtower', '東 京 2020 タ ワ ー tower'],
  ['がか น้ำ๑๒', 'か\u3099 か น้ํ า ๑๒'],
  ['हिन्दी كَتَبَ', 'हिन्दी كتب'],
  ['x'.repeat(257), `${'x'.repeat(256)} x`],
])('the words of %s', (text, words) => {
  expect(wordsOf(text)).toEqual(words.split(' '));
});

test('the terms of numbers are in numeric order, and give their text back', () => {
  const path = ['n'];
  const groups =
    `-1e400;-100 -1e2;-12.5;-12;-1.01;-1 -1.0;-0.5;-0.05;-1e-400;0 -0 0.00 0e9;1e-400;0.05 5E-2;0.5;1 1.0 10e-1;
    1.01;9;10;1200 1.2e+3;9007199254740992;9007199254740993;1e400`
      .split(/;\s*/)
      .map((group) => group.split(' '));
  const termOf = (text: string) => tagTerm(path, 'number') + numberBody(text);
  for (const [place, group] of groups.entries()) {
    for (const text of group) {
      expect(readTerm(path, termOf(text))).toEqual({ tag: 'number', text });
      expect(contains([tagRange(path, 'number')], termOf(text))).toBe(true);
      expect(
        groups.flat().filter((other) => contains([numberTermRange(path, text) as ValueRange], termOf(other))),
      ).toEqual(group);
      if (place > 0) expect(compareScalars(termOf(groups[place - 1][0]), termOf(text))).toBeLessThan(0);
    }
  }
});

describe.each(['elements', 'words', 'paths'] as const)('an index of %s', (kind) => {
  test.each([
    { rows: 1, distinct: 1, brief: false },
    { rows: 3000, distinct: 3000, brief: true },
    { rows: 6000, distinct: 6000, brief: false },
    { rows: PAGE_ROWS + 9, distinct: 300, brief: false },
  ])('of $rows rows lists what the plain rule finds', ({ rows, distinct, brief }) => {
    const random = seeded(rows);
    const pool = some(distinct, () => (random(20) ? SAMPLES[kind](random) : null));
    const samples = Array.from({ length: rows }, (_, row) => pool[distinct < rows ? random(distinct) : row]);
    const { index, verify } = indexed(
      kind,
      samples.map((sample) => sample?.[0] ?? null),
      brief,
    );
    verify();
    const terms = [...new Set(samples.flatMap((sample) => sample?.[1] ?? []))].sort(compareScalars);
    expect([...index.dictionary.values([0, index.distinctCount])].flatMap((page) => valuesOf(page, TEXT))).toEqual(
      terms,
    );
    expect(rowsOf(index.nullRows())).toEqual([...rowsWhere(rows, (row) => !samples[row])]);
    for (let turn = 0; turn < 8 && terms.length > 0; turn++) {
      const first = random(terms.length);
      const wanted = terms.slice(first, first + pick(random, [1, 3, 50, terms.length]));
      const found = index.lookUp(new Keys([range(wanted[0], true, wanted[wanted.length - 1], true)], false));
      const isWanted = new Set(wanted);
      const has = (row: number) => samples[row]?.[1].some((term) => isWanted.has(term)) ?? false;
      expect(sameRows(Int32Array.from(rowsOf(found)), rowsWhere(rows, has))).toBe(true);

      const counts = new Map<string, number>();
      for (const row of rowsOf(found))
        for (const term of new Set(samples[row]?.[1])) counts.set(term, (counts.get(term) ?? 0) + 1);
      listed(found, (set) => {
        found.narrow(set);
        const before = index.rowCounterAmong(set);
        expect(terms.filter((term, at) => before(at + 1) - before(at) !== (counts.get(term) ?? 0))).toEqual([]);
      });
    }
  });

  test.each([
    ['bitmaps', 0, 1],
    ['packed rows', 598, 599],
  ])('is found out if its %s are wrong', (part, a, b) => {
    const spell = { elements: (word: string) => encodeArray([word], TEXT), words: String, paths: JSON.stringify }[kind];
    const values = Array.from({ length: 600 }, (_, row) => spell(`w${row < 590 ? row % 2 : row}`));
    const { verify } = indexed(kind, values);
    expect(() => verify(values.with(a, values[b]).with(b, values[a]))).toThrow(`its column in its ${part}`);
    expect(() => verify(values.with(b, spell('w999')))).toThrow('does not match');
  });
});

test('rows come out the same through a window that holds few of them', () => {
  const random = seeded(5);
  const { column } = indexed(
    'words',
    some(2000, () => some(6, () => random(2 ** random(10))).join(' ')),
  );
  const terms = new ColumnTerms(column, new WordFinder());
  const [whole, pieced] = [undefined, 2000].map((window) => {
    const runs: number[][] = [];
    const keep = (rows: Int32Array) => runs.push([...rows]);
    terms.visitRows(terms.frequentPositions(), 64, keep, keep, window);
    return runs;
  });
  expect(whole.flat().length).toBeGreaterThan(8000);
  expect(pieced).toEqual(whole);
});

describe('past the limits on JSON', () => {
  test('the index names the rows that it cannot decide', () => {
    const deep = `${'['.repeat(50_000)}${']'.repeat(50_000)}`;
    const values = Array.from({ length: JSON_LIMITS.keys + 2 }, (_, row) => `{"ids":{"k${row}":1},"n":1}`);
    const first = values.length;
    values.push(`{"n":"${'x'.repeat(300)}"}`, `{"n":1e${'9'.repeat(20)}}`, `{"d":${deep},"n":2}`, '{"n":"\\ud800"}');
    const { index, verify } = indexed('paths', values);
    verify();
    const undecided = (...path: TermPath) => rowsOf(index.undecidedRows(path));
    expect(undecided('ids', 'k5')).toEqual([]);
    expect(undecided('absent', 'key')).toEqual([]);
    expect(undecided('ids', `k${first - 1}`)).toEqual([first - 2, first - 1]);
    expect(undecided('n')).toEqual([first, first + 1, first + 3]);
    expect(undecided('d', ...some(300, () => ANY_ELEMENT))).toEqual([first + 2]);
    expect(rowsOf(index.lookUp(new Keys([numberTermRange(['n'], '2') as ValueRange], false)))).toEqual([first + 2]);
    expect(index.lookUp(new Keys(setOfValues([tagTerm(['n'], 'present')]), false)).pairs).toBe(values.length);
  });

  test('a term that is listed keeps all of its rows, however they spell it', () => {
    const finder = new PathFinder({ ...JSON_LIMITS, terms: 1 });
    const found = ['"a"', '"b"', '"\\u0061"'].map((json) => {
      const bytes = Buffer.from(json);
      finder.count = 0;
      finder.find(bytes, dataViewOf(bytes), 0, bytes.length);
      return valuesOf(finder.terms.values(), TEXT)[finder.found[0]];
    });
    expect(found).toEqual([stringTerm([], 'a'), tagTerm([], 'unlistedValue'), stringTerm([], 'a')]);
  });
});
