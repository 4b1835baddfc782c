import type { TableColumn, TableLayout, TableRow } from './table-layout.js';
import { print, terminalWidth } from './terminal.js';

/** The layout is imported on first use, because its Unicode tables are slow to load. */
export async function layOutTable(columns: readonly TableColumn[], sample: readonly TableRow[]): Promise<TableLayout> {
  const { TableLayout } = await import('./table-layout.js');
  return new TableLayout(columns, sample, terminalWidth());
}

export async function printTable(columns: readonly TableColumn[], rows: readonly TableRow[]): Promise<void> {
  const layout = await layOutTable(columns, rows);
  await print(layout.heading() + layout.rows(rows));
}
