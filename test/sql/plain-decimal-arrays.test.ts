import { expect, test } from 'vitest';
import { temporaryDatabase } from '../support/databases.js';

test.each([
  ["'{1.123456789012}'", []],
  ['ARRAY[1.123456789012]', []],
  ["ARRAY['1.123456789012']", []],
  ['ARRAY[1.123456789012]::decimal(20,12)[]', []],
  ['$1', ['{1.123456789012}']],
  ['$1', [['1.123456789012']]],
  ['$1', [[1.123456789012]]],
])('a cast of %s %j to plain NUMERIC[] keeps every digit', async (array, parameters) => {
  const db = await temporaryDatabase('', { threads: 1 });
  const { rows } = await db.query(`SELECT ${array}::numeric[]::text AS a`, parameters);
  expect(rows).toEqual([{ a: '{1.123456789012}' }]);
});
