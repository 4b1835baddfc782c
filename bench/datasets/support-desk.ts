// A help desk's tickets: UUID keys, instants, intervals, arrays, JSON, long text, skew and NULLs, changed after the load.
import { below, type Dataset, fingerprint, type Indexes, syntheticDataset, uniform, zipf } from '../harness/dataset.js';

export const DESK_INDEXES: Indexes = { tickets: ['status', 'priority', 'agent', { bloom: 'id' }] };

const CHANGES = [
  "DELETE FROM tickets WHERE status = 'spam' OR number % 97 = 0",
  "UPDATE tickets SET status = 'solved', score = 5 WHERE status = 'open' AND number % 7 = 0",
];

const uuidOf = (number: string): string => `md5((${number})::VARCHAR)`;
const sometimes = (share: number, stream: string, value: string): string =>
  `CASE WHEN ${uniform(`has ${stream}`)} < ${share} THEN ${value} END`;
const oneOf = (choices: string, stream: string): string =>
  `string_split('${choices}', ',')[1 + ${zipf(choices.split(',').length, stream)}]`;

const BODY = `${oneOf('Hello,Hi team,Good morning,Grüß Gott,URGENT', 'greeting')} || ', the '
  || ${oneOf('invoice,export,login page,dashboard,mobile app,webhook', 'thing')} || ' '
  || ${oneOf('fails,is slow,shows a timeout,was charged twice,is empty', 'trouble')} || ' with error E' || ${zipf(900, 'error')}
  || '. Trace ' || md5('trace' || i) || repeat(' Please see the attached log.', ${zipf(8, 'length')})`;

const DETAILS = `json_object('channel', ${oneOf('email,chat,phone,api', 'channel')},
  'client', json_object('os', ${oneOf('Windows,macOS,iOS,Android,Linux', 'os')}, 'build', ${below(400, 'build')}),
  'seats', 1 + ${zipf(500, 'seats')})`;

export function supportDesk(rows: number): Dataset {
  const customers = Math.ceil(rows / 20);
  const { name, tables } = syntheticDataset('desk', {
    tickets: {
      rows,
      parquet: true,
      columns: {
        id: ['UUID', uuidOf('-i')],
        number: ['BIGINT', 'i'],
        follows: ['BIGINT', sometimes(0.6, 'follows', `nullif(greatest(i - 1 - ${zipf(200, 'follows')}, -1), -1)`)],
        customer: ['UUID', uuidOf(zipf(customers, 'customer'))],
        agent: ['INTEGER', sometimes(0.85, 'agent', zipf(400, 'agent'))],
        opened_at: [
          'TIMESTAMPTZ',
          `to_timestamp(1672531200 + i * ${730 * 86_400} // ${rows} + ${below(7200, 'opened')})`,
        ],
        took: ['INTERVAL', sometimes(0.7, 'took', `to_seconds(60 + ${zipf(80_000, 'took')})`)],
        status: ['VARCHAR', oneOf('solved,closed,open,pending,held,spam', 'status')],
        priority: ['VARCHAR', oneOf('normal,low,high,urgent', 'priority')],
        score: ['SMALLINT', sometimes(0.2, 'score', `5 - ${zipf(5, 'score')}`)],
        cost: ['DECIMAL(10,2)', `${zipf(90_000, 'cost')} / 100`],
        sender: ['VARCHAR', `'User.' || ${below(rows, 'user')} || '@Firm' || ${zipf(3000, 'firm')} || '.example'`],
        body: ['VARCHAR', BODY],
        tags: ['VARCHAR[]', `[${['a', 'b', 'c'].map((tag) => `'${tag}' || ${zipf(60, tag)}`)}][1:${below(4, 'tags')}]`],
        details: ['JSON', sometimes(0.9, 'details', DETAILS)],
      },
    },
    customers: {
      rows: customers,
      parquet: true,
      columns: {
        id: ['UUID', uuidOf('i')],
        name: ['VARCHAR', `'Customer ' || i`],
        plan: ['VARCHAR', oneOf('free,team,business,enterprise', 'plan')],
        region: ['INTEGER', below(50, 'region')],
      },
    },
  });
  return { name: `${name}-${fingerprint(CHANGES)}`, tables, changes: CHANGES };
}
