import type { DateOrder } from '../core/text/dates.js';

/** 'text' is PostgreSQL's COPY format. 'json' and 'jsonl' each read an array of objects or a run of them. */
export const INPUT_FORMATS = ['csv', 'tsv', 'tbl', 'text', 'json', 'jsonl', 'parquet', 'arrow'] as const;
export type InputFormat = (typeof INPUT_FORMATS)[number];

export type DecimalMark = '.' | ',';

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
  /** Reads as PostgreSQL's COPY does: nothing is worked out from the content, and values are spelled as in SQL. */
  readonly strict?: boolean;
}
