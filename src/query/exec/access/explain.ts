import { type IndexKind, type TableSchema, termIndexOf } from '../../../table/catalog.js';
import { readsWords } from '../../compile/terms/words.js';
import { printExpr } from '../../expr/print.js';
import { allOf } from '../../expr/trees.js';
import { type ColumnCondition, conditionTree, type ScanCondition, type ScanFilters } from './conditions.js';
import { type AccessProfile, nodeKey } from './profile.js';
import type { Method } from './step.js';

/** A node of a plan as EXPLAIN shows it. */
export interface AccessNode {
  readonly title: string;
  /** Summed over the segments in which the node ran. */
  readonly rows: number;
  /** Absent under an OR, whose branches only add rows. */
  readonly removed?: number;
  readonly details: readonly string[];
  readonly children: readonly AccessNode[];
}

export interface AccessExplanation {
  /** Lines about the scan itself: what it rechecks, its pages, and the indexes that it passed over. */
  readonly details: readonly string[];
  /** The tree under the scan. Null if it reads every row. */
  readonly tree: AccessNode | null;
}

/** Describes a scan from its detailed profile. */
export function explainAccess(scan: ScanFilters, schema: TableSchema, profile: AccessProfile): AccessExplanation {
  const root = conditionTree(scan);
  const explainer = new Explainer(schema, profile);
  const [tree = null] = explainer.nodesOf(root);
  const rechecked = root.children.filter(({ id }) => profile.rechecked[id]);
  const isNarrowed = (condition: ScanCondition): boolean => explainer.nodesOf(condition).length > 0;
  const details = [
    ...conditionLine('Recheck Cond', rechecked.filter(isNarrowed)),
    ...conditionLine(
      'Filter',
      rechecked.filter((condition) => !isNarrowed(condition)),
    ),
    ...explainer.passedOver(root),
  ];
  const { exactPages, lossyPages } = profile;
  if (tree && exactPages + lossyPages > 0) details.push(`Pages: exact=${exactPages} lossy=${lossyPages}`);
  return { details, tree };
}

function conditionLine(label: string, conditions: readonly ScanCondition[]): string[] {
  return conditions.length > 0 ? [`${label}: ${printExpr(allOf(conditions.flatMap(({ terms }) => terms)))}`] : [];
}

class Explainer {
  private readonly schema: TableSchema;
  private readonly profile: AccessProfile;

  constructor(schema: TableSchema, profile: AccessProfile) {
    this.schema = schema;
    this.profile = profile;
  }

  /** One node for each way in which some segment answered the condition. */
  nodesOf(condition: ScanCondition): AccessNode[] {
    if (condition.kind === 'opaque') return [];
    if (condition.kind === 'column') {
      return [
        ...this.leaf(condition, 'index', `Bitmap Index Scan on ${this.indexName(condition, 'bitmap')}`, 'Index Cond'),
        ...this.leaf(condition, 'terms', `Bitmap Index Scan on ${this.termIndexName(condition)}`, 'Index Cond'),
        ...this.leaf(condition, 'bloom', `Bloom Filter Scan on ${this.indexName(condition, 'bloom')}`, 'Bloom Cond'),
        ...this.leaf(condition, 'zones', `Zone Map Scan on ${condition.definition.name}`, 'Zone Cond'),
      ];
    }
    const key = nodeKey(condition, 'branch');
    const ran = this.profile.nodes[key];
    const removed = this.profile.removed[key]?.rows;
    const children = ran ? condition.children.flatMap((child) => this.nodesOf(child)) : [];
    if (children.length < 2) return children.map((child) => ({ ...child, removed }));
    if (condition.kind === 'and') children.sort((a, b) => a.rows - b.rows);
    return [
      { title: condition.kind === 'and' ? 'BitmapAnd' : 'BitmapOr', rows: ran.rows, removed, details: [], children },
    ];
  }

  passedOver(condition: ScanCondition): string[] {
    if (condition.kind === 'opaque') return [];
    if (condition.kind !== 'column') return [...new Set(condition.children.flatMap((child) => this.passedOver(child)))];
    const [bitmap, terms] = [this.indexName(condition, 'bitmap'), this.termIndexName(condition)];
    const name = condition.test && readsWords(condition.test) ? (terms ?? bitmap) : (bitmap ?? terms);
    const reason = this.profile.passedOver[condition.id];
    return name && reason ? [`Index ${name} passed over: ${reason}`] : [];
  }

  private leaf(condition: ColumnCondition, method: Method, title: string, label: string): AccessNode[] {
    const key = nodeKey(condition, method);
    const ran = this.profile.nodes[key];
    if (!ran) return [];
    const { joinFilter, definition, set } = condition;
    const details =
      joinFilter === null
        ? conditionLine(label, [condition])
        : [`${label}: ${definition.name} in a join's ${set.length} keys`];
    return [{ title, rows: ran.rows, removed: this.profile.removed[key]?.rows, details, children: [] }];
  }

  private termIndexName({ definition }: ColumnCondition): string | undefined {
    return termIndexOf(this.schema, definition)?.name;
  }

  private indexName({ definition }: ColumnCondition, kind: IndexKind): string | undefined {
    return this.schema.indexes.find((index) => index.columnId === definition.id && index.kind === kind)?.name;
  }
}
