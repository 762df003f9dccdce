// Reads the settings for a command that works directly on the server's data. A shell rarely has the service's
// environment, so the default data folder may not be the intended one.
import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { z } from 'zod';
import { SECOND } from '../../lib/clock.ts';
import { type Config, readConfig, SettingError } from '../config.ts';
import { dataFolderAt } from '../installation/data-folder.ts';
import { isNewInstallation, isServed } from '../installation/database.ts';

/** The data folder that docs/deploy/towline.service uses. */
const SERVICE_FOLDER = '/var/lib/towline';
const healthSchema = z.object({ ok: z.boolean(), stopped: z.array(z.string()) });

async function isTowlineAt(origin: string): Promise<boolean> {
  return fetch(`${origin}/healthz`, { signal: AbortSignal.timeout(2 * SECOND), redirect: 'error' })
    .then((reply) => reply.json())
    .then(
      (body) => healthSchema.safeParse(body).success,
      () => false,
    );
}

async function detectOtherService({
  TOWLINE_HOST: host,
  TOWLINE_PORT: port,
  TOWLINE_DATA_DIR: root,
}: Config): Promise<string | null> {
  if (root !== SERVICE_FOLDER && existsSync(SERVICE_FOLDER))
    return `This machine has a different data folder, ${SERVICE_FOLDER}`;
  const origin = `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return (await isTowlineAt(origin)) ? `The Towline server at ${origin} uses a different data folder` : null;
}

/**
 * An explicitly configured data folder is always accepted. The default folder is rejected if a service appears to use a
 * different one.
 */
export async function localConfig({ mayBeNew = false } = {}): Promise<Config> {
  const config = readConfig(process.env);
  const folder = dataFolderAt(config.TOWLINE_DATA_DIR);
  const isOnPostgres = !existsSync(folder.database) && (config.TOWLINE_DATABASE_URL || existsSync(folder.postgresId));
  const isDefault = !process.env.TOWLINE_DATA_DIR && !isOnPostgres;
  const otherService = isDefault && (await detectOtherService(config));
  if (otherService && !(await isServed(folder)))
    throw new SettingError(
      `${otherService}, but this command would use ${folder.root}. Run the command as the server's user, with TOWLINE_DATA_DIR set to the correct folder.`,
    );
  if (!mayBeNew && isNewInstallation(config))
    throw new SettingError(`There is no database in ${folder.root}. Set TOWLINE_DATA_DIR to the server's data folder.`);
  if (isDefault) console.error(`TOWLINE_DATA_DIR is not set. Using ${folder.root}.`);
  return config;
}
