import { expect, test } from 'vitest';
import { lines, temporaryDatabase } from '../support/databases.js';

test('the parts of a quoted time are those of its instant', async () => {
  const db = await temporaryDatabase();
  const time = "'2024-05-01T01:30+02:00'";
  const parts = `day(${time}), hour(${time}), extract(minute FROM ${time}), year('2024-05-01')`;
  expect(await lines(db, `SELECT ${parts}`)).toEqual(['30|23|30|2024']);
  expect((await db.query('SELECT hour($1)', ['2024-05-01 09:00'])).textRows()).toEqual([['9']]);
});

test('add_months keeps the time of quoted text and of a parameter', async () => {
  const db = await temporaryDatabase();
  const sql = "SELECT add_months('2024-01-31 10:30', 1), add_months($1, 1), add_months(DATE '2024-01-31', 1)";
  expect((await db.query(sql, ['2024-05-01T01:30+02:00'])).textRows()).toEqual([
    ['2024-02-29 10:30:00', '2024-05-30 23:30:00', '2024-02-29'],
  ]);
});
