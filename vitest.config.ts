import { defineConfig } from 'vitest/config';

/** It replaces modules, so it cannot share them with other files. */
const ISOLATED = 'test/cluster/first-start.test.ts';
const ALL = ['{server,shared,web}/src/**/*.test.ts', 'test/!(slow|cluster|node_modules)/**/*.test.ts'];
/** Whatever stores or queues runs a second time. */
const ON_POSTGRES = [
  'test/{access,api,cluster,db,installation,leases,locations,queue,staging,transfers,upgrade,watching}/**/*.test.ts',
  'test/{engine/publish,engine/deliver,remotes/folder}/*.test.ts',
];

/** The files of one worker share their modules, since loading the server takes as long as a file's tests. */
function project(name: string, include: string[], database = name, isolate = false) {
  const exclude = isolate ? [] : [ISOLATED];
  return { extends: true, test: { name, include, exclude, isolate, env: { TEST_DATABASE: database } } } as const;
}

export default defineConfig({
  test: {
    projects: process.env.SLOW_TESTS
      ? [project('sqlite', ['test/slow/*.test.ts'])]
      : [project('sqlite', ALL), project('postgres', ON_POSTGRES), project('isolated', [ISOLATED], 'postgres', true)],
    globalSetup: process.env.SLOW_TESTS ? [] : ['test/support/global-setup.ts'],
    setupFiles: ['test/support/setup.ts'],
    // Keeps the compiled source between runs.
    experimental: { fsModuleCache: true },
    // Most of a test's time is spent waiting for a server.
    maxWorkers: 4,
    // This only ends a test that hangs. The longest tests take over a minute on a busy machine.
    testTimeout: 180_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000, interval: 20 } },
  },
});
