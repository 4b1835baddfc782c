/** Words that are names only when quoted: PostgreSQL's reserved words, less those that this grammar has no use for. */
export const RESERVED: ReadonlySet<string> = new Set(
  `all and any array as asc between both case cast check collate column constraint create cross current_date
  current_timestamp default desc distinct else end except false fetch for foreign from full group having ilike in inner
  intersect into is isnull join lateral leading left like limit localtimestamp natural not notnull null offset on or
  order outer primary references returning right select similar some table tablesample then to trailing true union
  unique using when where window with`.split(/\s+/),
);
