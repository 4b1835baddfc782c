import { BitloomError } from '../core/errors.js';
import { CHARACTER, checkFormatOptions, FLAG, FUNCTION, type OptionRule, oneOf, STRING } from './check-options.js';

/** 'text' is PostgreSQL's COPY format. 'arrow' is the IPC file format, and 'arrows' the IPC stream format. */
export const OUTPUT_FORMATS = ['csv', 'tsv', 'text', 'json', 'jsonl', 'arrow', 'arrows', 'parquet'] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

export interface WriteOptions {
  readonly format: OutputFormat;
  /** By default 'csv' and 'tsv' have a header and 'text' has none. */
  readonly header?: boolean;
  readonly delimiter?: string;
  readonly quote?: string;
  /** What stands for NULL: by default nothing in 'csv' and 'tsv', and \N in 'text'. */
  readonly null?: string;
  /** Writes text that a spreadsheet would run as it is. Otherwise 'csv' and 'tsv' put an apostrophe before it. */
  readonly keepFormulas?: boolean;
  /** Is told, in a sentence for the user, if values were not written as they are. */
  readonly onNote?: (note: string) => void;
}

const RULES: Readonly<Record<keyof WriteOptions, OptionRule>> = {
  format: oneOf(OUTPUT_FORMATS),
  header: FLAG,
  delimiter: CHARACTER,
  quote: CHARACTER,
  null: STRING,
  keepFormulas: FLAG,
  onNote: FUNCTION,
};

export function checkWriteOptions(options: WriteOptions): void {
  checkFormatOptions(options, RULES);
  const { format, delimiter = format === 'csv' ? ',' : '\t' } = options;
  const delimited = format === 'csv' || format === 'tsv' || format === 'text';
  const misplaced = (['delimiter', 'quote', 'null'] as const).find(
    (name) => options[name] !== undefined && (!delimited || (name === 'quote' && format === 'text')),
  );
  if (misplaced) throw new BitloomError('invalid', `the option ${misplaced} does not apply to the format ${format}`);
  // A backslash before any of these would mean something else.
  if (format === 'text' && /[\\.a-zN\d]/.test(delimiter)) {
    throw new BitloomError('invalid', `the format text cannot have ${delimiter} as its delimiter`);
  }
  if ([delimiter, options.quote ?? '"', '\n', '\r'].some((character) => options.null?.includes(character))) {
    throw new BitloomError('invalid', 'the text for NULL cannot hold the delimiter, the quote or a line end');
  }
}
