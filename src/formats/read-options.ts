import type { DateOrder } from '../core/text/dates.js';

/** 'text' is PostgreSQL's COPY format. 'json' and 'jsonl' each read an array of objects or a run of them. */
export const INPUT_FORMATS = ['csv', 'tsv', 'tbl', 'text', 'json', 'jsonl', 'parquet', 'arrow'] as const;
export type InputFormat = (typeof INPUT_FORMATS)[number];

export type DecimalMark = '.' | ',';

/** 25% is 0.25, or 25, or in a new table stays text. */
export const PERCENT_READINGS = ['fraction', 'number', 'text'] as const;

/** The year from which a spreadsheet counts days. Nearly all use 1900. */
export const DATE_SYSTEMS = ['1900', '1904'] as const;

export const TOTALS_ACTIONS = ['skip', 'keep'] as const;

/** How to read an outside file. What is left out is worked out from the file's name and content. */
export interface ReadOptions {
  readonly format?: InputFormat;
  /** One ASCII character. */
  readonly delimiter?: string;
  /** One ASCII character, or '' if fields are never quoted. */
  readonly quote?: string;
  /** What precedes a quote inside a quoted field, if not another quote. */
  readonly escape?: string;
  readonly header?: boolean;
  /** Lines to pass over before the header or the first row. */
  readonly skip?: number;
  /** The unquoted text that stands for NULL, besides an empty field. */
  readonly null?: string | readonly string[];
  /** Whether spaces around unquoted text are dropped. */
  readonly trim?: boolean;
  /** Loads a row of empty fields as NULLs, instead of passing over it. */
  readonly keepBlankRows?: boolean;
  /** A WHATWG label, such as 'windows-1252'. UTF-8 by default. */
  readonly encoding?: string;
  readonly dateOrder?: DateOrder;
  readonly decimal?: DecimalMark;
  readonly percent?: (typeof PERCENT_READINGS)[number];
  /** Reads a number in a DATE or TIMESTAMP column as a spreadsheet's count of days. */
  readonly serialDates?: (typeof DATE_SYSTEMS)[number];
  /** For a last row with a label such as "Total". By default it is skipped if it holds sums, and else is an error. */
  readonly totals?: (typeof TOTALS_ACTIONS)[number];
  /** Reads as PostgreSQL's COPY does: nothing is worked out from the content, and values are spelled as in SQL. */
  readonly strict?: boolean;
}
