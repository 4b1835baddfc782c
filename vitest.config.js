import { defineConfig } from 'vitest/config';
import { temporaryFolder } from './test/setup/temporary-folder.js';

// Most code here runs too briefly to repay V8's optimizing it, and no core is free for V8's own threads.
const V8_FLAGS = [
  '--always-sparkplug',
  '--no-lazy-feedback-allocation',
  '--interrupt-budget=400000',
  '--max-inlined-bytecode-size-cumulative=300',
  '--single-threaded-gc',
  '--min-semi-space-size=16',
  '--initial-old-space-size=512',
  '--no-flush-bytecode',
];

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
    // Node refuses a flag that its V8 does not know, and these are known to Node 20.
    execArgv: process.versions.node.startsWith('20.') ? V8_FLAGS : [],
    restoreMocks: true,
    unstubEnvs: true,
    env: {
      // Reused memory is overwritten as each loan of it ends, on every thread.
      BITLOOM_OVERWRITE_LOANS: '1',
      TMPDIR: temporaryFolder(),
    },
    // These only end tests that hang, so they leave room for a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
