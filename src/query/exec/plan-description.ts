// What EXPLAIN says of a plan, and the two forms in which it is written.
import type { QueryStats } from './query-profile.js';

/** A figure is absent if it was not asked for, or is not known. */
export interface PlanNode {
  readonly title: string;
  readonly estimatedRows?: number;
  /** Null if the statement ran and this node did not. */
  readonly actualRows?: number | null;
  /** From the node's start to its last row, so its inputs' time is included. */
  readonly milliseconds?: number;
  /** The rows that reached a bitmap, and that it ruled out. */
  readonly removedRows?: number;
  readonly details: readonly string[];
  readonly children: readonly PlanNode[];
}

export interface PlanDescription {
  /** What is done with the plan's rows, such as 'Insert on t'. */
  readonly change?: string;
  readonly root: PlanNode;
  readonly counters?: QueryStats;
  readonly milliseconds?: number;
}

/** Laid out as PostgreSQL's plans are. */
export function planAsLines({ change, root, counters, milliseconds }: PlanDescription): string[] {
  const lines = [
    ...nodeAsLines(root, '', ''),
    ...Object.entries(counters ?? {}).map(([name, value]) => `${name}: ${value}`),
    ...(milliseconds === undefined ? [] : [`Execution Time: ${milliseconds.toFixed(3)} ms`]),
  ];
  return change === undefined ? lines : [change, ...lines.map((line) => `  ${line}`)];
}

function nodeAsLines(node: PlanNode, lead: string, indent: string): string[] {
  const removed = node.removedRows ? [`Rows Removed: ${node.removedRows}`] : [];
  return [
    `${lead}${node.title}${figures(node)}`,
    ...[...node.details, ...removed].map((detail) => `${indent}  ${detail}`),
    ...node.children.flatMap((child) => nodeAsLines(child, `${indent}  ->  `, `${indent}      `)),
  ];
}

function figures({ estimatedRows, actualRows, milliseconds }: PlanNode): string {
  const estimate = estimatedRows === undefined ? '' : `  (rows=${estimatedRows})`;
  if (actualRows === undefined) return estimate;
  if (actualRows === null) return `${estimate}  (never executed)`;
  const time = milliseconds === undefined ? '' : ` time=${milliseconds.toFixed(3)} ms`;
  return `${estimate}  (actual rows=${actualRows}${time})`;
}

/** With PostgreSQL's outline, and its keys where it has the same figure. */
export function planAsJson({ change, root, counters, milliseconds }: PlanDescription): string {
  const top = change === undefined ? root : { title: change, details: [], children: [root] };
  return JSON.stringify([{ Plan: nodeAsJson(top), Counters: counters, 'Execution Time': rounded(milliseconds) }]);
}

function nodeAsJson(node: PlanNode): object {
  return {
    'Node Type': node.title,
    'Plan Rows': node.estimatedRows,
    'Actual Rows': node.actualRows,
    'Actual Total Time': rounded(node.milliseconds),
    'Rows Removed': node.removedRows,
    Details: node.details,
    Plans: node.children.map(nodeAsJson),
  };
}

function rounded(milliseconds: number | undefined): number | undefined {
  return milliseconds && Number(milliseconds.toFixed(3));
}
