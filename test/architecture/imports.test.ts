import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

/** From the top. A folder may import from its own level and from those after it. */
const LAYERS = [
  ['explore'],
  ['cli'],
  ['server'],
  ['api'],
  ['query'],
  ['table'],
  ['formats'],
  ['index'],
  ['segment'],
  ['core'],
];
const QUERY_STAGES = [
  ['statements'],
  ['exec'],
  ['physical'],
  ['plan'],
  ['bind'],
  ['compile'],
  ['logical', 'expr', 'functions'],
  ['parse'],
];

const files = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((file) => /\.tsx?$/.test(file));

/** Paths are relative to src. */
const imports = files.flatMap((from) =>
  Array.from(
    readFileSync(join('src', from), 'utf8').matchAll(/\b(?:from |import\(|import )'(\.[^']*)'/g),
    ([, path]) => ({
      from,
      to: join(dirname(from), path),
    }),
  ),
);

const folder = (path, depth = 0) => path.split('/')[depth];
const level = (levels, name) => levels.findIndex((names) => names.includes(name));

function upward(levels, edges, depth) {
  return edges.filter(({ from, to }) => {
    const [above, below] = [from, to].map((path) => level(levels, folder(path, depth)));
    return above >= 0 && below >= 0 && below < above;
  });
}

test('every folder has its place in the order', () => {
  expect(imports.length).toBeGreaterThan(files.length);
  expect(files.filter((file) => level(LAYERS, folder(file)) < 0)).toEqual([]);
  const inStages = files.filter((file) => folder(file) === 'query' && folder(file, 2) !== undefined);
  expect(inStages.filter((file) => level(QUERY_STAGES, folder(file, 1)) < 0)).toEqual([]);
});

test('imports point down the layers', () => {
  expect(upward(LAYERS, imports, 0)).toEqual([]);
});

test('imports point down the stages of a query', () => {
  const withinQuery = imports.filter(({ from, to }) => folder(from) === 'query' && folder(to) === 'query');
  expect(upward(QUERY_STAGES, withinQuery, 1)).toEqual([]);
});

/** Folders whose files may import each other's values in a cycle, because their work is recursive. */
const RECURSIVE = [
  // Expressions hold queries, and queries hold expressions.
  'query/parse/',
  'query/bind/',
  // The inputs of a loop may be computed by other loops.
  'query/compile/',
];

const moduleOf = (path) => path.replace(/\.[jt]sx?$/, '');

/** For each module, those that it loads. `import type` loads nothing, and `import()` nothing until it is called. */
const loads = new Map(
  files.map((from) => [
    moduleOf(from),
    Array.from(
      readFileSync(join('src', from), 'utf8').matchAll(/^(?:import|export) (?!type )(?:[^;']* from )?'(\.[^']*)'/gm),
      ([, path]) => moduleOf(join(dirname(from), path)),
    ),
  ]),
);

function isInCycle(module) {
  const reached = new Set(loads.get(module));
  for (const each of reached) for (const next of loads.get(each) ?? []) reached.add(next);
  return reached.has(module);
}

test('imports form cycles only in the recursive folders', () => {
  const places = [...loads.keys()]
    .filter(isInCycle)
    .map((module) => RECURSIVE.find((prefix) => module.startsWith(prefix)) ?? module);
  expect(new Set(places)).toEqual(new Set(RECURSIVE));
});

test('the front ends use nothing beneath the API', () => {
  const isBeneath = (path) => level(LAYERS, folder(path)) > level(LAYERS, 'api');
  expect(
    imports.filter(({ from, to }) => ['explore', 'cli', 'server'].includes(folder(from)) && isBeneath(to)),
  ).toEqual([]);
});

test('no two files export a type of one name', () => {
  // The types that describe users' schemas, and those of the page in the browser, never meet the engine's.
  const names = files
    .filter((file) => folder(file) !== 'explore' && file !== join('api', 'schema-types.ts'))
    .flatMap((file) => [
      ...readFileSync(join('src', file), 'utf8').matchAll(/^export (?:abstract )?(?:class|interface|type) (\w+)/gm),
    ])
    .map(([, name]) => name);
  // `Filter` is both the API's filter object and, as in every textbook, a node of plans.
  expect(names.filter((name, at) => names.indexOf(name) !== at)).toEqual(['Filter']);
});
