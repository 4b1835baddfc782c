import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

const internalImports = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) =>
    Array.from(readFileSync(`src/${file}`, 'utf8').matchAll(/'(hyparquet[\w-]*)\/[^']+'/g), ([, library]) => ({
      file,
      library,
    })),
  );

test("only the adapter imports hyparquet's internal modules", () => {
  expect(new Set(internalImports.map(({ file }) => file))).toEqual(
    new Set(['formats/parquet/hyparquet/reader.ts', 'formats/parquet/hyparquet/writer.ts']),
  );
});

test('a library whose internal modules are imported has an exact version', () => {
  for (const { library } of internalImports) expect(dependencies[library], library).toMatch(/^\d+\.\d+\.\d+$/);
});
