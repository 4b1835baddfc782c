// The shapes of random expressions. Each means the same to Bitloom and to DuckDB with `DUCKDB_MACROS`, and never fails.
//
// `{kind}` stands for any expression of that kind, `{kind!}` for a column of it, and `{a|b}` for one of those texts.
// `{offset}` is a small difference of two huge integers.

/**
 * Sizes are kept in check by kind: an `int` or a `decimal` is small, and a `wide` is any integer. A `float` is
 * computed exactly, so it can be a key. An `inexact` may differ in its last digits, so it can only be shown.
 */
export type Kind = 'boolean' | 'int' | 'wide' | 'decimal' | 'float' | 'inexact' | 'text' | 'date' | 'timestamp';

const COMPARE = '{=|=|<>|<|<=|>|>=|IS DISTINCT FROM|IS NOT DISTINCT FROM}';
const COUNT = '({int} % 5)::INT';
const PLACE = 'abs({int} % 5)::INT';
const MOMENT = '{{date}|{timestamp}}';
const UNIT = "'{year|quarter|month|week|day|hour|minute|second}'";
const WHOLE_FIELDS = 'millennium century decade year isoyear quarter month week day dow isodow doy'.split(' ');

/** The kinds whose values can be compared, grouped and sorted. */
export const KEY_KINDS: readonly Kind[] = ['boolean', 'int', 'wide', 'decimal', 'float', 'text', 'date', 'timestamp'];

function choices(kind: Kind): string[] {
  const any = `{${kind}}`;
  return [
    `CASE WHEN {boolean} THEN ${any} {|WHEN {boolean} THEN ${any}} {|ELSE ${any}} END`,
    `{coalesce|ifnull}(${any}, ${any})`,
    `nullif(${any}, ${any})`,
    `if({boolean}, ${any}, ${any})`,
    `greatest(${any}, ${any})`,
    `least(${any}, ${any}, ${any})`,
  ];
}

export const FORMS: Readonly<Record<Kind, readonly string[]>> = {
  boolean: [
    ...choices('boolean'),
    ...KEY_KINDS.flatMap((kind) => [`{${kind}} ${COMPARE} {${kind}}`, `{${kind}} IS {|NOT }NULL`]),
    `{int} ${COMPARE} {{wide}|{decimal}|{float}}`,
    `{date} ${COMPARE} {timestamp}`,
    '{boolean} {AND|OR} {boolean}',
    'NOT {boolean}',
    '{boolean} IS {|NOT }{TRUE|FALSE}',
    '{int} {|NOT }BETWEEN {int} AND {int}',
    '{int} {|NOT }IN (-7, 0, 2, 3, 5, 40{|, NULL|, {int}})',
    '{wide} {|NOT }IN ({wide}, {wide})',
    '{text} {|NOT }IN ({text}, {text})',
    '{real!} {|NOT }IN (0.1, -0.7, 1.3, {2|2.2|NULL})',
    "{text} {LIKE|NOT LIKE|ILIKE} {'a%'|'%B%'|'_x%'|'%.'|{text}}",
    'starts_with({text}, {text})',
    "ends_with({text}, {{text}|'x'|'%'|''})",
    "contains({text}, {{text}|'e'|'_'|''})",
    'isnan({special!})',
    'isinf({special!})',
    'isfinite({special!})',
    'array_contains(ARRAY[1, 2, 3], {int})',
    "regexp_like({text}, '{^a|[0-9]+|x.|b$}')",
    // These tell -0 from 0. Which of the two a computed value has is often left open, so they take only columns.
    'atan2({{float!}|{special!}}, -1) > 0',
    "{{float!}|{special!}}::TEXT LIKE '-%'",
  ],
  int: [
    ...choices('int'),
    '{int} {+|-} {int}',
    '({int} % 300) * ({int} % 300)',
    '{int} {/|%} {3|10|-7|nullif({int}, 0)}',
    '-{int}',
    '{offset}',
    '({wide} % {7|1000})::INT',
    'abs({int})',
    'sign({{int}|{wide}|{decimal}})::INT',
    'mod({int}, nullif({int}, 0))',
    'bitand({int}, {int})',
    'bitor({int}, {int})',
    'bitxor({int}, {int})',
    `bit_shift_left(abs({int} % 1000)::INT, ${PLACE})`,
    `bit_shift_right({int}, ${PLACE})`,
    'gcd({int}, {int})::INT',
    'lcm({int} % 100, 12)::INT',
    'width_bucket({int}, -8, 32, 5)::INT',
    "len({{text}|string_split({text}, '{e|}')})::INT",
    'instr({text}, {text})',
    '{{decimal}|{boolean}}::INT',
    'floor({{decimal}|{float}})::INT',
    'ceil({{decimal}|{float}})::INT',
    'ceiling({decimal})::INT',
    '{int}::TEXT::INT',
    "try_cast(translate({text}, ' .item', '') AS INT) % 1000",
    'length({text})',
    'char_length({text})',
    'character_length({text})',
    'octet_length({text})',
    'strpos({text}, {text})',
    'position({text} IN {text})',
    'ascii({text})',
    '{date} - {date}',
    ...WHOLE_FIELDS.map((field) => `extract_${field}(${MOMENT})::INT`),
    ...['hour', 'minute', 'microsecond'].map((field) => `extract_${field}({timestamp})::INT % 1000`),
    `extract({year|month|day|isodow} FROM ${MOMENT})::INT`,
    `{year|quarter|month|day}(${MOMENT})::INT`,
    '{hour|minute|second}({timestamp})::INT',
    `{week|weekofyear|isodow|isoyear|dayofweek|dayofmonth|dayofyear}(${MOMENT})::INT`,
    `({date_diff|datediff|date_sub}(${UNIT}, ${MOMENT}, ${MOMENT}) % 1000)::INT`,
    "cardinality(regexp_extract_all({text}, '[a-e]'))",
    'cardinality(ARRAY[{int}, {int}])',
    'array_length(ARRAY[{text}], 1)',
    'array_min(ARRAY[{int}, {int}])',
    'array_sort(ARRAY[{int}, {int}, {int}])[2]',
    'array_max(array_cat(ARRAY[{int}], ARRAY[{int}]))',
    'array_position(array_append(ARRAY[1, 2], {int}), 3)',
    'cardinality(array_remove(array_prepend({int}, ARRAY[1, 2]), 2))',
    "cardinality(string_to_array({text} || '.', 'e'))",
    'array_lower(ARRAY[{date}], 1)',
    'array_upper(ARRAY[{int}, {int}], 1)',
    `(ARRAY[{int}, {int}, {int}])[${PLACE}]`,
  ],
  wide: [
    ...choices('wide'),
    '{wide}::LARGEINT {+|-} {{wide}|{int}}',
    '{wide!}::LARGEINT * {3|-2|0}',
    '{wide} {/|%} {3|1000|-7|4294967296|nullif({wide}::LARGEINT, 0)}',
    '{clustered!} {+|-} {int}',
    '{int}::BIGINT + {9007199254740990|1700000000000000000}',
    '{int}::BIGINT * 4294967297',
    'abs({wide}::LARGEINT)',
    'bitand({wide}, {wide})',
    '{wide}::TEXT::LARGEINT',
    'try_cast({wide} AS {INT|BIGINT})',
    '({wide!}::DECIMAL(38,2) * 3 - 1)::LARGEINT',
  ],
  decimal: [
    ...choices('decimal'),
    '{decimal} {+|-} {{decimal}|{int}}',
    '(({decimal} % 100)::DECIMAL(9,2) * (1 - {decimal!}))::DECIMAL(18,2)',
    '{int}::DECIMAL(18,2)',
    '({clustered!}::DECIMAL(30,2) % 1000)::DECIMAL(9,2)',
    '-{decimal}',
    'abs({decimal})',
    'round({decimal}, {1|0|-1})::DECIMAL(18,2)',
    'trunc({decimal})::DECIMAL(18,2)',
    'extract_second({timestamp})::DECIMAL(9,2)',
    'extract_millisecond({timestamp})::DECIMAL(9,2)',
    `(extract_epoch(${MOMENT}) % 100000)::DECIMAL(9,2)`,
  ],
  float: [
    ...choices('float'),
    '{float} {+|-} {{float}|{int}}',
    '{float} {*|/} {2|-4}',
    '-{float}',
    '{int}::DOUBLE',
    '{float}::TEXT::DOUBLE',
    'abs({float})',
    'sign({float})::DOUBLE',
    'trunc({float})',
    `date_part('{year|month|day|hour|dow}', {timestamp})::DOUBLE`,
  ],
  inexact: [
    ...['cbrt', 'sin', 'cos', 'atan', 'degrees', 'radians'].map((name) => `${name}({{float}|{int}|{decimal}})`),
    ...['sqrt', 'ln', 'log', 'log10', 'log2'].map((name) => `${name}(abs({{float}|{wide}::LARGEINT}) + 1)`),
    ...['exp', 'tan', 'asin', 'acos'].map((name) => `${name}(sin({float}))`),
    'log(3, abs({int}) + 1)',
    'power({float}, 2)',
    'pow(1.5, {int} % 9)',
    'atan2({int}, {int})',
    // DuckDB takes no volatile function as a window's key.
    'floor(random()) + {float}',
    "length(CASE WHEN {int!} < -1000000 THEN raise_error('never') ELSE {text} END)::DOUBLE",
    'pi() * {{float}|{wide}}',
    '{decimal} / nullif({decimal}, 0)',
    '{wide}::DOUBLE',
  ],
  text: [
    ...choices('text'),
    "{text} || {'-'|{text}|{int}::TEXT}",
    'textcat({text}, {text})',
    'concat({text}, {{text}|{int}|{date}})',
    'concat_ws({text}, {text}, {text})',
    '{{int}|{wide}|{decimal}::DECIMAL(18,2)|{date}|{timestamp}|{boolean}}::TEXT',
    `substring({text}, {1|2|3|${PLACE}}{|, 0|, 2|, ${PLACE}})`,
    'substr({text}, 2)',
    `left({text}, ${COUNT})`,
    `right({text}, ${COUNT})`,
    'lower({text})',
    'upper({text})',
    'initcap({text})',
    'trim({text})',
    'btrim({text}, {text})',
    'ltrim({text}{|, {text}})',
    'rtrim({text}{|, {text}})',
    `lpad({text}, ${PLACE} * 3, '{*|é😀}')`,
    `rpad({text}, ${PLACE} * 3, '{*|é😀}')`,
    `repeat({text}, ${COUNT})`,
    "replace({text}, {'a'|{text}}, {'ü'|''})",
    "translate({text}, 'aé😀x', '😀z')",
    "split_part({text}, '{ |b|em}', {1|2|-1})",
    'reverse({text})',
    'chr((abs({int} % 900) + {12353|128000})::INT)',
    'md5({text})',
    "unaccent(translate({text}, 'ß', ''))",
    "convert_from(convert_to({text}, 'UTF8'), 'UTF8')",
    `make_time(${PLACE}, 30, 1.5)::TEXT`,
    "regexp_replace({text}, '{[a-e]|(o)x|\\d+}', '{|<>}'{|, 'g'})",
    "to_char({timestamp}, '{YYYY-MM|DD HH24:MI:SS}')",
    `strftime(${MOMENT}, '{%Y-%m|%a %-d %B %y|%G-%V-%u %U %W %j|%I:%M:%S.%f %p}')`,
    "date_format({timestamp}, '%Y-%m-%d %H:%i')",
    `{dayname|monthname}(${MOMENT})`,
    "regexp_extract({text}, '{([a-e])(.)|(\\d+)(x)?}'{|, 1|, 2})",
    "(regexp_match({text} || 'e.', '(e)(.)'))[2]",
    "(regexp_split_to_array({text}, '[ e]+'))[1]",
    "array_to_string(ARRAY[{text}, 'x', {text}], ',')",
  ],
  date: [
    ...choices('date'),
    '{date} {+|-} ({int} % 20)::INT',
    '{timestamp}::DATE',
    'date({timestamp})',
    `last_day(${MOMENT})`,
    "to_date({date}::TEXT, 'YYYY-MM-DD')",
    "date_add({date}, INTERVAL '{1 month|3 days}')::DATE",
    "time_bucket(INTERVAL '{1 week|3 months}', {date})",
    '{date}::TEXT::DATE',
    `add_months({date}, ${COUNT} / 2)::DATE`,
    `make_date(2000 + ${COUNT}, ${PLACE} + 1, 28)`,
  ],
  timestamp: [
    ...choices('timestamp'),
    '{date}::TIMESTAMP',
    '{timestamp}::TEXT::TIMESTAMP',
    `date_trunc(${UNIT}, {timestamp})::TIMESTAMP`,
    `${MOMENT} {+|-} INTERVAL '{1 month|3 days|90 minutes}'`,
    `add_months({timestamp}, ${COUNT} / 2)`,
    'to_timestamp({int})::TIMESTAMP',
    "time_bucket(INTERVAL '{7 minutes|2 days|5 months}', {timestamp}{|, INTERVAL '1 hour'|, TIMESTAMP '2001-02-03 04:05:06'})",
    "date_bin(INTERVAL '{7 minutes|2 days}', {timestamp}, {timestamp})",
    "strptime(strftime({timestamp}, '%d %b %Y %I:%M %p'), '%d %b %Y %I:%M %p')",
    "try_strptime({{text}|{date}::TEXT}, '%Y-%d-%m')",
    "str_to_date({date}::TEXT, '%Y-%m-%d')",
    `make_timestamp(2000, ${PLACE} + 1, 28, ${PLACE}, 30, 1.5)`,
  ],
};

const ORDERED = '{{int}|{wide}|{decimal}|{float}|{text}|{date}|{timestamp}|{special!}}';
const SUMMED = '{{int}|{wide}|{decimal}|{float}}';

/** The aggregates that can also take OVER. */
const SUMMARIES = [
  'count(*)',
  `count(${ORDERED})`,
  `min(${ORDERED})`,
  `max(${ORDERED})`,
  `sum(${SUMMED})`,
  'avg({{int}|{clustered!}|{decimal}|{float}})',
  'bool_and({boolean})',
  'bool_or({boolean})',
];

/** Exact as floats, since DuckDB finds a place in decimal arithmetic. */
const FRACTION = '{0|0.125|0.25|0.5|0.75|1}';

export const AGGREGATE_FORMS: readonly string[] = [
  ...SUMMARIES,
  `count(DISTINCT ${ORDERED})`,
  `sum(DISTINCT ${SUMMED})`,
  ...['stddev', 'stddev_samp', 'stddev_pop', 'variance', 'var_samp', 'var_pop'].map(
    (name) => `${name}({{int!}|{decimal!}|{offset}})`,
  ),
  ...['bit_and', 'bit_or', 'bit_xor'].map((name) => `${name}({wide})`),
  'bit_xor(DISTINCT ({int})::BIGINT)',
  'median({|DISTINCT }{{int}|{float}|{offset}})',
  `quantile_cont({{int}|{float}}, ${FRACTION})`,
  `percentile_cont(${FRACTION}) WITHIN GROUP (ORDER BY {{int}|{float}}{| DESC})`,
  `percentile_disc(${FRACTION}) WITHIN GROUP (ORDER BY ${ORDERED})`,
  ...['quantile', 'quantile_disc'].map((name) => `${name}({|DISTINCT }${ORDERED}, ${FRACTION})`),
  'mode() WITHIN GROUP (ORDER BY {{int}|{text}|{date}}{| DESC})',
  ...['arg_min', 'arg_max', 'min_by', 'max_by'].map((name) => `${name}(${ORDERED}, {id|-id|nullif(id, 7)})`),
  ...['first', 'last', 'any_value'].map((name) => `${name}(${ORDERED} ORDER BY {int}{| DESC} NULLS {FIRST|LAST}, id)`),
  ...['regr_count', 'regr_avgx', 'regr_avgy', 'regr_sxx', 'regr_syy'].map((name) => `${name}({int!}, {decimal!})`),
  ...['covar_pop', 'covar_samp', 'regr_sxy'].map((name) => `${name}(id::BIGINT * id, id)`),
];

/** These take no FILTER, since they are wrapped in a call, or are a macro to DuckDB. */
export const WRAPPED_AGGREGATE_FORMS: readonly string[] = [
  'every({boolean})',
  // DuckDB gives NULL for no rows, and NaN where a variance is zero.
  'coalesce(count_if({boolean}), 0)',
  ...['corr', 'regr_slope', 'regr_intercept', 'regr_r2'].map(
    (name) => `nullif(${name}(id::BIGINT * id, id), 'NaN'::DOUBLE)`,
  ),
  "md5(string_agg({text}, ',' ORDER BY {int}, id))",
  "md5(array_to_string(array_agg(coalesce({wide}, 0) ORDER BY id DESC), ','))",
];

const KEY = `{${KEY_KINDS.map((kind) => `{${kind}}`).join('|')}}`;
const PARTITION = `{|PARTITION BY ${KEY}|PARTITION BY ${KEY}, ${KEY}}`;
const ORDER = `ORDER BY ${KEY}{| DESC| NULLS FIRST}`;
const ROWS = 'ROWS BETWEEN {UNBOUNDED PRECEDING|3 PRECEDING|CURRENT ROW} AND {CURRENT ROW|2 FOLLOWING}';

/** Those that count rows are ordered by `id` last, which leaves no ties. */
export const WINDOW_FORMS: readonly string[] = [
  ...AGGREGATE_FORMS.filter((call) => !call.includes('WITHIN GROUP')).map(
    (call) => `${call} OVER (${PARTITION} {|${ORDER}|${ORDER}, id ${ROWS}})`,
  ),
  `rank() OVER (${PARTITION} ${ORDER})`,
  `dense_rank() OVER (${PARTITION} ${ORDER})`,
  `{percent_rank|cume_dist}() OVER (${PARTITION} ${ORDER})`,
  `ntile({1|3|50}) OVER (${PARTITION} ${ORDER}, id)`,
  `nth_value(${KEY}, 2{| IGNORE NULLS}) OVER (${PARTITION} ${ORDER}, id ${ROWS})`,
  `row_number() OVER (${PARTITION} ${ORDER}, id)`,
  `lag(${KEY}{|, 2}) OVER (${PARTITION} ${ORDER}, id)`,
  `lead(${KEY}{|, 2}) OVER (${PARTITION} ${ORDER}, id)`,
  `first_value(${KEY}) OVER (${PARTITION} ${ORDER}, id ${ROWS})`,
  `last_value(${KEY}) OVER (${PARTITION} ${ORDER}, id ${ROWS})`,
];

/** PostgreSQL's functions that DuckDB lacks, or gives another meaning. */
export const DUCKDB_MACROS: string = [
  ...[...WHOLE_FIELDS, 'hour', 'minute', 'microsecond'].map(
    (field) => `extract_${field}(x) AS date_part('${field}', x)`,
  ),
  'extract_second(x) AS microsecond(x) * 0.000001',
  'extract_millisecond(x) AS microsecond(x) * 0.001',
  'extract_epoch(x) AS epoch_us(x)::DECIMAL(30,0) * 0.000001',
  'add_months(x, n) AS x + to_months(n)',
  'to_timestamp(x) AS make_timestamp(x::BIGINT * 1000000)',
  "to_char(x, f) AS if(f = 'YYYY-MM', strftime(x, '%Y-%m'), strftime(x, '%d %H:%M:%S'))",
  "date_format(x, f) AS strftime(x, '%Y-%m-%d %H:%M')",
  "to_date(x, f) AS strptime(x, '%Y-%m-%d')::DATE",
  "str_to_date(x, f) AS strptime(x, '%Y-%m-%d')",
  'date_bin(width, x, origin) AS time_bucket(width, x, origin)',
  "regexp_match(x, pattern) AS if(x IS NULL, NULL, [regexp_extract(x, '(e)(.)', 1), regexp_extract(x, '(e)(.)', 2)])",
  'unaccent(x) AS strip_accents(x)',
  'width_bucket(x, low, high, n) AS CASE WHEN x < low THEN 0 WHEN x >= high THEN n + 1 ELSE (x - low) * n // (high - low) + 1 END',
  'bit_shift_left(a, b) AS a << b',
  'bit_shift_right(a, b) AS a >> b',
  'bitand(a, b) AS a & b',
  'bitor(a, b) AS a | b',
  'bitxor(a, b) AS xor(a, b)',
  'octet_length(x) AS strlen(x)',
  'textcat(a, b) AS a || b',
  'btrim(x, y) AS trim(x, y)',
  `initcap(x) AS list_reduce(list_prepend(x[1:0], regexp_extract_all(x, '[\\pL\\pN]+|.')),
    lambda done, word: done || upper(word[1]) || lower(word[2:]))`,
  'regexp_like(x, pattern) AS regexp_matches(x, pattern)',
  'raise_error(x) AS error(x)',
  'cardinality(x) AS len(x)',
  'array_lower(x, dimension) AS 1',
  'array_upper(x, dimension) AS len(x)',
  'array_min(x) AS list_min(x)',
  'array_max(x) AS list_max(x)',
  'array_remove(x, unwanted) AS list_filter(x, lambda e: e IS DISTINCT FROM unwanted)',
  'convert_to(x, encoding) AS encode(x)',
  'convert_from(x, encoding) AS decode(x)',
  'every(x) AS bool_and(x)',
]
  .map((macro) => `CREATE MACRO ${macro}`)
  .join(';');
