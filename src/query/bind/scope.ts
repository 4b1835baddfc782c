import { didYouMean } from '../../core/suggest.js';
import { quoteForMessage } from '../../core/text/characters.js';
import type { View } from '../../table/catalog.js';
import { isVolatile } from '../expr/effects.js';
import type { ColumnExpr, Expr } from '../expr/expr.js';
import type { ColumnReference, Located, Name, QualifiedName } from '../parse/ast.js';
import { errorAt, unsupported } from '../parse/errors.js';
import type { Attachment } from './attachments.js';
import type { Binding, BoundQuery } from './binding.js';
import type { SelectAggregation } from './grouping/aggregates.js';
import { type FromSource, findOne, type Namespace, NO_COLUMNS, noSuchColumn } from './namespace.js';
import type { Resolutions } from './view-text.js';
import type { NamedWindows } from './windows/named-windows.js';

/** What a query can see of the statement around it. */
export interface Surroundings {
  readonly binding: Binding;
  /** The scope of the expression that this query is a subquery in. */
  readonly outer?: Scope;
  /** The innermost WITH query. */
  readonly commonTable?: CommonTableLink;
  /** The views being expanded, outermost first. */
  readonly views?: readonly View[];
  /** If given, the binder notes here what names stood for. */
  readonly resolutions?: Resolutions;
}

/** What the name of a WITH query stands for. */
export interface CommonRows {
  readonly names: readonly string[];
  read(): BoundQuery;
}

/** A WITH query, and through `previous` all the others that can be seen where it can. */
export interface CommonTableLink {
  /** Its name in lower case. */
  readonly key: string;
  readonly query: CommonRows;
  readonly previous: CommonTableLink | undefined;
}

export interface Read extends Located {
  readonly expr: Expr;
}

/** Where the expressions of one SELECT, ON or VALUES are bound. */
export class Scope {
  readonly binding: Binding;
  /** Every use of this scope's columns so far, those in subqueries included. */
  readonly reads: Read[] = [];
  /** The subqueries and other inputs that must be joined in before the expressions bound so far can be evaluated. */
  attachments: Attachment[] = [];
  /** The clause being bound, for messages. */
  clause: string;
  /** Present in the clauses that may hold aggregates. */
  aggregation: SelectAggregation | undefined;
  /** Whether the expression being bound may be skipped at run time, as a branch of CASE is. */
  isGuarded = false;
  /** Present in HAVING and QUALIFY, where a bare name may mean an output. */
  outputCalled: ((name: Name) => Expr | undefined) | undefined;
  /** What the WINDOW clause defines. */
  windows: NamedWindows | undefined;
  /** Present once the select list is known. It is asked for a bare name that no column has. */
  aliasCalled: ((name: Name) => Expr | undefined) | undefined;
  /** The columns of enclosing queries that were read here. */
  private borrowed: Set<Expr> | undefined;

  constructor(
    readonly surroundings: Surroundings,
    clause: string,
    readonly namespace: Namespace = NO_COLUMNS,
  ) {
    this.binding = surroundings.binding;
    this.clause = clause;
  }

  resolve(reference: ColumnReference): Expr {
    const { table, position } = reference;
    const output = table ? undefined : this.outputCalled?.(reference);
    if (output) return output;
    for (let scope: Scope | undefined = this; scope; scope = scope.surroundings.outer) {
      const namespace = table ? scope.sourceCalled(table) : scope.namespace;
      const found = namespace && findOne(namespace, reference);
      if (found) {
        this.surroundings.resolutions?.columns.set(reference, found);
        if (scope !== this) this.borrowed = (this.borrowed ?? new Set<Expr>()).add(found.expr);
        return scope.read(found.expr, position);
      }
      if (table && namespace) throw noSuchColumn(reference, namespace.names(), table.name);
    }
    const aliased = table ? undefined : this.aliasCalled?.(reference);
    if (aliased) return aliased;
    if (!table && this.namespace.sources.some((source) => source.isCalled(reference))) {
      throw unsupported(
        reference,
        `a whole row as a value: ${quoteForMessage(reference.name)} is a table, not a column`,
      );
    }
    throw table
      ? this.noSuchSource(table)
      : noSuchColumn(
          reference,
          this.chain().flatMap(({ namespace }) => namespace.names()),
        );
  }

  read(expr: Expr, position: number | undefined): Expr {
    this.reads.push({ expr, position });
    return expr;
  }

  /** A column for a result. That of an enclosing query is copied, since the copy is NULL when there is no row. */
  columnFor(expr: Expr, name: string): ColumnExpr {
    return this.borrowed?.has(expr) ? this.binding.newColumn(name, expr.type) : this.binding.columnFor(expr, name);
  }

  sourceCalled(name: QualifiedName): FromSource | undefined {
    const found = this.namespace.sources.filter((source) => source.isCalled(name));
    if (found.length > 1) throw errorAt(name, 'invalid', `table ${quoteForMessage(name.name)} is ambiguous`, '42P09');
    return found[0];
  }

  noSuchSource(name: QualifiedName): Error {
    const labels = this.chain().flatMap(({ namespace }) => namespace.sources.flatMap(({ label }) => label?.name ?? []));
    return errorAt(
      name,
      'not_found',
      `FROM has no table ${quoteForMessage(name.name)}${didYouMean(name.name, labels)}`,
      '42P01',
    );
  }

  /** The surroundings of a subquery in this scope. */
  inner(): Surroundings {
    return { ...this.surroundings, outer: this };
  }

  /** Gives what was attached so far, and starts afresh. */
  takeAttachments(): Attachment[] {
    const { attachments } = this;
    this.attachments = [];
    return attachments;
  }

  guarded<T>(bind: () => T): T {
    const { isGuarded } = this;
    this.isGuarded = true;
    const result = bind();
    this.isGuarded = isGuarded;
    return result;
  }

  /** An expression of the same value that may be written `uses` times. A volatile one is computed once, beneath. */
  reusable(expr: Expr, uses: number): Expr {
    if (uses < 2 || (expr.args.length === 0 && expr.kind !== 'call')) return expr;
    if (!isVolatile(expr)) {
      this.binding.countRepeat(expr, uses - 1);
      return expr;
    }
    this.binding.countSubquery();
    const column = this.binding.columnFor(expr, 'value');
    this.attachments.push({ kind: 'computed', column, expr });
    return column;
  }

  /** This scope and those around it. */
  chain(): Scope[] {
    return [this, ...(this.surroundings.outer?.chain() ?? [])];
  }
}

/** Grows whenever something in these surroundings reads a column of an enclosing query. */
export function outerReadCount({ outer }: Surroundings): number {
  return outer ? outer.reads.length + outerReadCount(outer.surroundings) : 0;
}
