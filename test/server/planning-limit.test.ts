import { expect, test } from 'vitest';
import { Alarm } from '../../src/server/alarm.js';
import { temporaryDatabase } from '../support/databases.js';

test('an alarm stops a statement that is being planned, when its timer cannot fire', async () => {
  const db = await temporaryDatabase();
  const controller = new AbortController();
  const alarm = new Alarm(1, () => controller.abort());
  // Planning would end with the unknown column.
  const sql = `SELECT ${Array.from({ length: 5000 }, (_, n) => `${n} + 1`)}, missing`;
  const onBusy = () => {
    alarm.start();
    alarm.check();
  };
  await expect(db.query(sql, [], { signal: controller.signal, onBusy })).rejects.toMatchObject({ code: 'cancelled' });
  alarm.dispose();
});
