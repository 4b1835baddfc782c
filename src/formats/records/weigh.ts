// How much one field may change the inferred type and spelling of its column. One stray value must not change how the
// others are read.
import type { DecimalMark } from '../read-options.js';
import type { ColumnPlan, FieldRules } from './chunk.js';
import {
  ALL_READINGS,
  type Evidence,
  type Example,
  examine,
  NUMBER_READINGS,
  noEvidence,
  Reading,
  Trait,
} from './evidence.js';
import { markBeforeThreeDigits, mayRead } from './mark-custom.js';
import type { Spelling } from './spellings.js';

export function readingsOf({ mark, order }: Spelling): number {
  return Reading[mark === '.' ? 'point' : 'comma'] | Reading[order] | Reading.boolean;
}

/**
 * What a trimmed field adds to `evidence`, which has grown from the plan's. It has no readings if the field does not
 * fit. `syntax` are the readings that the field's own syntax allows, which in JSON are not all.
 */
export function weigh(
  text: string,
  line: number,
  syntax: number,
  evidence: Evidence,
  plan: ColumnPlan,
  rules: FieldRules,
): Evidence {
  const allowed = evidence.readings & (plan.inferred ? syntax : ALL_READINGS) & ~rules.ruledOut;
  const found = examine(text, line, allowed, plan.inferred);
  if (!(found.readings & openReadings(evidence, plan, rules))) return noEvidence(0);
  if (!(found.readings & NUMBER_READINGS)) return found;
  // Points alone, as in the version 1.200.300, do not show that the decimal mark is a comma.
  const proposesComma = found.readings === Reading.comma && allowed & Reading.point && plan.spelling.mark === '.';
  if (proposesComma && rules.marks.usual === '.' && !text.includes(',')) return noEvidence(0);
  // What JSON writes as a number is no code.
  if (syntax !== ALL_READINGS && found.traits & Trait.bareExponent)
    return { ...found, traits: (found.traits & ~Trait.bareExponent) | Trait.floating };
  const written = markBeforeThreeDigits(text);
  if (!written) return found;
  const doubtUnder = (mark: DecimalMark): Example | undefined =>
    mayRead(written, mark, rules.marks) ? undefined : { text, line };
  return { ...found, pointDoubt: doubtUnder('.'), commaDoubt: doubtUnder(',') };
}

/**
 * The readings that a later value may still prove. Those that would change the meaning of an earlier value are
 * excluded.
 */
function openReadings({ readings, commaDoubt }: Evidence, plan: ColumnPlan, { marks }: FieldRules): number {
  const { doubt } = plan.evidence;
  if (doubt && !plan.examineAll) return readings & readingsOf(plan.spelling);
  // Only the first rows, which are examined before any doubt is planned for, can show that 1.500 is no fraction.
  const isFraction = doubt ? doubt.text.includes('.') : marks.usual === '.' && commaDoubt?.text.includes('.');
  return isFraction && plan.spelling.mark === '.' ? readings & ~Reading.comma : readings;
}
