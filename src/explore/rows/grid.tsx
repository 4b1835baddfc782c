import type { VNode } from 'preact';
import { useId, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { formatCount, formatValue } from '../shell/format.js';
import './grid.css';
import { useScroll } from './use-scroll.js';

export type GridRow = Readonly<Record<string, unknown>>;

export interface GridColumn {
  readonly name: string;
  readonly type: string;
}

export interface Sort {
  readonly column: string;
  readonly descending: boolean;
}

export interface GridProps {
  readonly label: string;
  readonly columns: readonly GridColumn[];
  /** The rows at hand. The first is number `offset`, from 0, of `total`. By default they are all that there are. */
  readonly rows: readonly GridRow[];
  readonly offset?: number;
  readonly total?: number;
  /** When this changes, the grid goes back to its first row. */
  readonly subject?: unknown;
  readonly sort?: Sort;
  readonly onSort?: (column: string) => void;
  /** Told which rows are in sight. */
  readonly onSight?: (first: number, count: number) => void;
}

interface Cell {
  readonly row: number;
  readonly column: number;
}

/** In pixels, as in grid.css. */
const ROW_HEIGHT = 28;
const HEADER_ROW = -1;
/** In characters. A cell shows the start of its value, and the line under the grid the whole. */
const WIDEST_COLUMN = 48;
const LONGEST_CELL = 200;
const NUMERIC = /^(\w*INT|DECIMAL.*|REAL|DOUBLE)(?<!\])$/;

/** Fills the box that it is given, and draws only the rows in sight. */
export function Grid(props: GridProps): VNode {
  const { label, columns, rows, offset = 0, total = rows.length, subject, sort, onSort, onSight } = props;
  const id = useId();
  const scroll = useScroll((total + 1) * ROW_HEIGHT);
  const [active, setActive] = useState<Cell>();
  const widths = useWidths(columns, rows);
  const first = Math.floor(scroll.offset / ROW_HEIGHT);
  const count = Math.ceil(scroll.height / ROW_HEIGHT);
  const numberWidth = formatCount(total).length + 3;
  const aligns = columns.map(({ type }) => (NUMERIC.test(type) ? 'number' : undefined));

  useLayoutEffect(() => {
    scroll.moveTo(0);
    setActive((cell) => (cell?.row === HEADER_ROW ? cell : undefined));
  }, [subject]);
  useLayoutEffect(() => onSight?.(first, count), [first, count]);

  const reveal = ({ row, column }: Cell): void => {
    const top = row * ROW_HEIGHT;
    if (row !== HEADER_ROW) scroll.moveTo(Math.min(top, Math.max(scroll.offset, top + 2 * ROW_HEIGHT - scroll.height)));
    const box = scroll.box.current as HTMLDivElement;
    const { cells } = box.querySelector('tr') as HTMLTableRowElement;
    const { offsetLeft, offsetWidth } = cells[column + 1];
    const least = offsetLeft + offsetWidth - box.clientWidth;
    box.scrollLeft = Math.min(offsetLeft - cells[0].offsetWidth, Math.max(box.scrollLeft, least));
  };

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.altKey) return;
    if (onSort && active?.row === HEADER_ROW && (event.key === 'Enter' || event.key === ' ')) {
      event.preventDefault();
      onSort(columns[active.column].name);
      return;
    }
    const from = active ?? { row: first - 1, column: 0 };
    const wanted = cellAfter(event.key, from, Math.max(count - 2, 1));
    if (!wanted) return;
    event.preventDefault();
    const cell = {
      row: Math.max(Math.min(wanted.row, total - 1), HEADER_ROW),
      column: Math.max(Math.min(wanted.column, columns.length - 1), 0),
    };
    setActive(cell);
    reveal(cell);
  };

  const idOf = (row: number, column: number): string | undefined =>
    active?.row === row && active.column === column ? id : undefined;
  const inSight = Array.from({ length: Math.max(Math.min(count, total - first), 0) }, (_, i) => first + i);
  const chosen = active && columns[active.column];
  const chosenRow = active && rows[active.row - offset];

  return (
    <div class="grid">
      {/* biome-ignore lint/a11y/useSemanticElements: the focus belongs on what scrolls, which a table cannot do */}
      <div
        class="grid-box"
        ref={scroll.box}
        role="grid"
        tabIndex={0}
        aria-label={label}
        aria-rowcount={total + 1}
        aria-activedescendant={active && id}
        onScroll={scroll.onScroll}
        onScrollEnd={scroll.onScrollEnd}
        onKeyDown={onKeyDown}
      >
        <div class="grid-length" style={{ height: `${scroll.contentHeight}px` }}>
          <div class="grid-sight" style={{ height: `${scroll.height}px` }}>
            <table style={{ width: `${widths.reduce((sum, width) => sum + width, numberWidth)}ch` }}>
              <thead>
                <tr aria-rowindex={1}>
                  <th class="row-number" style={{ width: `${numberWidth}ch` }} aria-label="Row" />
                  {columns.map(({ name, type }, column) => (
                    <th
                      key={name}
                      id={idOf(HEADER_ROW, column)}
                      class={aligns[column]}
                      style={{ width: `${widths[column]}ch` }}
                      title={`${name}: ${type}`}
                      aria-sort={onSort && directionOf(name, sort)}
                      onClick={() => {
                        setActive({ row: HEADER_ROW, column });
                        onSort?.(name);
                      }}
                    >
                      {name}
                    </th>
                  ))}
                  <td aria-hidden="true" />
                </tr>
              </thead>
              <tbody style={{ translate: `0 ${first * ROW_HEIGHT - scroll.offset}px` }}>
                {inSight.map((row) => (
                  <tr key={row} aria-rowindex={row + 2} class={rows[row - offset] ? undefined : 'awaited'}>
                    <th class="row-number" scope="row">
                      {formatCount(row + 1)}
                    </th>
                    {columns.map(({ name, type }, column) => (
                      <td
                        key={name}
                        id={idOf(row, column)}
                        class={aligns[column]}
                        onPointerDown={() => setActive({ row, column })}
                      >
                        {rows[row - offset] && shown(rows[row - offset][name], type, LONGEST_CELL)}
                      </td>
                    ))}
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        </div>
      </div>
      <p class="grid-value">
        {chosen ? <b>{chosen.name}</b> : 'Choose a cell to see its whole value.'}
        {chosen && <span>{chosenRow ? shown(chosenRow[chosen.name], chosen.type) : chosen.type}</span>}
      </p>
    </div>
  );
}

function shown(value: unknown, type: string, length?: number): VNode | string {
  if (value === undefined) return '';
  return value === null ? <span class="null">NULL</span> : formatValue(value, type).slice(0, length);
}

function directionOf(column: string, sort: Sort | undefined): 'ascending' | 'descending' | 'none' {
  if (sort?.column !== column) return 'none';
  return sort.descending ? 'descending' : 'ascending';
}

/** It may lie outside the grid. Undefined if the key does not move. */
function cellAfter(key: string, { row, column }: Cell, pageRows: number): Cell | undefined {
  const cells: Readonly<Record<string, Cell>> = {
    ArrowUp: { row: row - 1, column },
    ArrowDown: { row: row + 1, column },
    ArrowLeft: { row, column: column - 1 },
    ArrowRight: { row, column: column + 1 },
    PageUp: { row: Math.max(row - pageRows, 0), column },
    PageDown: { row: row + pageRows, column },
    Home: { row: 0, column },
    End: { row: Infinity, column },
  };
  return cells[key];
}

/** In characters. A column only ever widens, so that the grid does not shake as it scrolls. */
function useWidths(columns: readonly GridColumn[], rows: readonly GridRow[]): number[] {
  const widest = useMemo(() => new Map<string, number>(), [columns]);
  return useMemo(() => {
    const sample = rows.slice(0, 200);
    return columns.map(({ name, type }) => {
      const lengths = sample.map((row) => formatValue(row[name] ?? null, type).length);
      const length = Math.max(widest.get(name) ?? 0, name.length + 1, ...lengths);
      widest.set(name, length);
      return Math.min(length, WIDEST_COLUMN) + 4;
    });
  }, [columns, rows]);
}
