import { defineConfig } from 'vitest/config';

const ALL = ['{server,shared,web}/src/**/*.test.ts', 'test/!(slow|nodes|node_modules)/*.test.ts'];
/** Whatever stores or queues runs a second time. */
const ON_POSTGRES = ['test/{nodes,server,crash,watching}/*.test.ts', 'test/delivery/{folder,rules}.test.ts'];

function project(name: string, include: string[]) {
  return { extends: true, test: { name, include, env: { TEST_DATABASE: name } } } as const;
}

export default defineConfig({
  test: {
    projects: process.env.SLOW_TESTS
      ? [project('sqlite', ['test/slow/*.test.ts'])]
      : [project('sqlite', ALL), project('postgres', ON_POSTGRES)],
    globalSetup: process.env.SLOW_TESTS ? [] : ['test/support/global-setup.ts'],
    setupFiles: ['test/support/setup.ts'],
    // Most of a test's time is spent waiting for a server.
    maxWorkers: 3,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000, interval: 20 } },
  },
});
