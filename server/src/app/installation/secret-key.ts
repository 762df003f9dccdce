// Finds the secret key and verifies that the stored secrets were encrypted with it.

import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { Database, Sql } from '../../db/database.ts';
import { MIN_KEY_LENGTH, SecretBox } from '../../db/secret-box.ts';
import {
  compareWithRecordedKey,
  recordKey,
  type SecretHolder,
  type SecretSurvey,
  surveySecrets,
} from '../../db/stored-secrets.ts';
import type { Log } from '../../lib/log.ts';
import { withTeardown } from '../../lib/teardown.ts';
import { nullIfMissing } from '../../model/storage-error.ts';
import { systemCode } from '../../model/transfer-error.ts';
import { writeOnce } from '../../storage/disk/durable.ts';
import { type Config, SettingError } from '../config.ts';
import { type DataFolder, openDataFolder, setAside } from './data-folder.ts';
import { openExclusively } from './database.ts';

interface Node {
  database: Database;
  areOthersRunning(sql: Sql): Promise<boolean>;
}

interface FoundKey {
  /** The setting or the file that the key comes from. */
  origin: string;
  /** Null if there is no key. */
  box: SecretBox | null;
  /** Only the data folder's key file can have a flaw. A flawed key from a setting is rejected immediately. */
  flaw: 'missing' | 'empty' | 'too short' | null;
}

function readKeyFile(path: string): string {
  let problem = 'the key in the file is too short';
  try {
    const text = readFileSync(path, 'utf8').trim();
    if (text.length >= MIN_KEY_LENGTH) return text;
  } catch (error) {
    problem = `the file cannot be read (${systemCode(error)})`;
  }
  throw new SettingError(
    `TOWLINE_SECRET_KEY_FILE is invalid: ${problem}. The file must contain at least ${MIN_KEY_LENGTH} random characters. Restore the key, or if it is lost, write a new key to the file and run "towline reset-key".`,
  );
}

async function findKey(config: Config, { secretKey: origin }: DataFolder): Promise<FoundKey> {
  const { TOWLINE_SECRET_KEY: key, TOWLINE_SECRET_KEY_FILE: file } = config;
  if (key) return { origin: 'TOWLINE_SECRET_KEY', box: new SecretBox(key), flaw: null };
  if (file) return { origin: file, box: new SecretBox(readKeyFile(file)), flaw: null };
  const text = await readFile(origin, 'utf8')
    .catch(nullIfMissing)
    .catch((error: unknown) => {
      throw new SettingError(
        `The secret key ${origin} cannot be read (${systemCode(error)}). Give this user permission to read it.`,
      );
    });
  if (text === null) return { origin, box: null, flaw: 'missing' };
  const { length } = text.trim();
  const flaw = length === 0 ? 'empty' : 'too short';
  return { origin, box: new SecretBox(text), flaw: length < MIN_KEY_LENGTH ? flaw : null };
}

async function makeKey(folder: DataFolder, { flaw }: FoundKey): Promise<SecretBox> {
  if (flaw !== 'missing') await setAside(folder, [folder.secretKey]);
  return new SecretBox(await writeOnce(folder.secretKey, `${randomBytes(32).toString('hex')}\n`));
}

/**
 * Records the key as this installation's. A flawed key is replaced by a new one, unless stored secrets were encrypted
 * with it. Resolves to the key and the survey of the stored secrets.
 */
async function adoptKey(
  sql: Sql,
  folder: DataFolder,
  key: FoundKey,
  survey: SecretSurvey,
): Promise<SecretSurvey & { box: SecretBox }> {
  const box = key.box && (!key.flaw || survey.readable > 0) ? key.box : await makeKey(folder, key);
  await recordKey(sql, box, survey);
  return { ...survey, box };
}

function describeKeyProblem({ origin, flaw }: FoundKey): string {
  return flaw
    ? `The secret key ${origin} is ${flaw}`
    : `The secret key in ${origin} does not belong to this installation`;
}

async function checkKey(sql: Sql, folder: DataFolder, key: FoundKey, node: Node, log: Log): Promise<SecretBox> {
  const recorded = await compareWithRecordedKey(sql, key.box);
  if (key.box && recorded === 'same') return key.box;
  if (recorded === 'other' && (await node.areOthersRunning(sql)))
    throw new SettingError(
      `${describeKeyProblem(key)}. Give this node the same key as the running nodes. If that key is lost, stop the nodes and run "towline reset-key".`,
    );

  const survey = await surveySecrets(sql, key.box);
  // Older versions did not record the key. It could be changed unnoticed and then used for only some of the secrets.
  const wasInUse = recorded === 'none' && !key.flaw && survey.readable > 0;
  if (survey.unreadable.length > 0 && !wasInUse)
    throw new SettingError(
      `${describeKeyProblem(key)}, so the stored logins cannot be read. Restore the correct key (secret.key in a backup, unless the key came from a setting). If the key is lost, run "towline reset-key".`,
    );
  if (survey.unreadable.length > 0)
    log.warn(
      { event: 'secrets.unreadable', count: survey.unreadable.length },
      'some secrets were encrypted with a different key; "towline reset-key" lists them',
    );
  return (await adoptKey(sql, folder, key, survey)).box;
}

/** Runs in one write transaction, so that nodes which start together agree on one key. */
export function openSecretBox(config: Config, folder: DataFolder, node: Node, log: Log): Promise<SecretBox> {
  return node.database.write(async (sql) => {
    const key = await findKey(config, folder);
    const box = await checkKey(sql, folder, key, node, log);
    if (key.flaw && box === key.box)
      log.warn({ event: 'key.weak' }, `${describeKeyProblem(key)}, and the stored secrets are encrypted with it`);
    return box;
  });
}

/**
 * Accepts the existing key, or creates a new one. Deletes nothing. Resolves to the resources whose secrets must be
 * entered again.
 */
export function resetKey(config: Config): Promise<SecretHolder[]> {
  const folder = openDataFolder(config);
  return withTeardown(async (defer) => {
    const database = await openExclusively(config, folder, defer);
    return database.write(async (sql) => {
      const key = await findKey(config, folder);
      return (await adoptKey(sql, folder, key, await surveySecrets(sql, key.box))).unreadable;
    });
  });
}
