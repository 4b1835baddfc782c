// The 22 queries with their substitution parameters drawn as clause 2.4 of the specification says.
import { readFileSync } from 'node:fs';
import { COLORS, CONTAINERS, NATIONS, PART_TYPES, REGIONS, SEGMENTS, SHIP_MODES } from '../../fixtures/tpch/domains.js';
import type { RandomSequence } from '../../fixtures/tpch/random.js';
import type { Queries } from '../harness/bench.js';

/** Gives the text that replaces each piece of a query file. */
type Parameters = (random: RandomSequence, scale: number) => Readonly<Record<string, string>>;

export const NATION_NAMES = NATIONS.map(({ name }) => name);

function numbers(low: number, high: number): number[] {
  return Array.from({ length: high - low + 1 }, (_, i) => low + i);
}

/** The first day of a month, counted from January 1993. */
function month(offset: number): string {
  return new Date(Date.UTC(1993, offset, 1)).toISOString().slice(0, 10);
}

const year = (random: RandomSequence): string => month(12 * random.between(0, 4));
export const brand = (random: RandomSequence): string => `Brand#${random.between(1, 5)}${random.between(1, 5)}`;

function pair(
  old: readonly [string, string],
  random: RandomSequence,
  choices: readonly string[],
): Record<string, string> {
  return Object.fromEntries(random.sample(choices, 2).map((choice, i) => [old[i], choice]));
}

const quantities = (low: number): string => `l_quantity >= ${low} AND l_quantity <= ${low} + 10`;

const PARAMETERS: Readonly<Record<string, Parameters>> = {
  q01: (random) => ({ "'90'": `'${random.between(60, 120)}'` }),
  q02: (random) => ({
    '= 15': `= ${random.between(1, 50)}`,
    BRASS: random.pick(PART_TYPES).split(' ')[2],
    EUROPE: random.pick(REGIONS),
  }),
  q03: (random) => ({
    BUILDING: random.pick(SEGMENTS),
    '03-15': `03-${String(random.between(1, 31)).padStart(2, '0')}`,
  }),
  q04: (random) => ({ '1993-07-01': month(random.between(0, 57)) }),
  q05: (random) => ({ ASIA: random.pick(REGIONS), '1994-01-01': year(random) }),
  q06: (random) => ({
    '1994-01-01': year(random),
    '0.06': `0.0${random.between(2, 9)}`,
    '< 24': `< ${random.between(24, 25)}`,
  }),
  q07: (random) => pair(['FRANCE', 'GERMANY'], random, NATION_NAMES),
  q08: (random) => {
    const { name, region } = random.pick(NATIONS);
    return { BRAZIL: name, AMERICA: REGIONS[region], 'ECONOMY ANODIZED STEEL': random.pick(PART_TYPES) };
  },
  q09: (random) => ({ green: random.pick(COLORS) }),
  q10: (random) => ({ '1993-10-01': month(random.between(1, 24)) }),
  q11: (random, scale) => ({ GERMANY: random.pick(NATION_NAMES), '0.0001': (0.0001 / scale).toFixed(8) }),
  q12: (random) => ({ ...pair(['MAIL', 'SHIP'], random, SHIP_MODES), '1994-01-01': year(random) }),
  q13: (random) => ({
    special: random.pick(['special', 'pending', 'unusual', 'express']),
    requests: random.pick(['packages', 'requests', 'accounts', 'deposits']),
  }),
  q14: (random) => ({ '1995-09-01': month(random.between(0, 59)) }),
  q15: (random) => ({ '1996-01-01': month(random.between(0, 57)) }),
  q16: (random) => ({
    'Brand#45': brand(random),
    'MEDIUM POLISHED': random.pick(PART_TYPES).split(' ', 2).join(' '),
    '49, 14, 23, 45, 19, 3, 36, 9': random.sample(numbers(1, 50), 8).join(', '),
  }),
  q17: (random) => ({ 'Brand#23': brand(random), 'MED BOX': random.pick(CONTAINERS) }),
  q18: (random) => ({ '> 300': `> ${random.between(312, 315)}` }),
  q19: (random) => ({
    'Brand#12': brand(random),
    'Brand#23': brand(random),
    'Brand#34': brand(random),
    [quantities(1)]: quantities(random.between(1, 10)),
    [quantities(10)]: quantities(random.between(10, 20)),
    [quantities(20)]: quantities(random.between(20, 30)),
  }),
  q20: (random) => ({ forest: random.pick(COLORS), '1994-01-01': year(random), CANADA: random.pick(NATION_NAMES) }),
  q21: (random) => ({ 'SAUDI ARABIA': random.pick(NATION_NAMES) }),
  q22: (random) => ({
    "13', '31', '23', '29', '30', '18', '17": random.sample(numbers(10, 34), 7).join("', '"),
  }),
};

/** Replaces all pieces in one pass, so that no replacement is itself replaced. */
function substitute(text: string, replacements: Readonly<Record<string, string>>): string {
  const pieces = Object.keys(replacements);
  const missing = pieces.find((piece) => !text.includes(piece));
  if (missing !== undefined) throw new Error(`the query has no parameter ${missing}`);
  const pattern = new RegExp(pieces.map((piece) => piece.replace(/[.+]/g, '\\$&')).join('|'), 'g');
  return text.replace(pattern, (piece) => replacements[piece]);
}

export function tpchQueries(scale: number): Queries {
  return Object.fromEntries(
    Object.entries(PARAMETERS).map(([name, parameters]) => {
      const text = readFileSync(`fixtures/tpch/queries/${name}.sql`, 'utf8');
      return [name, (random: RandomSequence) => substitute(text, parameters(random, scale))];
    }),
  );
}
