/** A list of values is one stop for Tab. Up and down go through its rows, left and right through a row's buttons. */
export function moveByArrows(event: KeyboardEvent): void {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const rows = [...(event.currentTarget as Element).querySelectorAll('.value')];
  const at = rows.findIndex((row) => row.contains(event.target as Node));
  const row = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: rows.length - 1, ArrowLeft: at, ArrowRight: at }[
    event.key
  ];
  if (row === undefined) return;
  event.preventDefault();
  rows[row]?.querySelector<HTMLElement>(event.key === 'ArrowRight' ? '.exclude' : '.choose')?.focus();
}
