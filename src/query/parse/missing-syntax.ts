// The SQL of PostgreSQL, DuckDB and Doris that Bitloom lacks. The table is read only where the grammar has given up, so
// it can turn a syntax error into a refusal by name, but can never refuse a statement that parses.

/**
 * A feature's name, and the runs of tokens that show it. A run fits if the parser stopped at one of its tokens. The
 * first that fits wins.
 *
 * - `a|b` is either token, `_` is any, and a word in capitals is a kind of token: see name-missing.ts.
 * - `^ a` is a run that starts the statement.
 * - `a b ... c` is the run `c`, in a statement that starts with `a b`.
 *
 * In a name, `%` is replaced by the words and symbols that the run spells out, less those before a `...`.
 */
type MissingSyntax = readonly [feature: string, ...runs: string[]];

function anyOf(words: string): string {
  return words.split(/\s+/).join('|');
}

const VERBS = anyOf(`admin attach backup call checkpoint clean cluster detach do export
  grant help import install kill listen load lock merge notify pause pragma reassign recover refresh
  reindex replace restore resume revoke stop switch sync uninstall unlock unset use`);

const OBJECTS = anyOf(`aggregate cast catalog collation conversion database domain encryptkey extension file function
  group job language macro operator owned policy procedure publication repository resource role routine rule
  secret sequence server statistics stats subscription system tablespace transform trigger type user`);

const TWO_WORD_OBJECTS = [
  'materialized|recursive view',
  'external|foreign|unlogged table',
  'constraint|event trigger',
  'persistent secret',
  'access method',
  'default privileges',
  'foreign data',
  'routine load',
  'row|storage|workload policy|vault|group',
  'text search',
];

const STATEMENTS: readonly MissingSyntax[] = [
  ['the % statement', `^ ${VERBS}`, '^ force checkpoint|install', '^ security label'],
  ['BUILD INDEX; CREATE INDEX also indexes the rows that exist', '^ build index'],
  [
    '%',
    ...[...TWO_WORD_OBJECTS, OBJECTS].flatMap((object) => [
      `^ create|drop|alter ${object}`,
      `^ create temp|temporary ${object}`,
      `^ create or replace ${object}`,
      `^ create or replace temp|temporary ${object}`,
    ]),
  ],
  [
    '%',
    '^ alter view|index',
    '^ create or replace index',
    '^ copy from database',
    '^ copy into',
    '^ set transaction snapshot',
  ],
  ['%', '^ set role|constraints|variable|password|property _', '^ set session authorization _'],
  ['%', '^ cancel load|export|backup|restore|build|decommission', '^ show|cancel alter table rollup|materialized'],
  ['%', '^ explain graph|tree|plan|parsed|analyzed|rewritten|optimized|physical|shape|memo|distributed'],
  ['%', '^ show full columns|tables|processlist', '^ show table status|stats', '^ show all tables'],
  ['%', '^ show create database|catalog|function|load|materialized|routine', '^ show tables like|from|in|where'],
  ['SHOW VARIABLES; use SHOW ALL', '^ show session|global variables'],
  ['DESCRIBE ... %', 'describe|desc ... all'],
  ['ANALYZE ... %', 'analyze ... with sync|sample'],
  ['labels on writes', 'with label NAME'],
];

const DEFINITIONS: readonly MissingSyntax[] = [
  ['WITH CHECK OPTION', 'with check option', 'with local|cascaded check option'],
  ['CHECK constraints', 'check'],
  ['foreign keys', 'foreign', 'references'],
  ['EXCLUDE constraints', 'create|alter ... exclude using'],
  ['deferrable constraints', 'deferrable', 'not deferrable', 'initially deferred|immediate'],
  [
    'column types in CREATE TABLE ... AS; cast in the query',
    'create ... ) as select|with|values',
    'create ... ) as ( select|with|values',
  ],
  ['generated columns', 'create|alter ... NAME|) as ('],
  [
    '%',
    'create|alter ... on update',
    'create ... without oids',
    'create ... broker properties',
    'create ... nulls not distinct',
  ],
  [
    '% on a column',
    'create|alter ... compression|storage NAME',
    'create ... using compression',
    'create|alter ... NAME|) key',
  ],
  ['tablespaces', 'create|alter ... tablespace NAME'],
  ['table access methods', 'create table ... ) using NAME'],
  ['typed tables', '^ create table NAME of'],
  ['tables with no columns', '^ create table NAME ( )'],
  ['CREATE TABLE ... %', 'create table ... ) order by', 'create ... as execute'],
  ['options of a view', 'create ... view NAME with ('],
  ['comments on a view', 'create view|or ... comment TEXT|QUOTED'],
  ['operator classes', 'create index ... ( NAME NAME )'],
  ['DROP INDEX ... %', 'drop index ... cascade|restrict'],
  [
    'partitions',
    'partition|partitions (',
    'alter ... temporary|attach|detach|replace partition NAME',
    'select|insert|truncate ... NAME partition NAME',
  ],
  ['ONLY, since no table inherits from another', 'table|on|from|update|truncate only NAME _'],
  [
    'ALTER TABLE ... %',
    ...[
      'owner to',
      'order by',
      'replace with table',
      'replica identity',
      'validate constraint',
      'cluster on',
      'inherit',
      'reset',
      'enable|disable|force row level security',
      'enable|disable trigger|rule|feature',
      'set logged|unlogged|without|access',
      'modify distribution _ _',
      'modify engine _',
      'modify column NAME comment _',
    ].map((run) => `alter table ... ${run}`),
  ],
  ['rollups', 'alter table ... to|from|in NAME END'],
];

const TYPES: readonly MissingSyntax[] = [
  [
    'the type %',
    'struct|map|enum|agg_state|variant OPENER _',
    'create|alter ... NAME union OPENER',
    'bit varying',
    'national character|char',
  ],
  ['interval fields such as YEAR TO MONTH', 'interval year|month|day|hour|minute|second'],
  ['the type %', 'signed integer|int'],
  ['arrays of arrays', 'array [ ['],
];

const QUERIES: readonly MissingSyntax[] = [
  ['TABLESAMPLE', 'tablesample'],
  [
    '%',
    'using sample',
    'into outfile',
    'lateral view',

    'where current of',
  ],
  ['UNION BY NAME', 'union by name', 'union all|distinct by name'],
  ['MINUS; use EXCEPT', 'minus select|('],
  ['a SELECT with no columns', 'select from'],
  ['SELECT TOP; use LIMIT', 'select top NUMBER'],
  ['LIMIT with a percentage', 'limit NUMBER percent', 'limit NUMBER % END|)|offset'],
  ['SELECT %', '* rename|except ( NAME', '* rename|like|ilike|glob'],
  ['an alias before its expression', 'select|, NAME :'],
  ['an alias for the columns of USING', 'using ( NAME ) as'],
  ['join hints', 'join ['],
  ['time travel', 'at ( version|timestamp =|=>', 'for version|time|system_time as of'],
  ['ROWS FROM', 'rows from ('],
  ['%', 'tablet OPENER NUMBER', 'match_recognize OPENER _ _'],
  ['column definitions after a function', ') as NAME ( NAME NAME', ') as ( NAME'],
  ['a database before the name of a schema', 'from|join|table|into|update NAME . NAME .'],
  ['%', '^ insert or replace|ignore', '^ insert ignore'],
  ['INSERT ... %', 'insert ... by name|position'],
  ['INSERT ... SET', '^ insert into NAME set'],
  ['assigning to part of a column', 'update ... set|, NAME [|.', 'insert ... (|, NAME ['],
  ['% in UPDATE or DELETE', 'update|delete ... order by', 'update|delete ... limit', 'update ... join'],
];

const EXPRESSIONS: readonly MissingSyntax[] = [
  ['map literals', 'map {'],
  ['struct literals', '{'],
  ['the fields of a row', ') . *'],
  ['lambdas', 'lambda NAME :|,'],
  ['list comprehensions', 'for NAME in'],
  ['a step in a slice', '[ _ : _ :'],
  ['calls chained by a dot', ') . NAME ('],
  ['arguments named by :=', 'NAME : ='],
  ['named parameters; use $1 or ?', '$ NAME', '=|(|,|<|>|select : NAME'],
  ['columns named by position', 'select|,|by # NUMBER'],
  ['variables', 'set @', 'select|,|=|( @ @ NAME'],
  ['the operator %', '* *', '= =', 'CARET @', '@ @', '< ->', 'BAR /', '@ ?', '@|!|~'],
  ['SIMILAR TO', 'similar', 'not similar'],
  [
    'the operator %',
    'div|xor|glob|regexp|rlike|overlaps _',
    'not glob|regexp|rlike',
    'match_phrase_prefix|match_phrase_edge|match_regexp _',
  ],
  ['IN without parentheses; for an array, use = ANY(...)', 'NAME|NUMBER|TEXT in NAME|['],
  [
    '%',
    'is json|normalized|document|of',
    'is not json|normalized|document|of',
    'at local',
    'collation for',
    'variadic NAME',
    'separator TEXT',
  ],
  ['OVERLAY', 'placing'],
  ['CONVERT ... USING', 'convert ( _ using'],
  ['XML', `${anyOf('xmlelement xmlparse xmlserialize xmlpi xmlroot xmlexists xmltable')} ( _ _`],
  [
    'the SQL/JSON forms of %',
    'json_table OPENER _ _ _ _',
    'json_object|json_objectagg OPENER _ _',
    'json_value|json_query OPENER _ _ _ _',
  ],
  ['numbers with a base or underscores', 'ODD_NUMBER'],
];

/** What follows SHOW in other engines, and would be taken for the name of a setting. */
export const MISSING_LISTINGS: ReadonlySet<string> = new Set(
  `backends backup build catalogs column data databases engines frontends functions grants load partitions proc
  processlist restore roles routine schemas status tablet tablets variables views warnings`.split(/\s+/),
);

export const MISSING_SYNTAX: readonly MissingSyntax[] = [
  ...STATEMENTS,
  ...DEFINITIONS,
  ...TYPES,
  ...QUERIES,
  ...EXPRESSIONS,
];
