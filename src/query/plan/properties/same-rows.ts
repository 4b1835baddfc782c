import { partition } from '../../../core/partition.js';
import { isVolatile } from '../../expr/effects.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { readsOnly, substitute } from '../../expr/trees.js';
import type { Plan, Scan } from '../../logical/plan.js';
import { transformUp } from '../../logical/traverse.js';
import { joinConditions } from '../join-keys.js';
import type { Planning } from '../planning.js';

/** One plan's tables, filters and join conditions, found again in another. */
export interface Embedding {
  /** The other plan, now reading every column that the first does. */
  readonly host: Plan;
  /** Writes an expression over the first plan as one over the host. */
  readonly translate: (expr: Expr) => Expr;
  /** The host's columns of the tables that both read. */
  readonly common: ReadonlySet<ColumnId>;
  /** What the host has besides. */
  readonly otherScans: readonly Scan[];
  readonly otherConditions: readonly Expr[];
}

interface JoinedScans {
  readonly scans: Scan[];
  readonly conditions: Expr[];
}

/** Each of a plan's tables is sought among all of the other's, which is quadratic. */
const MAX_SCANS = 16;

/** Both plans must be inner joins of scans. The tables that they have in common must be filtered and joined alike. */
export function embed(plan: Plan, host: Plan, planning: Planning): Embedding | undefined {
  const own = joinedScans(plan);
  const hosts = own && joinedScans(host);
  if (!own || !hosts) return undefined;
  const twins = new Map<Scan, Scan>();
  const counterparts = new Map<ColumnId, Expr>();
  const translate = (expr: Expr): Expr => substitute(expr, (id) => counterparts.get(id));
  for (const scan of own.scans) {
    const twin = hosts.scans.find((other) => other.table === scan.table && !twins.has(other));
    if (!twin) return undefined;
    const columns = [...twin.columns];
    for (const { column, source } of scan.columns) {
      const present = columns.find((other) => other.source === source)?.column;
      const counterpart = present ?? planning.newColumn(column);
      if (!present) columns.push({ column: counterpart, source });
      counterparts.set(column.id, counterpart);
    }
    if (!areSameTests(scan.filters.map(translate), twin.filters)) return undefined;
    twins.set(twin, { ...twin, columns });
  }
  const common = new Set([...twins.values()].flatMap(({ columns }) => columns.map(({ column }) => column.id)));
  const [within, otherConditions] = partition(hosts.conditions, (term) => readsOnly(term, common));
  if (!areSameTests(own.conditions.map(translate), within)) return undefined;
  return {
    host: transformUp(host, (node) => twins.get(node as Scan) ?? node),
    translate,
    common,
    otherScans: hosts.scans.filter((scan) => !twins.has(scan)),
    otherConditions,
  };
}

function joinedScans(root: Plan): JoinedScans | undefined {
  const found: JoinedScans = { scans: [], conditions: [] };
  const visit = (plan: Plan): boolean => {
    if (plan.kind === 'scan') return found.scans.push(plan) <= MAX_SCANS && !plan.filters.some(isVolatile);
    if (plan.kind !== 'join' || plan.type !== 'inner' || !plan.inputs.every(visit)) return false;
    for (const term of joinConditions(plan)) found.conditions.push(term);
    return true;
  };
  return visit(root) && !found.conditions.some(isVolatile) ? found : undefined;
}

function areSameTests(some: readonly Expr[], others: readonly Expr[]): boolean {
  const keysOf = (tests: readonly Expr[]): string => JSON.stringify(tests.map(testKey).sort());
  return some.length === others.length && keysOf(some) === keysOf(others);
}

/** The same for `a = b` and `b = a`. */
function testKey(test: Expr): string {
  return test.kind === 'compare' && test.operator === '=' ? test.args.map(exprKey).sort().join('=') : exprKey(test);
}
