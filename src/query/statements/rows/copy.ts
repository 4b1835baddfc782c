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
import type { Call, StatementScope } from '../scope.js';
import { type ExportOptions, exportQuery } from './export.js';

type OptionReaders<Options> = Readonly<Record<string, (option: Option) => Options>>;

const SHARED_OPTIONS = {
  delimiter: ({ value }) => ({ delimiter: value }),
  quote: ({ value }) => ({ quote: value }),
  null: ({ value }) => ({ null: value }),
  header: (option) => ({ header: booleanOption(option) }),
} satisfies OptionReaders<Partial<WriteOptions>>;

const FROM_OPTIONS: OptionReaders<LoadOptions> = {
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

const TO_OPTIONS: OptionReaders<ExportOptions> = {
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
  // A client that sends rows has PostgreSQL's rules in mind. A file is read as `load` would read it.
  const defaults: LoadOptions = copy.file === null ? { format: 'text', strict: true } : { keepBlankRows: true };
  const source = copy.file ?? hook(call, 'copyIn')((columns ?? schema.columns).length);
  const options = { ...defaults, ...stated, columns, signal: call.signal, onProgress: call.options.onProgress };
  const { rows } = await loadTable({ store, transaction }, schema.name, source, options);
  return done(rows);
}

export function copyTo(copy: CopyTo, scope: StatementScope): Promise<Outcome> {
  const stated = readOptions(copy.options, TO_OPTIONS);
  // A format named in the statement has a header only on request, as in PostgreSQL.
  const options = stated.format === 'csv' ? { header: false, ...stated } : stated;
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
  const message = `binary COPY is not supported; the formats are ${formats.join(', ')}`;
  throw new BitloomError('unsupported', message, { position: option.position });
}

function requireFileAccess({ fileAccess }: Call): void {
  if (fileAccess) return;
  const message = 'this session may not read or write files; use COPY with STDIN or STDOUT';
  throw new BitloomError('invalid', message, { sqlState: '42501' });
}

function hook<Name extends 'copyIn' | 'copyOut'>({ options }: Call, name: Name): NonNullable<Call['options'][Name]> {
  const given = options[name];
  if (given) return given;
  throw new BitloomError('invalid', `COPY with ${name === 'copyIn' ? 'STDIN' : 'STDOUT'} needs the ${name} option`);
}
