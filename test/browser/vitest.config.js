import base from '../../vitest.config.js';

export default {
  ...base,
  test: {
    ...base.test,
    include: ['test/browser/*.test.ts'],
    exclude: [],
    fileParallelism: false,
    expect: { poll: { timeout: 20_000 } },
  },
};
