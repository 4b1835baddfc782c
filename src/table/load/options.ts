import { BitloomError } from '../../core/errors.js';
import type { Field } from '../../core/values/types.js';
import {
  CHARACTER,
  checkFormatOptions,
  either,
  FLAG,
  FUNCTION,
  type OptionRule,
  oneOf,
  STRING,
  STRINGS,
} from '../../formats/check-options.js';
import type { InputSource } from '../../formats/input/input.js';
import {
  DATE_SYSTEMS,
  INPUT_FORMATS,
  PERCENT_READINGS,
  type ReadOptions,
  TOTALS_ACTIONS,
} from '../../formats/read-options.js';
import type { TableSpec } from '../definitions.js';

export type LoadSource = InputSource | readonly InputSource[];

export interface LoadProgress {
  /** Of the source as stored, so compressed bytes for gzip. Starts again if the source must be read a second time. */
  readonly bytes: number;
  /** Undefined for a stream. */
  readonly totalBytes: number | undefined;
  readonly rows: number;
}

export interface LoadOptions extends ReadOptions {
  /** The columns that the source's fields go to, in order. The others take their defaults. */
  readonly columns?: readonly string[];
  /** Drops the source's columns that the table lacks, instead of failing. */
  readonly ignoreUnknown?: boolean;
  /** Columns that get a bitmap index in the same pass, when the load creates the table. */
  readonly index?: readonly string[];
  /** A CSV file that receives bad rows and their reasons. Without it, a bad row fails the load. */
  readonly rejects?: string;
  /** Names this load. Another with the same label and table changes nothing, and gets this one's result. */
  readonly label?: string;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: LoadProgress) => void;
}

/** The schema that goes with a `.tbl` file's name, such as 'lineitem', if there is one. */
export type StandardSchemas = (name: string) => TableSpec | undefined;

export interface TableLoadResult {
  readonly rows: number;
  readonly rejected: number;
  /** Whether the load created the table. */
  readonly created: boolean;
  readonly columns: readonly Field[];
  /** What was passed over or converted on the way, in sentences for the user. */
  readonly notes: readonly string[];
}

const MAX_LABEL_LENGTH = 128;

const RULES: Readonly<Record<keyof LoadOptions, OptionRule>> = {
  format: oneOf(INPUT_FORMATS),
  delimiter: CHARACTER,
  quote: either(CHARACTER, oneOf([''])),
  escape: CHARACTER,
  header: FLAG,
  skip: { accepts: (value) => Number.isSafeInteger(value) && Number(value) >= 0, expected: 'a count of lines' },
  null: either(STRING, STRINGS),
  trim: FLAG,
  keepBlankRows: FLAG,
  encoding: STRING,
  dateOrder: oneOf(['mdy', 'dmy']),
  decimal: oneOf(['.', ',']),
  percent: oneOf(PERCENT_READINGS),
  serialDates: oneOf(DATE_SYSTEMS),
  totals: oneOf(TOTALS_ACTIONS),
  strict: FLAG,
  columns: STRINGS,
  ignoreUnknown: FLAG,
  index: STRINGS,
  rejects: STRING,
  label: {
    accepts: (value) =>
      typeof value === 'string' && value !== '' && value.length <= MAX_LABEL_LENGTH && value.isWellFormed(),
    expected: `a string of 1 to ${MAX_LABEL_LENGTH} characters`,
  },
  signal: { accepts: (value) => value instanceof AbortSignal, expected: 'an AbortSignal' },
  onProgress: FUNCTION,
};

export function checkLoadOptions(options: LoadOptions): void {
  checkFormatOptions(options, RULES);
  if (options.columns?.length === 0) throw new BitloomError('invalid', 'the option columns must name at least one');
}
