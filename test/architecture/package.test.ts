import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';

describe.each(['package-lock.json', 'bench/package-lock.json'])('%s', (file) => {
  const { packages } = JSON.parse(readFileSync(file, 'utf8'));

  // npm leaves out the binaries of other platforms when it updates a lock file over an existing install.
  test('holds the optional binaries for Linux and macOS, on x64 and arm64', () => {
    const binaries = Object.values(packages)
      .flatMap((entry) => Object.keys(entry.optionalDependencies ?? {}))
      .filter((name) => /(linux|darwin)-(x64|arm64)/.test(name));
    const locked = (name) => Object.keys(packages).some((path) => path.endsWith(`node_modules/${name}`));
    expect(binaries.length).toBeGreaterThan(0);
    expect(binaries.filter((name) => !locked(name))).toEqual([]);
  });

  test('names no registry', () => {
    expect(Object.keys(packages).filter((path) => 'resolved' in packages[path])).toEqual([]);
  });
});
