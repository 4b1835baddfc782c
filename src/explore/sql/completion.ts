import type { Completion, CompletionSource } from '@codemirror/autocomplete';
import { ifNotIn } from '@codemirror/autocomplete';
import { SQLDialect, type SQLNamespace, sql } from '@codemirror/lang-sql';
import type { Extension } from '@codemirror/state';
import type { TableInfo } from '../../api/index.js';
import { bareName, KEYWORDS, sqlName } from './names.js';

const DIALECT = SQLDialect.define({
  keywords: [...KEYWORDS].join(' '),
  types: 'bigint boolean bytea date decimal double int interval json real smallint text time timestamp uuid varchar',
  doubleDollarQuotedStrings: true,
});

/** Highlighting's grammar, and completion of keywords, tables and columns. */
export function sqlLanguage(tables: readonly TableInfo[]): Extension {
  const schemas = new Map<string, [string, SQLNamespace][]>();
  for (const table of tables) {
    const name = bareName(table);
    const self = { label: name, apply: sqlName(name), type: 'class', detail: 'table', boost: 1 };
    const entries = schemas.get(table.schema) ?? [];
    entries.push([escapeDots(name), { self, children: columnsOf(table) }]);
    schemas.set(table.schema, entries);
  }
  const schema = Object.fromEntries([...schemas].map(([name, own]) => [escapeDots(name), Object.fromEntries(own)]));
  return [
    sql({ dialect: DIALECT, schema, defaultSchema: 'public', upperCaseKeywords: true }),
    DIALECT.language.data.of({
      autocomplete: ifNotIn(['String', 'QuotedIdentifier', 'LineComment', 'BlockComment'], bareColumns(tables)),
    }),
  ];
}

function escapeDots(name: string): string {
  return name.replaceAll('.', '\\.');
}

function columnsOf({ columns }: TableInfo): Completion[] {
  return columns.map(({ name, type }) => ({
    label: name,
    apply: sqlName(name),
    type: 'property',
    detail: type,
    boost: 2,
  }));
}

/** CodeMirror offers columns only after a dot. These are those of the tables that the text names, or else of all. */
function bareColumns(tables: readonly TableInfo[]): CompletionSource {
  return (context) => {
    const word = context.matchBefore(/[\p{L}\p{N}_]*/u);
    if (!word || (word.text === '' && !context.explicit)) return null;
    if (context.matchBefore(/(\.|\b(from|join)\s+)[\p{L}\p{N}_]*/iu)) return null;
    const text = context.state.doc.toString().toLowerCase();
    const named = tables.filter((table) => text.includes(bareName(table).toLowerCase()));
    return { from: word.from, options: (named.length > 0 ? named : tables).flatMap(columnsOf) };
  };
}
