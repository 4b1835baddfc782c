// A 100-column event table, shaped unlike TPC-H: Zipf skew, NULLs, sorted and clustered columns, long non-ASCII text,
// 64-bit ids and floats.
import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { below, type Dataset, type Indexes, syntheticDataset, uniform, zipf } from '../harness/dataset.js';

interface FilterColumn {
  readonly type: string;
  /** Of the row number `i`, in DuckDB's SQL. */
  readonly values: string;
  /** A test of the kind that users put on such a column. */
  readonly test: (random: RandomSequence) => string;
}

const USERS = 200_000;
const PAGES = 20_000;
const FIRST_ID = 7_000_000_000_000_000_000n;
const ID_STEP = 9_876_543_211n;
const PAGE_PREFIX = 'https://例え.example/каталог/größere-geräte/περιγραφή/';

const sometimesNull = (share: number, name: string, value: string): string =>
  `CASE WHEN ${uniform(`${name} is null`)} >= ${share} THEN ${value} END`;

/** Users ask about common values more often than about rare ones. */
function popular(random: RandomSequence, count: number): number {
  return Math.floor((count + 1) ** random.fraction()) - 1;
}

export const userId = (random: RandomSequence): bigint => FIRST_ID + ID_STEP * BigInt(random.between(0, USERS - 1));

function label(name: string, count: number, nulls = 0): FilterColumn {
  const literal = (random: RandomSequence): string => `'${name} ${popular(random, count)}'`;
  return {
    type: 'TEXT',
    values: sometimesNull(nulls, name, `'${name} ' || ${zipf(count, name)}`),
    test: (random) =>
      random.pick([
        `= ${literal(random)}`,
        `IN (${literal(random)}, ${literal(random)}, ${literal(random)})`,
        `<> ${literal(random)}`,
        ...(nulls > 0 ? ['IS NULL'] : []),
      ]),
  };
}

function ranged(
  type: string,
  values: string,
  count: number,
  literal: (value: number) => string = String,
): FilterColumn {
  return {
    type,
    values,
    test(random) {
      const low = random.between(0, count >> 1);
      return `BETWEEN ${literal(low)} AND ${literal(random.between(low, count - 1))}`;
    },
  };
}

function flag(name: string, share: number): FilterColumn {
  return {
    type: 'BOOLEAN',
    values: `${uniform(name)} < ${share}`,
    test: (random) => random.pick(['= true', '= false']),
  };
}

const instant = (seconds: number): string => new Date(Date.UTC(2024, 0, 1) + 1000 * seconds).toISOString();
const YEAR_SECONDS = 365 * 86_400;

function filterColumns(rows: number): Record<string, FilterColumn> {
  return {
    happened_at: ranged(
      'TIMESTAMP',
      `TIMESTAMP '2024-01-01' + to_seconds(i * ${YEAR_SECONDS} // ${rows})`,
      YEAR_SECONDS,
      (seconds) => `'${instant(seconds).slice(0, 19).replace('T', ' ')}'`,
    ),
    signed_up: ranged(
      'DATE',
      `DATE '2024-01-01' + ${below(365, 'signed_up')}::INT`,
      365,
      (day) => `'${instant(day * 86_400).slice(0, 10)}'`,
    ),
    tenant: ranged('INT', 'hash(i // 500) % 100', 100),
    app_version: ranged('SMALLINT', `i * 40 // ${rows} + ${zipf(10, 'app_version')}`, 50),
    age: ranged('TINYINT', sometimesNull(0.3, 'age', below(100, 'age')), 100),
    latency: ranged('DOUBLE', `1000 * ${uniform('latency')} ** 3`, 1000),
    price: ranged('DECIMAL(10,2)', sometimesNull(0.8, 'price', `${zipf(50_000, 'price')} / 100`), 100),
    user_id: {
      type: 'BIGINT',
      values: `${FIRST_ID} + ${ID_STEP} * ${zipf(USERS, 'user_id')}`,
      test: (random) => `= ${FIRST_ID + ID_STEP * BigInt(popular(random, USERS))}`,
    },
    page: {
      type: 'TEXT',
      values: `'${PAGE_PREFIX}' || ${zipf(PAGES, 'page')}`,
      test: (random) => `LIKE '${PAGE_PREFIX}${random.between(1, 99)}%'`,
    },
    is_mobile: flag('is_mobile', 0.6),
    is_bot: flag('is_bot', 0.02),
    kind: label('kind', 30),
    country: label('country', 200, 0.02),
    city: label('city', 5000, 0.1),
    browser: label('browser', 12),
    os: label('os', 6),
    language: label('language', 80, 0.05),
    campaign: label('campaign', 1000, 0.6),
    referrer: label('referrer', 3000, 0.4),
    plan: label('plan', 4),
  };
}

/** The columns that are never filtered on: counters, measures and sparse properties. */
function otherColumn(n: number): [name: string, column: [type: string, values: string]] {
  const kinds: [type: string, values: string][] = [
    ['INT', zipf(10_000, `p${n}`)],
    ['DOUBLE', sometimesNull(0.5, `p${n}`, `round(100 * ${uniform(`p${n}`)}, 3)`)],
    ['TEXT', sometimesNull(0.9, `p${n}`, `'value ' || ${zipf(100, `p${n}`)}`)],
  ];
  return [`p${n}`, kinds[n % kinds.length]];
}

export function events(scale: number): Dataset {
  const rows = Math.ceil(1e6 * scale);
  const indexed = Object.entries(filterColumns(rows)).map(([name, { type, values }]) => [name, [type, values]]);
  const columns = {
    event_id: ['BIGINT', 'hash(i) >> 1'],
    message: [
      'TEXT',
      `'Ошибка при обработке запроса ' || md5(i::TEXT)[:8] || ' 処理中にエラーが発生しました, código ' || ${zipf(900, 'code')}`,
    ],
    ...Object.fromEntries([...indexed, ...Array.from({ length: 78 }, (_, n) => otherColumn(n))]),
  };
  return syntheticDataset('events', { events: { rows, columns } });
}

const FILTER_COLUMNS = Object.entries(filterColumns(1));

export const EVENT_INDEXES: Indexes = { events: [...FILTER_COLUMNS.map(([name]) => name), { bloom: 'event_id' }] };
export const EVENT_ART: Indexes = { events: ['user_id', 'event_id'] };

/** Tests of `count` different indexed columns, drawn at random. */
export function randomTests(random: RandomSequence, count: number): string[] {
  return random.sample(FILTER_COLUMNS, count).map(([name, { test }]) => `${name} ${test(random)}`);
}
