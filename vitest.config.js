import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // These need Chromium, and have a command of their own.
    exclude: ['test/browser/**'],
    // Worker threads and the command run from the bundle.
    globalSetup: 'test/setup/build.js',
    // Node imports the source itself. Vite's runner reaches each import through a getter, which slows hot loops.
    experimental: { viteModuleRunner: false, nodeLoader: false },
    setupFiles: 'test/setup/each-file.js',
    // One process for each core runs many files, so the engine is loaded and warmed up once. Tests must leave nothing behind.
    isolate: false,
    maxWorkers: '100%',
    restoreMocks: true,
    unstubEnvs: true,
    // Reused memory is overwritten as each loan of it ends, on every thread.
    env: { BITLOOM_OVERWRITE_LOANS: '1' },
    // These only end tests that hang, so they leave room for a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
