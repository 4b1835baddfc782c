// What the docs point at exists: pages, headings, source files and functions.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { scalarFunctionNames } from '../../src/query/functions/catalogue.js';
import { PAGES } from './pages.js';

/** As GitHub makes them from headings. */
function anchorsOf(page) {
  return Array.from(readFileSync(page, 'utf8').matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test.each([...PAGES, 'CHANGELOG.md'])('the links of %s lead to files and headings', (page) => {
  const text = readFileSync(page, 'utf8');
  const broken = [...text.matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?\)/g)].filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the README links to every page', () => {
  const readme = readFileSync('README.md', 'utf8');
  expect(PAGES.filter((page) => page !== 'README.md' && !readme.includes(`](${page})`))).toEqual([]);
});

test('the page of functions names every scalar function', () => {
  const page = readFileSync('docs/functions.md', 'utf8');
  const spelled = scalarFunctionNames().filter((name) => !name.startsWith('extract_'));
  expect(spelled.filter((name) => !new RegExp(`\`${name}[\`(]`).test(page))).toEqual([]);
});

test('the docs name only source files that exist', () => {
  const sources = readdirSync('src', { recursive: true, encoding: 'utf8' }).map((file) => `/src/${file}`);
  const named = PAGES.flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/`([\w/-]+\.ts)`/g)].map(([, file]) => file),
  );
  expect(named.filter((file) => !existsSync(file) && !sources.some((source) => source.endsWith(`/${file}`)))).toEqual(
    [],
  );
});
