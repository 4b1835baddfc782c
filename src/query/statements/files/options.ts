// The named options of read_csv, read_json and read_parquet: COPY's, and DuckDB's spellings.

import { sameName } from '../../../core/names.js';
import { type SqlType, TEXT } from '../../../core/values/types.js';
import type { LoadOptions } from '../../../table/load/options.js';
import { resolveType } from '../../bind/bind.js';
import type { Option } from '../../parse/ast.js';
import { TokenCursor } from '../../parse/cursor.js';
import { errorAt } from '../../parse/errors.js';
import { parseTypeName } from '../../parse/expressions/type-names.js';
import type { FileCall, FileOption, FileReader } from '../../parse/queries/files.js';
import { badOption, booleanOption, choiceOption, integerOption, unsupportedOption } from '../options.js';
import { FROM_OPTIONS } from '../rows/copy.js';

export interface FileOptions extends LoadOptions {
  /** Types that are not left to inference. */
  readonly types?: readonly { readonly name: string; readonly type: SqlType }[];
  readonly allText?: boolean;
  readonly filename?: boolean;
  /** Whether directories named like `year=2024` give columns, as they do by default. */
  readonly partitioned?: boolean;
  /** Reads all rows for their types, even where a guess would do. */
  readonly readThrough?: boolean;
}

type Readers = Readonly<Record<string, (option: FileOption) => FileOptions>>;

function single(read: (option: Option) => FileOptions): (option: FileOption) => FileOptions {
  return (option) => {
    const { name, values, keys, position } = option;
    if (keys || values.length > 1) throw errorAt(option, 'invalid', `${name} takes one value`, '22023');
    return read({ name, value: values[0], position });
  };
}

function ofCopy(...names: string[]): Readers {
  return Object.fromEntries(names.map((name) => [name, single(FROM_OPTIONS[name])]));
}

/** For an option that may only ask for what is done anyway. */
function always(value: boolean): (option: FileOption) => FileOptions {
  return single((option) => {
    if (booleanOption(option) !== value) throw badOption(option, String(value));
    return {};
  });
}

function typesOf(option: FileOption): NonNullable<FileOptions['types']> {
  const { name, keys, values, position } = option;
  if (!keys) throw errorAt(option, 'invalid', `${name} is written as {'column': 'TYPE', ...}`, '22023');
  return values.map((value, i) => {
    try {
      const cursor = new TokenCursor(value);
      const type = resolveType(parseTypeName(cursor));
      if (cursor.token.kind !== 'end') throw cursor.unexpected('the end');
      return { name: keys[i], type };
    } catch {
      throw badOption({ name: `the type of ${keys[i]}`, value, position }, 'a type of SQL');
    }
  });
}

const COMMON: Readers = {
  filename: single((option) => ({ filename: booleanOption(option) })),
  union_by_name: always(true),
  hive_partitioning: single((option) => ({ partitioned: booleanOption(option) })),
};

const OF_TEXT: Readers = {
  ...COMMON,
  ...ofCopy('encoding', 'date_order', 'decimal', 'percent', 'serial_dates'),
  auto_detect: always(true),
  sample_size: single((option) => ({ readThrough: integerOption(option) < 0 })),
  columns: (option) => ({ types: typesOf(option), columns: option.keys }),
  types: (option) => ({ types: typesOf(option) }),
};

const delimiter = single(({ value }) => ({ delimiter: value === '\\t' ? '\t' : value }));
const nulls = ({ values }: FileOption): FileOptions => ({ null: values });
const names = ({ values }: FileOption): FileOptions => ({ columns: values });

const READERS: Readonly<Record<FileReader, Readers>> = {
  parquet: COMMON,
  json: {
    ...OF_TEXT,
    format: single((option) => {
      choiceOption(option, ['auto', 'array', 'newline_delimited', 'nd', 'unstructured']);
      return {};
    }),
  },
  csv: {
    ...OF_TEXT,
    ...ofCopy('header', 'quote', 'escape', 'skip', 'trim', 'totals'),
    format: single((option) => ({ format: choiceOption(option, ['csv', 'tsv', 'tbl', 'text']) })),
    delimiter,
    delim: delimiter,
    sep: delimiter,
    null: nulls,
    nullstr: nulls,
    names,
    column_names: names,
    column_types: OF_TEXT.types,
    dtypes: OF_TEXT.types,
    decimal_separator: OF_TEXT.decimal,
    keep_blank_rows: single((option) => ({ keepBlankRows: booleanOption(option) })),
    all_varchar: single((option) => ({ allText: booleanOption(option) })),
  },
};

export function fileOptions({ reader, options }: FileCall): FileOptions {
  if (!reader) return {};
  const readers = READERS[reader];
  const parts = options.map((option) => {
    if (Object.hasOwn(readers, option.name)) return readers[option.name](option);
    throw unsupportedOption({ ...option, value: '' }, `read_${reader} option`, Object.keys(readers));
  });
  const implied: FileOptions = reader === 'csv' ? {} : { format: reader };
  const stated: FileOptions = Object.assign(implied, ...parts);
  // The columns of JSON pick from its keys.
  return reader === 'json' && stated.columns ? { ...stated, ignoreUnknown: true } : stated;
}

export function statedType({ types, allText }: FileOptions, column: string): SqlType | undefined {
  return types?.find(({ name }) => sameName(name, column))?.type ?? (allText ? TEXT : undefined);
}
