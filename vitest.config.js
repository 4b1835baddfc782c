import { defineConfig } from 'vitest/config';

/** Imports a .sql file as its text, as the bundler does. */
const sqlAsText = {
  name: 'sql-as-text',
  transform: (text, path) => (path.endsWith('.sql') ? `export default ${JSON.stringify(text)};` : undefined),
};

export default defineConfig({
  plugins: [sqlAsText],
  test: {
    include: ['test/**/*.test.ts'],
    // These need Chromium, and have a command of their own.
    exclude: ['test/browser/**'],
    // Worker threads and the command run from the bundle.
    globalSetup: 'test/support/build.ts',
    // Reused memory is overwritten as each loan of it ends, on every thread.
    env: { BITLOOM_OVERWRITE_LOANS: '1' },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
