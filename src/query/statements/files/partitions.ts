// Hive's layout, which Spark and DuckDB also write: a directory named `year=2024` gives a column to the files below it.

import { unescape as percentDecode } from 'node:querystring';
import { BitloomError } from '../../../core/errors.js';
import { sameName } from '../../../core/names.js';
import { parseValue } from '../../../core/values/text-values.js';
import { BIGINT, DATE, type Field, type SqlType, TEXT, TIMESTAMP } from '../../../core/values/types.js';
import { compareScalars, type Scalar } from '../../../core/values/values.js';
import type { FileOptions } from './options.js';

/** A column that has one value in each file. */
export interface PathColumn extends Field {
  readonly values: readonly (Scalar | null)[];
}

const NULL_NAMES = ['NULL', '__HIVE_DEFAULT_PARTITION__'];

/** A number with a leading zero stays text. */
const SPELLINGS: readonly (readonly [RegExp, SqlType])[] = [
  [/^(0|-?[1-9]\d*)$/, BIGINT],
  [/^\d{4}-\d\d-\d\d$/, DATE],
  [/^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?)?$/, TIMESTAMP],
];

/** The columns that come from `paths`. One that the files themselves have, among `stored`, is read from them. */
export function pathColumns(paths: readonly string[], stored: readonly Field[], options: FileOptions): PathColumn[] {
  const columns: PathColumn[] = options.filename ? [{ name: 'filename', type: TEXT, values: paths }] : [];
  if (options.partitioned === false) return columns;
  const partitions = paths.map(partitionOf);
  for (const name of [...new Set(partitions.flatMap((partition) => [...partition.keys()]))].sort(compareScalars)) {
    if ([...stored, ...columns].some((field) => sameName(field.name, name))) continue;
    const texts = partitions.map((partition) => partition.get(name) ?? null);
    columns.push({ name, ...typed(texts) });
  }
  return columns;
}

function partitionOf(path: string): Map<string, string | null> {
  const directories = path.matchAll(/(?<=^|[/\\])([^/\\=]+)=([^/\\=]*)(?=[/\\])/g);
  return new Map(
    Array.from(directories, ([, key, value]) => [
      percentDecode(key),
      NULL_NAMES.includes(value) ? null : percentDecode(value),
    ]),
  );
}

function typed(texts: readonly (string | null)[]): Omit<PathColumn, 'name'> {
  const present = texts.filter((text) => text !== null);
  const type = SPELLINGS.find(([spelling]) => present.length > 0 && present.every((text) => spelling.test(text)))?.[1];
  try {
    if (type) return { type, values: texts.map((text) => (text === null ? null : parseValue(text, type))) };
  } catch (error) {
    // A value such as 2024-02-30 only looks like its type.
    if (!(error instanceof BitloomError)) throw error;
  }
  return { type: TEXT, values: texts };
}
