import { BitloomError } from '../../core/errors.js';
import { parseArray } from '../../core/text/arrays.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { encodeArray } from '../../core/values/array-values.js';
import { parseValue } from '../../core/values/text-values.js';
import { type TimeZone, timeZone } from '../../core/values/time-zones.js';
import { elementType, isString, type SqlType } from '../../core/values/types.js';
import type { Scalar, Value } from '../../core/values/values.js';
import { type ListItem, listItems } from '../json/list-items.js';
import { type ColumnPlan, type FieldRules, HALF_PAIR } from './chunk.js';
import {
  type Evidence,
  type Example,
  examine,
  mergeEvidence,
  Reading,
  showsFraction,
  Trait,
  unitsDiffer,
} from './evidence.js';
import { Shape, Syntax } from './shapes.js';
import { adviceFor, isNullWord, readSpelled } from './spellings.js';
import { readingsOf, weigh } from './weigh.js';

/** A bracket that does not open an array's bounds, as in `[0:1]={5,6}`. */
const JSON_LIST = /^\s*\[(?!-?\d+:)/;

/**
 * Reads one column's fields by the general rules, and gathers what they show. The elements of lists are evidence just
 * as lone values are: a column that has both is JSON, and needs none.
 */
export class FieldReader {
  evidence: Evidence;
  /** Whether a value has failed to fit the plan, and changed the evidence instead. */
  outgrown = false;
  private readonly plan: ColumnPlan;
  private readonly rules: FieldRules;
  private readonly zone: TimeZone;
  /** The column's type, or that of its elements. */
  private readonly scalarType: SqlType;
  /** The column's first value, if it was text, until the second has been seen. */
  private firstMisfit: Example | undefined;
  /** How many values have been weighed, and how many of them showed a fraction. */
  private weighed = 0;
  private fractions = 0;

  constructor(plan: ColumnPlan, rules: FieldRules) {
    this.plan = plan;
    this.rules = rules;
    this.zone = timeZone(rules.timeZone);
    this.scalarType = elementType(plan.type) ?? plan.type;
    this.evidence = plan.evidence;
  }

  /** Whether a text column has nothing to learn from a value so written. */
  isIndifferentTo(syntax: number): boolean {
    const { readings, shapes } = this.evidence;
    if (readings !== 0 || this.firstMisfit) return false;
    return !this.plan.inferred || (shapes & shapeOf(syntax)) !== 0;
  }

  /**
   * Throws 'data' for a field that is no value of the column's type. Once `outgrown` is set, the results are
   * meaningless.
   */
  read(field: string, line: number, syntax: number): Value {
    const { type, inferred } = this.plan;
    if (inferred && syntax === Syntax.nested) return this.readInferredNest(field, line);
    if (inferred) this.addShape(shapeOf(syntax));
    if (inferred && (type.kind === 'array' || type.kind === 'json')) return this.outgrow();
    const text = field.trim();
    if (!this.rules.strict && standsForNull(text, type)) return type.kind === 'text' ? parseValue(field, type) : null;
    if (type.kind !== 'array') return this.readScalar(field, line, syntax);
    if (JSON_LIST.test(field)) return this.readList(listItems(field) ?? refuseList(field), line);
    const { lower, elements } = parseArray(field);
    const values = elements.map((element) => (element === null ? null : this.readScalar(element, line, Syntax.field)));
    return encodeArray(values, type.element, lower);
  }

  /** Adds what only the values as a whole can show, if all were examined. One value alone shows nothing. */
  conclude(): void {
    const { evidence, fractions } = this;
    if (!this.plan.examineAll || evidence.traits & Trait.mostlyFractions) return;
    if (fractions > 1 && 2 * fractions > this.weighed)
      this.evidence = { ...evidence, traits: evidence.traits | Trait.mostlyFractions };
  }

  private readInferredNest(field: string, line: number): Value {
    const { kind } = this.plan.type;
    const items = this.evidence.shapes & Shape.tree ? undefined : listItems(field);
    const isFlat = items?.every((item) => item === null || (item.syntax !== Syntax.nested && item.isUnicode));
    if (items && isFlat) {
      this.addShape(items.some((item) => item?.syntax === Syntax.bare) ? Shape.list | Shape.bareElement : Shape.list);
      if (kind === 'array') return this.readList(items, line);
      for (const item of items) if (item) this.learn(item.text.trim(), line, item.syntax);
    } else this.addShape(Shape.tree);
    return kind === 'text' ? field : this.outgrow();
  }

  private readList(items: readonly (ListItem | null)[], line: number): string {
    const values = items.map((item) => {
      if (item === null || this.scalarType.kind === 'json') return item?.json() ?? null;
      if (!item.isUnicode) throw new BitloomError('data', `the text ${HALF_PAIR}`, { sqlState: '22021' });
      return this.readScalar(item.text, line, item.syntax);
    });
    return this.outgrown ? '' : encodeArray(values, this.scalarType);
  }

  private readScalar(field: string, line: number, syntax: number): Scalar {
    const { scalarType: type } = this;
    const { spelling, inferred, evidence } = this.plan;
    const text = field.trim();
    this.learn(text, line, syntax);
    if (isString(type)) return parseValue(field, type);
    if (this.rules.strict) return parseValue(text, type, this.zone);
    if (this.outgrown) return 0;
    try {
      return readSpelled(text, type, spelling, this.zone);
    } catch (error) {
      if (!(error instanceof BitloomError)) throw error;
      if (!inferred || this.evidence === evidence)
        throw new BitloomError(error.code, error.message + adviceFor(text, type, spelling), error.details);
      this.outgrown = true;
      return 0;
    }
  }

  private outgrow(): null {
    this.outgrown = true;
    return null;
  }

  private addShape(shape: number): void {
    const shapes = this.evidence.shapes | shape;
    if (shapes !== this.evidence.shapes) this.evidence = { ...this.evidence, shapes };
  }

  private learn(text: string, line: number, readings: number): void {
    const { evidence, plan } = this;
    if (evidence.readings === 0) {
      // A word above values, such as a row of units, is worth a mention too.
      const fits = this.firstMisfit && examine(text, line, readings & ~Reading.boolean, true).readings !== 0;
      if (fits) this.evidence = { ...evidence, stray: this.firstMisfit };
      this.firstMisfit = undefined;
      return;
    }
    const found = weigh(text, line, readings, evidence, plan, this.rules);
    this.weighed++;
    if (showsFraction(found)) this.fractions++;
    if (found.readings !== 0 && !unitsDiffer(evidence, found)) this.evidence = mergeEvidence(evidence, found);
    else if (plan.inferred) {
      const first = !(evidence.traits & Trait.value);
      this.evidence = { ...evidence, readings: 0, stray: first ? undefined : { text, line } };
      if (first) this.firstMisfit = { text, line };
    }
    if (this.evidence === evidence || isString(this.scalarType)) return;
    this.outgrown ||=
      !(this.evidence.readings & readingsOf(plan.spelling)) || this.evidence.unit?.sign !== plan.spelling.unit;
  }
}

/**
 * The shape that a value counts as. A nested value counts as the most general one, so later values need no examining.
 */
function shapeOf(syntax: number): number {
  if (syntax === Syntax.nested) return Shape.tree;
  return syntax === Syntax.field ? Shape.field : Shape.scalar;
}

/** Any text spells bytes, and `null` is a JSON value. */
function standsForNull(text: string, { kind }: SqlType): boolean {
  return isNullWord(text) && kind !== 'bytea' && !(kind === 'json' && text === 'null');
}

function refuseList(field: string): never {
  throw new BitloomError('data', `${quoteForMessage(field)} is not a JSON list, or an array such as {1,2}`, {
    sqlState: '22P02',
  });
}
