import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, onTestFailed } from 'vitest';
import { startApp } from '../../server/src/app/app.ts';
import { readConfig } from '../../server/src/app/config.ts';
import { dataFolderAt } from '../../server/src/app/installation/data-folder.ts';
import { copySqliteTemplate } from './templates.ts';
import { InProcess } from './towline.ts';

/**
 * One server on SQLite for the tests of a file. Call this at the top of the file, and call the result in place of
 * `startInProcess`. Each test gets a new admin as `ann`, with an empty home. `staged` lists the staged files that
 * earlier tests did not leave. A test that changes the server's settings needs a server of its own.
 */
export function sharedServer() {
  let server: InProcess | undefined;
  let users = 0;

  async function start() {
    // The helpers that start a server would also stop it at the end of the first test.
    const dataDir = mkdtempSync(join(tmpdir(), 'towline-test-'));
    server = new InProcess({ TOWLINE_DATA_DIR: dataDir, TOWLINE_DATABASE_URL: undefined, TOWLINE_PORT: '0' });
    await copySqliteTemplate(dataFolderAt(dataDir).database);
    server.app = await startApp(readConfig(server.settings), server.runtime);
    server.url = server.app.url;
  }

  async function stop() {
    if (!server) return;
    const { app, dataDir } = server;
    server = undefined;
    await app?.stop();
    rmSync(dataDir, { recursive: true, force: true, maxRetries: 3 });
  }

  afterAll(stop);
  return async () => {
    // A failed test may leave transfers running, which would fail the next tests too.
    onTestFailed(stop);
    if (!server) await start();
    users += 1;
    const ann = await server.addUser(`ann${users}`, { admin: true });
    const leftovers = server.staged();
    return { server, ann, staged: () => server.staged().filter((path) => !leftovers.includes(path)) };
  };
}
