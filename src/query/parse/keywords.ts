/** Words that are names only when quoted: PostgreSQL's reserved words, less those that this grammar has no use for. */
export const RESERVED: ReadonlySet<string> = new Set(
  `all and any array as asc between both case cast check collate column constraint create cross current_date
  current_timestamp default desc distinct else end except false fetch for foreign from full group having ilike in inner
  intersect into is isnull join lateral leading left like limit localtimestamp natural not notnull null offset on or
  order outer primary references returning right select similar some table tablesample then to trailing true union
  unique using when where window with`.split(/\s+/),
);

/** Valid SQL that Bitloom lacks, by the token at which the grammar gives up. */
export const MISSING_FEATURES: ReadonlyMap<string, string> = new Map([
  ['check', 'CHECK constraints'],
  ['foreign', 'foreign keys'],
  ['references', 'foreign keys'],
  ['exclude', 'EXCLUDE'],
  ['placing', 'OVERLAY'],
  ['similar', 'SIMILAR TO'],
  ['tablesample', 'TABLESAMPLE'],
  ...['<<', '>>'].map((operator): [string, string] => [operator, 'bit shifts']),
]);

/** The first words of statements that Bitloom lacks. */
export const MISSING_STATEMENTS: ReadonlySet<string> = new Set(
  `call checkpoint cluster comment declare do execute fetch grant listen load lock merge move
  notify prepare refresh reindex replace revoke use`.split(/\s+/),
);
