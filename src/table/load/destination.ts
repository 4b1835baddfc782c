import { BitloomError } from '../../core/errors.js';
import { didYouMean } from '../../core/suggest.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { commonType } from '../../core/values/cast.js';
import { elementType, isFloat, isString, type SqlType, TEXT, typeName } from '../../core/values/types.js';
import type { Value } from '../../core/values/values.js';
import { cleanName, distinctNames, NameMatcher, nameOfKey } from '../../formats/column-names.js';
import { IGNORED_FIELD, UNNAMED_FIELD } from '../../formats/csv/csv-parser.js';
import { MAX_FIELDS, tooManyFields } from '../../formats/limits.js';
import type { DecimalMark } from '../../formats/read-options.js';
import type { ColumnPlan } from '../../formats/records/chunk.js';
import {
  ALL_READINGS,
  DATE_READINGS,
  type Evidence,
  type Example,
  mergeEvidence,
  noEvidence,
  Trait,
} from '../../formats/records/evidence.js';
import { chooseSpelling, inferType, possibleReadings, provenReadings } from '../../formats/records/inference.js';
import { hasComputedDefault } from '../catalog.js';
import type { ColumnSpec } from '../definitions.js';
import type { LoadOptions } from './options.js';

interface LoadedColumn {
  readonly name: string;
  readonly key?: string;
  readonly nullable: boolean;
  readonly defaultValue: Value;
  readonly computesDefault?: boolean;
  /** From the table, or from a file that states its types. */
  declared: SqlType | undefined;
  evidence: Evidence;
}

/** What a new table's `Destination` knows, as data that can go to another thread. */
export interface DestinationState {
  readonly columns: readonly Readonly<LoadedColumn>[];
  readonly usualMark: DecimalMark;
  readonly options: LoadOptions;
}

/** The columns that a load fills, and what is known of them so far. For a new table, both grow as the load reads. */
export class Destination {
  /** True for a new table, whose columns come from the source. */
  readonly open: boolean;
  /**
   * The decimal mark to assume. It becomes a comma once a file with semicolons is read, since 1.234 may then mean 1234.
   */
  usualMark: DecimalMark = '.';
  private readonly options: LoadOptions;
  private readonly columns: LoadedColumn[] = [];
  private decided: readonly ColumnPlan[] | undefined;

  static restore({ columns, usualMark, options }: DestinationState): Destination {
    const destination = new Destination(undefined, options);
    destination.usualMark = usualMark;
    for (const column of columns) destination.columns.push({ ...column });
    return destination;
  }

  /** `statedType` may fix the type of a column that the source brings. */
  constructor(
    columns: readonly ColumnSpec[] | undefined,
    options: LoadOptions,
    private readonly statedType?: (column: string) => SqlType | undefined,
  ) {
    this.open = columns === undefined;
    this.options = options;
    for (const column of columns ?? []) {
      const { name, type, nullable, defaultValue, identity } = column;
      this.columns.push({
        name,
        nullable: nullable || identity?.kind === 'auto_increment',
        defaultValue,
        computesDefault: hasComputedDefault(column),
        declared: type,
        evidence: this.noEvidenceFor(type),
      });
    }
  }

  get state(): DestinationState {
    return { columns: this.columns.map((column) => ({ ...column })), usualMark: this.usualMark, options: this.options };
  }

  /** Whether no value so far could mean two things. */
  get settled(): boolean {
    return !this.plans.some((plan) => ambiguityOf(plan, this.options));
  }

  get names(): string[] {
    return this.columns.map((column) => column.name);
  }

  /** The best reading of each column by the evidence so far. The same array until that changes. */
  get plans(): readonly ColumnPlan[] {
    this.decided ??= this.decide();
    return this.decided;
  }

  /** For each field, its column. A new table gains the columns that it lacks. */
  byName(names: readonly string[], file: string): number[] {
    const matcher = new NameMatcher(this.names, !this.open);
    if (this.open) {
      return distinctNames(names).map((name) => {
        const found = matcher.find(name);
        return found < 0 ? this.add(name, file) : found;
      });
    }
    const fields = names.map((name) => {
      const found = matcher.find(name);
      if (found >= 0) return found;
      if (this.options.ignoreUnknown) return IGNORED_FIELD;
      if (cleanName(name) === '') return UNNAMED_FIELD;
      const hint =
        didYouMean(name, this.names) || '; leave it out with --ignore-unknown, or load by position with --columns';
      throw new BitloomError('not_found', `${file}: the table has no column ${quoteForMessage(name)}${hint}`, { file });
    });
    return this.checked(fields, file);
  }

  /**
   * Adds columns for JSON keys that a parser could not place among the first `known` columns. Keys that differ only in
   * case share a column, until one object has both. The parser then reports the second key, and it gets a column of its
   * own.
   */
  addKeys(keys: readonly string[], known: number, file: string): void {
    const places = new Map(this.columns.map(({ name }, index) => [name.toLowerCase(), index]));
    const taken = new Set(this.columns.map(({ key }) => key));
    for (const key of keys) {
      const plain = nameOfKey(key);
      const match = places.get(plain.toLowerCase());
      if (taken.has(key) || (match !== undefined && match >= known)) continue;
      const name = match === undefined ? plain : distinctNames([...this.names, plain])[this.columns.length];
      // What the shared column has shown so far came from both keys.
      if (match !== undefined) this.columns[match].evidence = this.noEvidenceFor(this.columns[match].declared);
      places.set(name.toLowerCase(), this.add(name, file, key));
    }
  }

  /** For fields that go by their order: to the columns that the options list, or else to all. */
  byPosition(count: number, file: string): number[] {
    const listed = this.options.columns;
    if (this.open) return this.byName(listed ?? new Array(count).fill(''), file);
    if (!listed) return this.columns.map((_, index) => index);
    const matcher = new NameMatcher(this.names, false);
    const fields = listed.map((name) => {
      if (matcher.find(name) >= 0) return matcher.find(name);
      throw new BitloomError(
        'not_found',
        `the table has no column ${quoteForMessage(name)}${didYouMean(name, this.names)}`,
      );
    });
    return this.checked(fields, file);
  }

  /** Gives a new table's column a type that a file states, widened to hold what other files stated. */
  declare(index: number, type: SqlType): void {
    const { declared = type } = this.columns[index];
    const lossy = isFloat(elementType(declared) ?? declared) !== isFloat(elementType(type) ?? type);
    this.redeclare(index, (lossy ? undefined : commonType(declared, type)) ?? TEXT);
  }

  /** Replaces whatever files have stated. */
  redeclare(index: number, type: SqlType): void {
    const column = this.columns[index];
    column.declared = type;
    column.evidence = this.noEvidenceFor(column.declared);
    this.decided = undefined;
  }

  /** Adds evidence about a column. `place` turns an example's line in its chunk into its line in the file. */
  learn(index: number, evidence: Evidence, place: (example: Example) => Example): void {
    const column = this.columns[index];
    const { doubt, pointDoubt, commaDoubt, stray, unit } = evidence;
    const placed = {
      ...evidence,
      doubt: doubt && place(doubt),
      pointDoubt: pointDoubt && place(pointDoubt),
      commaDoubt: commaDoubt && place(commaDoubt),
      stray: stray && place(stray),
      unit: unit && { ...unit, ...place(unit) },
    };
    const merged = mergeEvidence(column.evidence, placed);
    // Where the type is fixed, the first spelling to be proved stands, and values in another are bad rows.
    if (merged === column.evidence || (merged.readings === 0 && column.declared)) return;
    column.evidence = merged;
    this.decided = undefined;
  }

  /** Makes bad rows of the values that need one of `readings`, even if such a value comes first. */
  ruleOut(index: number, readings: number): void {
    this.learn(index, noEvidence(ALL_READINGS & ~readings), (example) => example);
  }

  /** Throws if a value could still mean two things. */
  requireSettled(): void {
    for (const plan of this.plans) {
      const ambiguity = ambiguityOf(plan, this.options);
      if (!ambiguity) continue;
      const [{ file, line, text }, choice] = ambiguity;
      const message = `${file}, line ${line}, column ${plan.name}: ${quoteForMessage(text)} is ambiguous: it ${choice}`;
      throw new BitloomError('data', message, { file, line, column: plan.name });
    }
  }

  /** Choices that the user might not expect. */
  notes(): string[] {
    return this.plans.flatMap(({ name, type, evidence: { stray, traits }, spelling, inferred }) => {
      if (inferred && stray && type.kind === 'text') {
        return `column ${name} is TEXT because of ${quoteForMessage(stray.text)} in ${stray.file}, line ${stray.line}`;
      }
      if ((elementType(type) ?? type).kind === 'timestamp' && traits & Trait.zoneOffset)
        return `the times in column ${name} were moved to UTC`;
      if (!isVerbatim(type) && spelling.unit && spelling.unit !== '%')
        return `column ${name} holds amounts in ${spelling.unit}`;
      const guessed = spelling.mark === ',' && !this.options.decimal;
      return guessed ? `column ${name} was read with a decimal comma` : [];
    });
  }

  /** A type can be inferred only from values, even in a strict load. */
  private noEvidenceFor(declared: SqlType | undefined): Evidence {
    return noEvidence(possibleReadings(declared, declared ? this.options : { ...this.options, strict: false }));
  }

  private add(name: string, file: string, key?: string): number {
    if (this.columns.length === MAX_FIELDS) throw tooManyFields(file);
    const declared = this.statedType?.(name);
    const evidence = this.noEvidenceFor(declared);
    this.decided = undefined;
    return this.columns.push({ name, key, nullable: true, defaultValue: null, declared, evidence }) - 1;
  }

  private checked(fields: number[], file: string): number[] {
    const given = new Set<number>();
    for (const index of fields) {
      if (given.has(index))
        throw new BitloomError('invalid', `${file}: two fields go to column ${this.names[index]}`, { file });
      if (index >= 0) given.add(index);
    }
    if (given.size === 0) throw new BitloomError('invalid', `${file} has none of the table's columns`, { file });
    const missing = this.columns.find(
      (column, i) => !given.has(i) && !column.nullable && column.defaultValue === null && !column.computesDefault,
    );
    if (!missing) return fields;
    const message = `${file} has no column ${missing.name}, which is NOT NULL and has no default`;
    throw new BitloomError('constraint', message, { file, column: missing.name, sqlState: '23502' });
  }

  private decide(): ColumnPlan[] {
    const proven = provenReadings(this.columns.map((column) => column.evidence));
    return this.columns.map(({ name, key, nullable, defaultValue, computesDefault, declared, evidence }) => {
      const { spelling, settled } = chooseSpelling(evidence, proven, this.usualMark === '.', this.options);
      const type = declared ?? inferType(evidence, spelling);
      const examineAll = isVerbatim(type) ? type.kind !== 'json' && evidence.readings !== 0 : !settled;
      return {
        name,
        key,
        type,
        nullable,
        defaultValue,
        computesDefault,
        spelling,
        evidence,
        inferred: !declared,
        examineAll,
      };
    });
  }
}

/** Whether values of the type are read the same way whichever spellings of numbers and dates are chosen. */
function isVerbatim(type: SqlType): boolean {
  return isString(elementType(type) ?? type);
}

/** A value that could mean two things, and how the user can say which. */
function ambiguityOf(
  { type, evidence, spelling, examineAll }: ColumnPlan,
  { decimal }: LoadOptions,
): [Example, string] | undefined {
  const { pointDoubt, commaDoubt, unit, readings } = evidence;
  if (isVerbatim(type)) return undefined;
  if (unit?.sign === '%' && spelling.percent !== 'fraction' && spelling.percent !== 'number') {
    return [
      unit,
      'could be divided by 100 or not; pass --percent fraction or --percent number, or for a new table --percent text',
    ];
  }
  const markDoubt = spelling.mark === '.' ? pointDoubt : commaDoubt;
  const doubt = (!decimal && markDoubt) || (examineAll && evidence.doubt);
  if (!doubt) return undefined;
  return readings & DATE_READINGS
    ? [doubt, 'could have the month or the day first; pass --date-order mdy or --date-order dmy']
    : [doubt, "could have a decimal mark or a thousands mark; pass --decimal '.' or --decimal ','"];
}

/** Whether both sets of plans would read the same text as the same rows. */
export function samePlans(a: readonly ColumnPlan[], b: readonly ColumnPlan[]): boolean {
  const key = ({ type, spelling }: ColumnPlan): string =>
    isVerbatim(type) ? typeName(type) : `${typeName(type)} ${spelling.order} ${spelling.mark} ${spelling.unit}`;
  return a === b || (a.length === b.length && a.every((plan, i) => key(plan) === key(b[i])));
}
