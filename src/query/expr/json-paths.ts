import type { CallExpr, Expr } from './expr.js';

const PATH_CALLS: ReadonlySet<string> = new Set(
  ['extract', 'extract_text', 'has_key', 'has_any_key', 'has_all_keys', 'contains'].map((name) => `json.${name}`),
);

/** Whether its first arguments are a document and a path into it. */
export function isPathCall(expr: Expr): expr is CallExpr & { readonly name: `json.${string}` } {
  return expr.kind === 'call' && PATH_CALLS.has(expr.name);
}

/** Whether it reads a column's document at a constant path. That cannot fail, and gives no more than the document holds. */
export function isJsonLookUp(expr: Expr): boolean {
  return isConstantPathCall(expr) && (expr as CallExpr).name !== 'json.contains';
}

/** Whether it is a path call on a column, with constants for its other arguments. */
export function isConstantPathCall(expr: Expr): boolean {
  if (!isPathCall(expr)) return false;
  const [document, ...others] = expr.args;
  return document.kind === 'column' && others.every(({ kind }) => kind === 'constant');
}

export function constantText(expr: Expr): string | undefined {
  return expr.kind === 'constant' && typeof expr.value === 'string' ? expr.value : undefined;
}
