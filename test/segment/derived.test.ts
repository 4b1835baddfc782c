import { expect, test } from 'vitest';
import { Cache } from '../../src/segment/cache.js';
import { Derived } from '../../src/segment/derived.js';
import { testContext } from './support.js';

const charge = (derived, version, cost) => derived.charge(version, cost, () => ({ version, price: 10 }));

test('a value falls due once, when its version has paid the price', () => {
  const derived = new Derived();
  expect([charge(derived, 'a', 9), charge(derived, 'b', 9)]).toEqual([undefined, undefined]);
  expect([charge(derived, 'b', 1), charge(derived, 'b', 99)]).toEqual(['b', undefined]);
  derived.reopen('a');
  expect(charge(derived, 'b', 99)).toBeUndefined();
  derived.reopen('b');
  expect([charge(derived, 'b', 9), charge(derived, 'b', 1)]).toEqual([undefined, 'b']);
});

test('a value is given for the versions that it holds for, until it is evicted', () => {
  const cache = testContext().context.local(Cache);
  const derived = new Derived<string, number>((madeFor, now) => now.startsWith(madeFor));
  cache.put(derived.slotFor('ab'), 7, 8);
  expect(['a', 'ab', 'abc'].map((version) => derived.get(version))).toEqual([undefined, 7, 7]);
  cache.close();
  expect(derived.get('ab')).toBeUndefined();
});
