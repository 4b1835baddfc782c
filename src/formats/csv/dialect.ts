import type { InputFormat, ReadOptions } from '../read-options.js';

/** How delimited text is laid out. Characters are single ASCII ones, or '' for none. */
export interface Dialect {
  readonly delimiter: string;
  readonly quote: string;
  /** What precedes a quote inside a quoted field. */
  readonly escape: string;
  /** PostgreSQL's text format, in which a backslash starts an escape anywhere. */
  readonly backslashes: boolean;
  /** The unquoted fields that stand for NULL. */
  readonly nulls: readonly string[];
  readonly trim: boolean;
  /** One space follows each delimiter, and is no part of the field. */
  readonly spaced: boolean;
  readonly keepBlankRows: boolean;
  /** As in PostgreSQL: no spaces around quotes, no delimiter after the last field, and `\.` is no row. */
  readonly strict: boolean;
}

/** Whether only a delimiter, a quote or a line end can end a field, or change its text. */
export function hasPlainText({ escape: escapeMark, quote, backslashes }: Dialect): boolean {
  return escapeMark === quote && !backslashes;
}

const DELIMITERS: Partial<Record<InputFormat, string>> = { tsv: '\t', text: '\t', tbl: '|' };

/** What the format and the options say, before any look at the content. */
export function statedDialect(format: InputFormat, options: ReadOptions): Dialect {
  const backslashes = format === 'text';
  const strict = options.strict ?? backslashes;
  const quote = backslashes ? '' : (options.quote ?? (format === 'tbl' ? '' : '"'));
  const stated = options.null === undefined ? undefined : [options.null].flat();
  return {
    delimiter: options.delimiter ?? DELIMITERS[format] ?? ',',
    quote,
    escape: options.escape ?? quote,
    backslashes,
    nulls: strict || backslashes ? (stated ?? [backslashes ? '\\N' : '']) : ['', ...(stated ?? [])],
    trim: options.trim ?? false,
    spaced: false,
    keepBlankRows: options.keepBlankRows ?? strict,
    strict,
  };
}
