import { BitloomError } from '../../../core/errors.js';
import { sameName } from '../../../core/names.js';
import { DATE_SYSTEMS, INPUT_FORMATS, PERCENT_READINGS, TOTALS_ACTIONS } from '../../../formats/read-options.js';
import { OUTPUT_FORMATS, type WriteOptions } from '../../../formats/write-options.js';
import type { LoadOptions } from '../../../table/load/options.js';
import type { Transaction } from '../../../table/transaction.js';
import { findColumn } from '../../bind/bind.js';
import type { CopyFrom, CopyTo, Option } from '../../parse/ast.js';
import { booleanOption, choiceOption, integerOption, unsupportedOption } from '../options.js';
import { done, type Outcome } from '../outcome.js';
import type { CallInputs, StatementScope } from '../scope.js';
import { defaultMaker } from './default-maker.js';
import { exportQuery, type FileExportOptions } from './export.js';

type OptionReaders<Options> = Readonly<Record<string, (option: Option) => Options>>;

const SHARED_OPTIONS = {
  delimiter: ({ value }) => ({ delimiter: value }),
  quote: ({ value }) => ({ quote: value }),
  null: ({ value }) => ({ null: value }),
  header: (option) => ({ header: booleanOption(option) }),
} satisfies OptionReaders<Partial<WriteOptions>>;

export const FROM_OPTIONS: OptionReaders<LoadOptions> = {
  ...SHARED_OPTIONS,
  format: (option) => ({ format: formatOption(option, INPUT_FORMATS) }),
  escape: ({ value }) => ({ escape: value }),
  encoding: ({ value }) => ({ encoding: value }),
  skip: (option) => ({ skip: integerOption(option) }),
  trim: (option) => ({ trim: booleanOption(option) }),
  date_order: (option) => ({ dateOrder: choiceOption(option, ['dmy', 'mdy']) }),
  decimal: (option) => ({ decimal: choiceOption(option, ['.', ',']) }),
  percent: (option) => ({ percent: choiceOption(option, PERCENT_READINGS) }),
  serial_dates: (option) => ({ serialDates: choiceOption(option, DATE_SYSTEMS) }),
  totals: (option) => ({ totals: choiceOption(option, TOTALS_ACTIONS) }),
  ignore_unknown: (option) => ({ ignoreUnknown: booleanOption(option) }),
  rejects: ({ value }) => ({ rejects: value }),
};

const TO_OPTIONS: OptionReaders<FileExportOptions> = {
  ...SHARED_OPTIONS,
  format: (option) => ({ format: formatOption(option, OUTPUT_FORMATS) }),
  encoding: (option) => {
    choiceOption(option, ['UTF8', 'UTF-8']);
    return {};
  },
};

export async function copyFrom(copy: CopyFrom, scope: StatementScope, transaction?: Transaction): Promise<Outcome> {
  const { call, store } = scope;
  const { schema } = scope.catalog.table(copy.table);
  const columns = copy.columns?.map((column) => findColumn(schema, column).name);
  const stated = readOptions(copy.options, FROM_OPTIONS);
  if (copy.file !== null || stated.rejects !== undefined) requireFileAccess(call);
  const { loadTable } = await import('../../../table/load/load-table.js');
  // A client that sends rows has PostgreSQL's rules in mind.
  const defaults: LoadOptions =
    copy.file === null ? { format: 'text', strict: true } : await fileDefaults(copy.file, stated);
  const source = copy.file ?? hook(call, 'copyIn')((columns ?? schema.columns).length);
  const options = { ...defaults, ...stated, columns, signal: call.signal, onProgress: call.options.onProgress };
  const { rows, rejected, notes } = await loadTable(
    { store, transaction, defaultMaker, copying: true, timeZone: call.settings.get('timezone') },
    schema,
    source,
    options,
  );
  const setAside = `set ${rejected === 1 ? 'a row' : `${rejected} rows`} aside in ${stated.rejects}`;
  return { ...done(rows), notes: rejected > 0 ? [...notes, setAside] : notes };
}

/**
 * A file is read as `load` would read it, except where that could misread what COPY writes with the same options.
 * With no header to show the delimiter, that is the format's own.
 */
async function fileDefaults(file: string, stated: LoadOptions): Promise<LoadOptions> {
  const { outputFormatOf } = await import('../../../formats/export.js');
  const format = stated.format ?? outputFormatOf(file);
  if (format === 'text') return { format };
  const header = stated.header ?? defaultHeader(stated.format);
  if (header !== false || (format !== 'csv' && format !== 'tsv')) return { keepBlankRows: true };
  return { keepBlankRows: true, format, header, delimiter: format === 'csv' ? ',' : '\t' };
}

/** `FORMAT csv` has a header only on request, as in PostgreSQL. */
function defaultHeader(statedFormat: string | undefined): false | undefined {
  return statedFormat === 'csv' ? false : undefined;
}

export function copyTo(copy: CopyTo, scope: StatementScope): Promise<Outcome> {
  const stated = readOptions(copy.options, TO_OPTIONS);
  const options = { header: defaultHeader(stated.format), keepFormulas: true, ...stated };
  if (copy.file === null) {
    return exportQuery(copy.query, hook(scope.call, 'copyOut'), { format: 'text', ...options }, scope);
  }
  requireFileAccess(scope.call);
  return exportQuery(copy.query, copy.file, options, scope);
}

function readOptions<Options>(options: readonly Option[], readers: OptionReaders<Options>): Options {
  const parts = options.map((option) => {
    if (Object.hasOwn(readers, option.name)) return readers[option.name](option);
    throw unsupportedOption(option, 'COPY option', Object.keys(readers));
  });
  return Object.assign({}, ...parts);
}

function formatOption<Format extends string>(option: Option, formats: readonly Format[]): Format {
  if (!sameName(option.value, 'binary')) return choiceOption(option, formats);
  const message = `binary COPY is not supported except for STDIN and STDOUT over the PostgreSQL protocol; the formats are ${formats.join(', ')}`;
  throw new BitloomError('unsupported', message, { position: option.position });
}

function requireFileAccess({ fileAccess }: CallInputs): void {
  if (fileAccess) return;
  const message = 'this session may not read or write files; use COPY with STDIN or STDOUT';
  throw new BitloomError('invalid', message, { sqlState: '42501' });
}

function hook<Name extends 'copyIn' | 'copyOut'>(
  { options }: CallInputs,
  name: Name,
): NonNullable<CallInputs['options'][Name]> {
  const given = options[name];
  if (given) return given;
  throw new BitloomError('invalid', `COPY with ${name === 'copyIn' ? 'STDIN' : 'STDOUT'} needs the ${name} option`);
}
