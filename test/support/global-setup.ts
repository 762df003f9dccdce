import { startPostgres } from './postgres.ts';
import { endScope } from './scope.ts';

/** One PostgreSQL for all tests that do not stop it. */
export async function setup() {
  process.env.TEST_POSTGRES_URL = (await startPostgres()).url;
}

export const teardown = endScope;
