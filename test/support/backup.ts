import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { testDatabase } from './postgres.ts';
import { mustRun, requireProgram } from './processes.ts';
import { tempFolder } from './scope.ts';
import { PROGRAM, Program } from './towline.ts';

/**
 * Makes a backup as the docs describe. Resolves to a function that restores the backup into a data folder and returns
 * the settings for starting a server on it.
 */
export async function backUp(server, loadOptions = []) {
  const [url, folder] = [server.settings.TOWLINE_DATABASE_URL, tempFolder()];
  const dump = url && (await mustRun(requireProgram('pg_dump'), [url]));
  if (url) for (const name of ['secret.key', 'postgres.id']) cpSync(join(server.dataDir, name), join(folder, name));
  else await mustRun(process.execPath, [PROGRAM, 'backup', folder], { env: new Program(server.settings).environment });

  return async (dataDir = tempFolder()) => {
    for (const name of readdirSync(folder)) cpSync(join(folder, name), join(dataDir, name));
    if (!url) return { TOWLINE_DATA_DIR: dataDir };
    const loaded = await testDatabase();
    await mustRun(requireProgram('psql'), ['-X', '-v', 'ON_ERROR_STOP=1', ...loadOptions, '-f', '-', loaded], {
      input: dump,
    });
    return { TOWLINE_DATA_DIR: dataDir, TOWLINE_DATABASE_URL: loaded };
  };
}
