import { chmodSync } from 'node:fs';
import { trustSiteCertificate } from './certificate.ts';
import { startPostgres } from './postgres.ts';
import { endScope, tempFolder } from './scope.ts';
import { makePostgresTemplate } from './templates.ts';

/** Gives the run one temporary folder, so that what browsers and killed servers leave behind is removed at the end. */
function useOwnTempFolder() {
  process.env.TMPDIR = tempFolder();
  // Some servers run as another user.
  chmodSync(process.env.TMPDIR, 0o1777);
}

/** Starts one PostgreSQL server, shared by all tests that do not need to stop it. */
export async function setup() {
  useOwnTempFolder();
  await trustSiteCertificate();
  const { url } = await startPostgres();
  await makePostgresTemplate(url);
  process.env.TEST_POSTGRES_URL = url;
}

export const teardown = endScope;
