import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { type Config, SettingError } from '../config.ts';
import { systemCode } from '../core/transfer-error.ts';
import { SecretBox, SHORTEST_KEY_TEXT } from '../db/secret-box.ts';
import { writeOnce } from '../disk/write-once.ts';
import type { DataFolder } from './data-folder.ts';

function readKeyFile(path: string): string {
  let problem = 'it is too short';
  try {
    const text = readFileSync(path, 'utf8').trim();
    if (text.length >= SHORTEST_KEY_TEXT) return text;
  } catch (error) {
    problem = `it cannot be read (${systemCode(error)})`;
  }
  throw new SettingError(
    `TOWLINE_SECRET_KEY_FILE is wrong. It expects a file of at least ${SHORTEST_KEY_TEXT} random characters, and ${problem}.`,
  );
}

export async function openSecretBox(
  { TOWLINE_SECRET_KEY: key, TOWLINE_SECRET_KEY_FILE: file }: Config,
  folder: DataFolder,
): Promise<SecretBox> {
  const given = key ?? (file && readKeyFile(file));
  return new SecretBox(given || (await writeOnce(folder.secretKey, `${randomBytes(32).toString('hex')}\n`)));
}
