// A database's tables and views as TypeScript, in the form that `api/schema-types.ts` reads.
import type { Column, Contents, IdentityInfo, TableOutline, ViewInfo } from '../../api/index.js';
import { escapeControls } from './terminal.js';

/** Every other type is printed as `Sql<'NAME'>`. */
const PLAIN_TYPES: Readonly<Record<string, string>> = {
  BOOLEAN: 'boolean',
  TINYINT: 'number',
  SMALLINT: 'number',
  INT: 'number',
  REAL: 'number',
  DOUBLE: 'number',
  BIGINT: 'bigint',
  LARGEINT: 'bigint',
  CHAR: 'string',
  VARCHAR: 'string',
  TEXT: 'string',
  BYTEA: 'Uint8Array',
};

interface Member extends Column {
  readonly nullable: boolean;
  readonly default: string | null;
  readonly identity?: IdentityInfo;
}

export function schemaSource({ tables, views }: Contents): string {
  // A view does not record which of its columns can be NULL.
  const viewed = (column: Column): Member => ({ ...column, nullable: true, default: null });
  // 's.t' may be both a name in `public` and a name in schema `s`. The API takes it for the first.
  const inPublic = new Set([...tables, ...views].filter(({ schema }) => schema === 'public').map(({ name }) => name));
  const isReachable = ({ name, schema }: TableOutline | ViewInfo): boolean =>
    schema === 'public' || !inPublic.has(name);
  const entries = [
    ...tables.filter(isReachable).map(({ name, columns }) => `  ${key(name)}: ${members(columns)};\n`),
    ...views.filter(isReachable).map(({ name, columns }) => `  ${key(name)}: View<${members(columns.map(viewed))}>;\n`),
  ];
  const needsSql = [...tables, ...views].some(({ columns }) => columns.some(({ type }) => !PLAIN_TYPES[baseOf(type)]));
  const imported = [...(needsSql ? ['Sql'] : []), ...(views.length > 0 ? ['View'] : [])];
  const imports = imported.length > 0 ? `import type { ${imported.join(', ')} } from 'bitloom';\n` : '';
  const heading = '// Printed by `bitloom types`. A ? marks a column that has a default.\n';
  return `${heading}${imports}\nexport interface Schema {\n${entries.join('')}}\n`;
}

function members(columns: readonly Member[]): string {
  const lines = columns.map(
    ({ name, type, nullable, default: fallback, identity }) =>
      `    ${key(name)}${fallback === null && !identity ? '' : '?'}: ${typeFor(type)}${nullable ? ' | null' : ''};\n`,
  );
  return `{\n${lines.join('')}  }`;
}

function typeFor(sqlType: string): string {
  const base = baseOf(sqlType);
  const scalar = PLAIN_TYPES[base] ?? `Sql<'${base}'>`;
  return sqlType.endsWith('[]') ? `(${scalar} | null)[]` : scalar;
}

/** 'DECIMAL' of 'DECIMAL(15,2)[]'. */
function baseOf(sqlType: string): string {
  return sqlType.split(/[([]/)[0];
}

/** A name stays text, both to the compiler and to a terminal. */
function key(name: string): string {
  return /^[a-z_$][\w$]*$/i.test(name) ? name : escapeControls(JSON.stringify(name));
}
