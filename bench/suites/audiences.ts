import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { ACTIONS, ACTIVITY_INDEXES, activity } from '../datasets/shop.js';
import type { Suite } from '../harness/bench.js';

const ACTION_NAMES = Array.from({ length: ACTIONS }, (_, action) => `'action ${action}'`);

/** Makes a query about users who did `a` and `b` but not `c`, among the commonest actions. */
function audience(
  commonest: number,
  query: (a: string, b: string, c: string) => string,
): (random: RandomSequence) => string {
  return (random) => {
    const [a, b, c] = random.sample(ACTION_NAMES.slice(0, commonest), 3);
    return query(a, b, c);
  };
}

function bySetOperations(condition = ''): (a: string, b: string, c: string) => string {
  const did = (action: string): string => `SELECT user_id FROM activity WHERE action = ${action}${condition}`;
  return (a, b, c) => `SELECT count(*) FROM (${did(a)} INTERSECT ${did(b)} EXCEPT ${did(c)}) AS audience`;
}

export const suite: Suite = {
  title: 'Audiences',
  async run(bench) {
    bench.group('Users who did A and B but not C', { mean: 5 });
    await bench.queries(await bench.open(activity(bench.scale), { indexes: ACTIVITY_INDEXES }), {
      'INTERSECT and EXCEPT': audience(ACTIONS, bySetOperations()),
      'INTERSECT and EXCEPT, common actions': audience(5, bySetOperations()),
      'INTERSECT and EXCEPT, in one quarter': audience(
        10,
        bySetOperations(" AND day BETWEEN '2024-04-01' AND '2024-06-30'"),
      ),
      'self-joins': audience(
        ACTIONS,
        (a, b, c) => `
        SELECT count(DISTINCT a.user_id) FROM activity a
        JOIN activity b ON b.user_id = a.user_id AND b.action = ${b}
        LEFT JOIN activity c ON c.user_id = a.user_id AND c.action = ${c}
        WHERE a.action = ${a} AND c.user_id IS NULL`,
      ),
      'IN and NOT EXISTS': audience(
        ACTIONS,
        (a, b, c) => `
        SELECT count(DISTINCT user_id) FROM activity a
        WHERE action = ${a} AND user_id IN (SELECT user_id FROM activity WHERE action = ${b})
          AND NOT EXISTS (SELECT 1 FROM activity c WHERE c.user_id = a.user_id AND c.action = ${c})`,
      ),
    });
  },
};
