import { defineConfig } from 'vitest/config';
import { FULL_MATRIX } from './test/support/matrix.ts';

const ON_SQLITE = ['{server,shared,web}/src/**/*.test.ts', 'test/!(slow|cluster|node_modules)/**/*.test.ts'];

/** The contract of the database and the queue, and the features that need several nodes. */
const ON_POSTGRES = ['test/{cluster,db}/**/*.test.ts', 'test/queue/!(delivery-order).test.ts'];

/** In the full matrix, all other tests that store or queue something also run on both databases. */
const ON_POSTGRES_IN_FULL_MATRIX = [
  'test/{accounts,alerts,api,feeds,files,nextcloud,queue,redis,scenarios,schedules,transfers,upgrade}/**/*.test.ts',
  'test/{app/installation,storage/folder,storage/staging,worker/deliver,worker/publish,worker/sets}/*.test.ts',
];

/** The quick run tests the features of these files elsewhere. */
const ONLY_IN_FULL_MATRIX = [
  // Long scenarios, and very large inputs.
  'test/soak/soak.test.ts',
  'test/scenarios/{incident,histories,histories/alarms,histories/files}.test.ts',
  'test/{feeds/large,files/large-folders,transfers/high-load,storage/listings/large-rss-feed}.test.ts',
  'shared/src/long-input.test.ts',
  // Further error cases of features whose ordinary use other tests cover.
  'test/browser/{demotion,error-recovery,missing-disk,missing-recipients,restore-and-user-removal}.test.ts',
  'test/browser/{schedule-failures,submitting,user-mistakes}.test.ts',
  'test/cluster/{browser,key-and-restore-detection,outages}.test.ts',
  'test/app/cli/{installing,lost-database,postgres-tls}.test.ts',
  'test/schedules/rewritten.test.ts',
  // The steps of the manual's guides.
  'test/browser/guides.test.ts',
  // A comparison with the real aria2.
  'test/api/aria2-differential.test.ts',
  // A second browser, and a second server for a protocol.
  'test/browser/firefox.test.ts',
  'test/storage/{sftp/rclone-sftp,ftp/plain-ftp}.test.ts',
];

/** This file replaces modules, so it cannot share them with other files. */
const ISOLATED = 'test/cluster/first-start.test.ts';

const COMMON = {
  setupFiles: ['test/support/setup.ts'],
  // Keeps the compiled source between runs.
  experimental: { fsModuleCache: true },
  // This only ends a test that hangs. The longest tests take over a minute on a busy machine.
  testTimeout: 180_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 15_000, interval: 20 } },
};

/** The files of one worker share their modules, since loading the server takes as long as a file's tests. */
function project(name: string, include: string[], database = name, isolate = false) {
  const exclude = [...(isolate ? [] : [ISOLATED]), ...(FULL_MATRIX ? [] : ONLY_IN_FULL_MATRIX)];
  return { test: { ...COMMON, name, include, exclude, isolate, env: { TEST_DATABASE: database } } };
}

export default defineConfig({
  test: {
    experimental: COMMON.experimental,
    // Most of a test's time is spent waiting for a server.
    maxWorkers: 6,
    projects: process.env.SLOW_TESTS
      ? [project('sqlite', ['test/slow/*.test.ts'])]
      : [
          project('sqlite', ON_SQLITE),
          project('postgres', [...ON_POSTGRES, ...(FULL_MATRIX ? ON_POSTGRES_IN_FULL_MATRIX : [])]),
          project('isolated', [ISOLATED], 'postgres', true),
        ],
    // The projects do not extend this configuration, because each would then run the global setup again.
    globalSetup: process.env.SLOW_TESTS ? [] : ['test/support/global-setup.ts'],
  },
});
