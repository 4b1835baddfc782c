// Random documents, each as a plain value and in one of the many ways in which JSON can spell it.
import fc from 'fast-check';

/** A number is kept as its digits. */
export class Digits {
  constructor(readonly text: string) {}
}

export type Model = null | boolean | string | Digits | Model[] | Map<string, Model>;

export interface Document {
  readonly value: Model;
  readonly text: string;
}

export const NAMES = [
  'a',
  'b',
  'ab',
  '',
  '0',
  '-1',
  '__proto__',
  'é',
  '東京',
  'я😀',
  'q"\\',
  '\\n',
  '\n\t',
  '}],:',
  'k'.repeat(40),
];

const NUMBERS = [
  '0',
  '-0',
  '-0.0',
  '1',
  '1.0',
  '10e-1',
  '-1',
  '-1.5',
  '-1.55',
  '0.02',
  '2E+1',
  '1e400',
  '9007199254740992',
  '9007199254740993',
];

function escaped(text: string): string {
  return `"${text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)}"`;
}

export const name = fc.constantFrom(...NAMES);

const string = fc
  .tuple(name, fc.constantFrom(JSON.stringify, JSON.stringify, escaped))
  .map(([value, spell]) => ({ value, text: spell(value) }));

const scalar: fc.Arbitrary<Document> = fc.oneof(
  string,
  fc.constantFrom(...NUMBERS).map((text) => ({ value: new Digits(text), text })),
  fc.constantFrom(null, true, false).map((value) => ({ value, text: String(value) })),
);

/** The text of the value at each place, which `->` must give as it was written. */
export const spellings = new WeakMap<object, Map<string | number, Document>>();

function container(value: Model[] | Map<string, Model>, text: string, parts: [string | number, Document][]): Document {
  spellings.set(value, new Map(parts));
  return { value, text };
}

export function documents(depth = 3): fc.Arbitrary<Document> {
  if (depth === 0) return scalar;
  const inner = documents(depth - 1);
  const array = fc.array(inner, { maxLength: 4 }).map((items) =>
    container(
      items.map(({ value }) => value),
      `[${items.map(({ text }) => text)}]`,
      [...items.entries()],
    ),
  );
  const object = fc.array(fc.tuple(string, inner), { maxLength: 7 }).map((members) =>
    container(
      new Map(members.map(([key, { value }]) => [key.value, value])),
      `{${members.map(([key, { text }]) => `${key.text}:${text}`)}}`,
      members.map(([key, member]) => [key.value, member]),
    ),
  );
  return fc.oneof(scalar, array, object, object);
}
