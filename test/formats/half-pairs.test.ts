import { expect, test } from 'vitest';
import { localText, typedValue } from '../../src/api/index.js';
import { failure } from '../support/databases.js';
import { Loader } from './support.js';

const loader = new Loader();
const name = 'a.json';

test.each(['"s":"\\ud800"', '"s":"a\\udc00b"', '"s":"\\ud800\\u0041"', '"\\ud800":"x"'])(
  'half a surrogate pair makes a bad row of JSON: %s',
  async (member) => {
    const rows = ['{"s":"\\ud83d\\ude00"}', `{${member}}`, '{"s":"\\ufffd"}'];
    for (const text of [rows.join('\n'), `[${rows.join(',\n')}]`]) {
      const error = await failure(loader.load(text, { name }));
      expect(error).toMatchObject({ line: 2, message: expect.stringContaining('surrogate') });
      const loaded = await loader.load(text, { name, rejects: loader.path('bad.json') });
      expect(loaded).toMatchObject({ schema: 's TEXT', lines: ['😀', '\ufffd'] });
    }
  },
);

test('half a surrogate pair in a JavaScript string is an error by every route', async () => {
  const { db } = loader;
  const table = await loader.table('s TEXT');
  const half = 'a\ud800';
  async function* strings() {
    yield `s\n${half}\n`;
  }
  const routes = [
    () => db.insert(table, [{ s: half }]),
    () => db.count(table, { s: half }),
    () => db.load(table, strings(), { format: 'csv' }),
    () => db.query(`SELECT 1 AS "${half}"`),
    () => db.query('SELECT $1', [half]),
    async () => typedValue(half, 'TEXT'),
    async () => localText(half),
  ];
  for (const route of routes) await expect(route()).rejects.toThrow('not valid Unicode');
});
