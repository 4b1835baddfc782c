import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { selectivity } from '../estimate/selectivity.js';
import { estimateValues, rowsOf, type ValueEstimate } from '../estimate/values.js';
import type { Planning } from '../planning.js';
import type { JoinPart, Region } from './region.js';

/** Bit i stands for part i of the region. */
export type PartSet = number;

/** An expression over one part, on which that part is joined. */
export interface KeyMember {
  readonly part: number;
  readonly expr: Expr;
  readonly values: ValueEstimate;
}

/** Expressions that the joins make equal, so that any of them can be joined to any other. */
export interface KeyClass {
  /** At most one for each inner part. */
  readonly members: KeyMember[];
  /** Keys of parts that are not inner-joined. Each is compared with a member, but cannot be substituted for one. */
  readonly followers: KeyMember[];
  memberParts: PartSet;
  followerParts: PartSet;
  /** The largest of the members' domains. */
  domain: number;
}

/** A condition that is not an equality within a key class. */
export interface Predicate {
  readonly expr: Expr;
  readonly parts: PartSet;
  readonly share: number;
  /** For an equality, what each side reads: it can be a hash key wherever a join separates the two. */
  readonly sides?: readonly [PartSet, PartSet];
}

export interface Attached {
  readonly classes: readonly KeyClass[];
  readonly predicates: readonly Predicate[];
  /** What its predicates read, apart from itself. */
  readonly requires: PartSet;
  /** Rows out for each row in. */
  readonly growth: number;
}

/**
 * The least share of rows that an anti join is estimated to keep. It is usually written because some rows lack a match.
 */
const MIN_UNMATCHED_SHARE = 0.1;
/**
 * The share that an OR over several parts is estimated to keep. It is high, since the filters that the OR implies for
 * each part are already counted.
 */
const SPANNING_OR_SHARE = 0.5;

export function isSubset(part: PartSet, whole: PartSet): boolean {
  return (part & ~whole) === 0;
}

/** How the parts of a region are connected, and how many rows any set of them gives when joined. */
export class JoinGraph {
  readonly parts: readonly JoinPart[];
  readonly all: PartSet;
  readonly classes: KeyClass[] = [];
  readonly predicates: Predicate[] = [];
  /** By part. */
  readonly attached: readonly (Attached | undefined)[];
  private readonly planning: Planning;
  private readonly classOfKey = new Map<string, KeyClass>();
  private readonly knownRows = new Map<PartSet, number>();

  constructor({ parts, predicates }: Region, planning: Planning) {
    this.parts = parts;
    this.all = 2 ** parts.length - 1;
    this.planning = planning;
    for (const expr of predicates) if (!this.addEquality(expr)) this.predicates.push(this.predicate(expr));
    this.attached = parts.map(({ attachment }, part) => attachment && this.attach(part, attachment.conditions));
  }

  rows(set: PartSet): number {
    let rows = this.knownRows.get(set);
    if (rows === undefined) {
      rows = Math.max(this.estimateRows(set), 1);
      this.knownRows.set(set, rows);
    }
    return rows;
  }

  readonly valuesOf = (expr: Expr): ValueEstimate => {
    const part = this.parts[Math.max(31 - Math.clz32(this.partsIn(expr)), 0)];
    return estimateValues(expr, part.plan, this.planning);
  };

  private partsIn(expr: Expr): PartSet {
    if (expr.kind === 'column') return 1 << this.parts.findIndex(({ columns }) => columns.has(expr.id));
    return (expr.args as readonly Expr[]).reduce((set, arg) => set | this.partsIn(arg), 0);
  }

  /** The one part that the expression reads, or -1. */
  private solePart(expr: Expr): number {
    const set = this.partsIn(expr);
    return set !== 0 && (set & (set - 1)) === 0 && !isVolatile(expr) ? 31 - Math.clz32(set) : -1;
  }

  private isInner(part: number): boolean {
    return part >= 0 && !this.parts[part].attachment;
  }

  private predicate(expr: Expr): Predicate {
    const share = expr.kind === 'or' ? SPANNING_OR_SHARE : selectivity(expr, this.valuesOf);
    const isEquality = expr.kind === 'compare' && (expr.operator === '=' || expr.operator === 'not distinct');
    // A predicate that reads no column is tested along with the first inner part.
    const parts = this.partsIn(expr) || 1 << this.parts.findIndex(({ attachment }) => !attachment);
    return {
      expr,
      parts,
      share,
      sides: isEquality ? [this.partsIn(expr.args[0]), this.partsIn(expr.args[1])] : undefined,
    };
  }

  private classOf(expr: Expr): KeyClass {
    const key = exprKey(expr);
    let keyClass = this.classOfKey.get(key);
    if (!keyClass) {
      const [part, values] = [this.solePart(expr), this.valuesOf(expr)];
      keyClass = {
        members: [{ part, expr, values }],
        followers: [],
        memberParts: 1 << part,
        followerParts: 0,
        domain: values.domain,
      };
      this.classOfKey.set(key, keyClass);
      this.classes.push(keyClass);
    }
    return keyClass;
  }

  private addEquality(expr: Expr): boolean {
    if (expr.kind !== 'compare' || expr.operator !== '=' || !expr.args.every((arg) => this.isInner(this.solePart(arg))))
      return false;
    const [kept, absorbed] = expr.args.map((arg) => this.classOf(arg));
    if (kept === absorbed) return kept.members.length > 1;
    if (kept.memberParts & absorbed.memberParts) return false;
    kept.members.push(...absorbed.members);
    kept.memberParts |= absorbed.memberParts;
    kept.domain = Math.max(kept.domain, absorbed.domain);
    for (const member of absorbed.members) this.classOfKey.set(exprKey(member.expr), kept);
    this.classes.splice(this.classes.indexOf(absorbed), 1);
    return true;
  }

  /** Records an equality of an attached part under the key class of its outer side, if there is one. */
  private follow(part: number, condition: Expr): KeyClass | undefined {
    if (condition.kind !== 'compare' || condition.operator !== '=') return undefined;
    const [own, outer] = this.solePart(condition.args[0]) === part ? condition.args : condition.args.toReversed();
    if (this.solePart(own) !== part || !this.isInner(this.solePart(outer))) return undefined;
    const keyClass = this.classOf(outer);
    if (keyClass.followerParts & (1 << part)) return undefined;
    keyClass.followers.push({ part, expr: own, values: this.valuesOf(own) });
    keyClass.followerParts |= 1 << part;
    return keyClass;
  }

  private attach(part: number, conditions: readonly Expr[]): Attached {
    const classes: KeyClass[] = [];
    const predicates: Predicate[] = [];
    const pairs: [ValueEstimate, ValueEstimate][] = [];
    let residualShare = 1;
    for (const condition of conditions) {
      const keyClass = this.follow(part, condition);
      const predicate = keyClass ? undefined : this.predicate(condition);
      if (keyClass) classes.push(keyClass);
      if (predicate) predicates.push(predicate);
      if (predicate && !predicate.sides) residualShare *= predicate.share;
      else {
        const [a, b] = condition.args.map(this.valuesOf);
        pairs.push(this.partsIn(condition.args[0] as Expr) === 1 << part ? [a, b] : [b, a]);
      }
    }
    const { plan, attachment } = this.parts[part];
    const [rows, domain] = [rowsOf(plan), jointDomain(pairs)];
    const matches = (rows / domain) * residualShare;
    const ownKeys = pairs.reduce((product, [own]) => Math.min(product * own.distinct, rows), 1);
    const matched = Math.min(ownKeys / domain, matches, 1);
    const growths = {
      inner: matches,
      left: Math.max(matches, 1),
      full: Math.max(matches, 1, rows / rowsOf(this.parts[0].plan)),
      semi: matched,
      anti: Math.max(1 - matched, MIN_UNMATCHED_SHARE),
      mark: 1,
      single: 1,
    };
    const requires = predicates.reduce((set, { parts }) => set | parts, 0) & ~(1 << part);
    return { classes, predicates, requires, growth: growths[attachment?.type ?? 'inner'] };
  }

  /** Depends only on the set, so every order of the same joins gets the same estimate. */
  private estimateRows(set: PartSet): number {
    let rows = 1;
    for (let part = 0; part < this.parts.length; part++) {
      if (!(set & (1 << part))) continue;
      const attached = this.attached[part];
      rows *= attached
        ? attached.growth
        : rowsOf(this.parts[part].plan) / this.keyDomain(part, set & ((1 << part) - 1));
    }
    for (const { parts, share } of this.predicates) if (isSubset(parts, set)) rows *= share;
    return rows;
  }

  /** One over the chance that a row of `part` matches a row of the joined `earlier` parts. */
  private keyDomain(part: number, earlier: PartSet): number {
    const pairs: [ValueEstimate, ValueEstimate][] = [];
    const partners: PartSet[] = [];
    for (const { members, memberParts } of this.classes) {
      if (!(memberParts & (1 << part) && memberParts & earlier)) continue;
      let [own, narrowest]: (ValueEstimate | undefined)[] = [];
      for (const { part: other, values } of members) {
        if (other === part) own = values;
        else if (earlier & (1 << other) && (!narrowest || values.domain < narrowest.domain)) narrowest = values;
      }
      pairs.push([own as ValueEstimate, narrowest as ValueEstimate]);
      partners.push(memberParts & earlier);
    }
    const shared = partners.length > 1 ? partners.reduce((a, b) => a & b) : 0;
    if (shared === 0) return independentDomain(pairs);
    const partner = 31 - Math.clz32(shared);
    const sourceRows = (of: number): number =>
      this.classes.flatMap(({ members }) => members).find((member) => member.part === of)?.values.sourceRows ?? 1;
    return capDomain(pairs, Math.min(sourceRows(part), sourceRows(partner)));
  }
}

type KeyPairs = readonly (readonly [ValueEstimate, ValueEstimate])[];

function independentDomain(pairs: KeyPairs): number {
  return pairs.reduce((product, [a, b]) => product * Math.max(a.domain, b.domain), 1);
}

/** The columns of a compound key are seldom independent: it has no more values than the smaller table has rows. */
function capDomain(pairs: KeyPairs, smallerRows: number): number {
  const widest = pairs.reduce((most, [a, b]) => Math.max(most, a.domain, b.domain), 1);
  return Math.min(independentDomain(pairs), Math.max(widest, smallerRows));
}

function jointDomain(pairs: KeyPairs): number {
  return capDomain(
    pairs,
    pairs.reduce((most, [a, b]) => Math.max(most, Math.min(a.sourceRows, b.sourceRows)), 1),
  );
}
