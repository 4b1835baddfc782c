import { expect, test } from 'vitest';
import { rowReader } from '../../src/api/results/result-column.js';
import { MessageWriter } from '../../src/server/postgres/wire/message-writer.js';
import { temporaryDatabase } from '../support/databases.js';

const VALUES = `
  SELECT n, -n::BIGINT * 1234567891234567, (n / 7.0)::DECIMAL(12,3), (n / 1000.0)::DECIMAL(38,30), (n - 3)::DOUBLE / 7,
    n * 1e20::DOUBLE, (n / 3.0)::REAL, DATE '0001-01-01' + n * 1000, TIMESTAMP '1969-12-01' + n * INTERVAL '1 hour 0.25 seconds',
    TIMESTAMPTZ '2024-03-01 00:00+00' + n * INTERVAL '1 day', TIME '01:02:03' + n * INTERVAL '1 second', n * INTERVAL '1 day',
    nullif(repeat('é', n % 90), 'é'), CASE WHEN n % 2 = 0 THEN 'even' ELSE 'odd' END, ARRAY[n, NULL], to_json(n)
  FROM generate_series(0, 2000) n ORDER BY n`;

test.each(['UTC', 'America/New_York'])('values are sent as the API spells them, in %s', async (timezone) => {
  const session = (await temporaryDatabase()).session({ settings: { timezone } });
  const read = rowReader(await session.prepare(VALUES).cursor());
  const writer = new MessageWriter();
  const sent = [];
  for (let rows = await read(); rows.length > 0; rows = await read()) {
    for (let row = 0; row < rows.length; row++) {
      const send = (column) => {
        writer.begin('D').sizedValue(column, row).end();
        const message = writer.take();
        return message.toString('utf8', 9, 9 + message.readInt32BE(5));
      };
      sent.push(rows.columns.map((column) => (column.isNull(row) ? null : send(column))));
    }
  }
  expect(sent).toEqual((await session.query(VALUES)).textRows());
});
