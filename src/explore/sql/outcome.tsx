import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { Grid } from '../rows/grid.js';
import { Empty, Failed, Loading } from '../shell/states.js';
import { chartOf } from './chart-data.js';
import { type Explained, formatRows, formatTime, PlanTree } from './plan-tree.js';
import { ResultChart } from './result-chart.js';
import type { QueryAnswer, Run } from './use-run.js';

export function summaryOf(run: Run): string {
  if (run.state !== 'done') return '';
  const { answer, goal, milliseconds } = run;
  if (goal === 'plan')
    return `Ran in ${formatTime(planOf(answer)['Execution Time'])}. Each time includes the nodes under it.`;
  const summary = `${formatRows(answer.rows.length)} in ${formatTime(milliseconds)}`;
  return answer.truncated ? `The first ${summary}. There are more.` : summary;
}

export function Outcome({ run, hint }: { readonly run: Run; readonly hint: string }): VNode {
  switch (run.state) {
    case 'idle':
      return <Empty>{hint}</Empty>;
    case 'running':
      return <Loading what="the result" />;
    case 'cancelled':
      return <Empty>Cancelled.</Empty>;
    case 'failed':
      return <Failed error={run.error} />;
    case 'done':
      return run.goal === 'plan' ? <PlanTree plan={planOf(run.answer)} /> : <Rows answer={run.answer} />;
  }
}

function planOf({ rows }: QueryAnswer): Explained {
  return (rows[0]['QUERY PLAN'] as Explained[])[0];
}

function Rows({ answer }: { readonly answer: QueryAnswer }): VNode {
  const { command, columns, rows, truncated } = answer;
  // A chart of some of the rows would pass for one of them all.
  const chart = useMemo(() => (truncated ? undefined : chartOf(answer)), [answer]);
  if (columns.length === 0) return <Empty>{command} is done.</Empty>;
  if (rows.length === 0) return <Empty>The result has no rows.</Empty>;
  return (
    <>
      {chart && (
        <div class="card">
          <ResultChart data={chart} />
        </div>
      )}
      <div class="sql-rows">
        <Grid label="Result" columns={columns} rows={rows} subject={answer} />
      </div>
    </>
  );
}
